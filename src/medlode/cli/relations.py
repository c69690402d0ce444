from typing import TYPE_CHECKING, Any

import click

from medlode.cli import reading
from medlode.cli.startup import start_quickly
from medlode.cli.terminal import coloured, dim, echo, echo_json, note, plural, safe

if TYPE_CHECKING:
    from medlode.query.knowledge import Fact

RELATIONS = (
    "subcellular_localization",
    "disease_association",
    "protein_interaction",
    "chemical_induces_disease",
)
_SHOWN = 20
_SHOWN_IDS = 8


def _print_fact(fact: "Fact") -> None:
    subject, other = (
        click.style(safe(name), bold=True) + (dim(f" ({entity})") if entity != name.lower() else "")
        for name, entity in ((fact.subject_name, fact.subject), (fact.object_name, fact.object))
    )
    echo(f"{subject}  {safe(fact.relation)}  {other}")
    ids = ", ".join(fact.doc_ids[:_SHOWN_IDS]) + (", ..." if fact.documents > _SHOWN_IDS else "")
    echo(dim(f"  score {fact.score:.2f} from {plural(fact.documents, 'document')}: {ids}"))
    for evidence in fact.evidence:
        echo(coloured([*evidence.runs(), (f" [{evidence.doc_id}]", None)], indent="  "))
    echo()


@click.command("relations")
@reading.dataset_argument
@click.option(
    "--relation", metavar="NAME", shell_complete=reading.complete_from(*RELATIONS), help="Only this one."
)
@click.option("--subject", metavar="TERM", shell_complete=reading.complete_name, help="Its first entity.")
@click.option("--object", metavar="TERM", shell_complete=reading.complete_name, help="Its second entity.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Count only statements at least this sure.",
)
@reading.document_filters
@click.option(
    "--sentences",
    type=click.IntRange(min=0),
    default=3,
    metavar="N",
    help="How many sentences to quote for each tuple. Default: 3.",
)
@reading.limit_option(f"How many tuples to show; 0 is all. Default: {_SHOWN}, or all with --json.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
def command(
    dataset: str,
    relation: str | None,
    subject: str | None,
    object: str | None,
    min_confidence: float,
    no_subtypes: bool,
    sentences: int,
    limit: int | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """Rank related pairs by their evidence over the whole dataset.

    A tuple's score is the sum of its documents' confidences.

    \b
    Relations, with their subject and object:
      subcellular_localization  protein, location
      disease_association       gene, disease
      protein_interaction       two proteins, in either order
      chemical_induces_disease  chemical, disease

    \b
    Examples:
      medlode relations papers
      medlode relations papers --subject cisplatin
      medlode relations papers --relation disease_association --object asthma --json
    """
    start_quickly()
    from medlode.query.filters import Filters
    from medlode.query.index import Index
    from medlode.query.knowledge import KnowledgeBase, ask
    from medlode.store import Snapshot

    wanted = Filters.of(**filters)
    snapshot = Snapshot(dataset)
    question = ask(snapshot, relation, subject, object, not no_subtypes, min_confidence, wanted)
    terms = [term for term in (question.subject, question.object) if term]
    for term in terms:
        reading.explain(term)
    knowledge = KnowledgeBase(snapshot, question)
    limit = reading.chosen_limit(limit, None if as_json else _SHOWN)
    if as_json:
        echo_json(fact.to_dict() for fact in knowledge.facts(limit, sentences))
    else:
        for fact in knowledge.facts(limit, sentences):
            _print_fact(fact)
    if limit and knowledge.tuples > limit:
        note(f"The best {limit:,} of {plural(knowledge.tuples, 'tuple')}; --limit 0 shows all.")
    else:
        note(f"{plural(knowledge.tuples, 'tuple')}.")
    if not knowledge.tuples:
        for term in terms:
            reading.explain_absence(Index(snapshot), term)
