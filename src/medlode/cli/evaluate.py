from pathlib import Path
from typing import Any

import click

_MEASURES = {
    "cem": "mentions (CEM)",
    "cdi": "distinct names (CDI)",
    "ids": "ids per document",
    "relations": "relations",
}
_CONTEXT = 50  # characters to each side of a mistake


def _print_scores(scores: dict[str, dict[str, Any]]) -> None:
    row = "{:<26}{:<22}{:>8}{:>8}{:>8}{:>8}{:>16}{:>8}".format
    click.echo(row("type", "measure", "gold", "P", "R", "F1", "95% interval", "AP"))
    for type, measures in scores.items():
        for measure, score in measures.items():
            figures = [f"{score[name]:.2f}" for name in ("precision", "recall", "f1")]
            interval = "{:.2f} to {:.2f}".format(*score["f1_interval"])
            ranking = f"{score.get('average_precision', 0):.2f}"
            click.echo(row(type, _MEASURES[measure], score["gold"], *figures, interval, ranking))


@click.command("evaluate")
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--model", metavar="BUNDLE", help="The bundle to score. Default: the one in the package.")
@click.option(
    "--type", "type_", metavar="TYPE", help="Score one entity type. Default: all that the corpus labels."
)
@click.option(
    "--labels", metavar="A,B", help="What the corpus calls that type, if not one of the usual names."
)
@click.option("--format", "format_", metavar="NAME", help="The corpus's format, if it is not recognised.")
@click.option(
    "--errors", type=click.IntRange(0), default=0, metavar="N", help="List N mistakes of each type."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    corpus: Path,
    model: str | None,
    type_: str | None,
    labels: str | None,
    format_: str | None,
    errors: int,
    as_json: bool,
) -> None:
    """Score a bundle on a labelled corpus: CHEMDNER, PubTator, BioC, brat, CoNLL or BC2GM.

    \b
    Examples:
      medlode evaluate data/chemdner/evaluation.abstracts.txt
      medlode evaluate test.conll --model cell-lines --errors 20
    """
    import json

    from medlode.errors import UsageError
    from medlode.formats.corpora import read_corpus
    from medlode.models.bundle import open_bundle
    from medlode.models.evaluation import evaluate
    from medlode.models.tagger import Tagger
    from medlode.store import local_bundle

    if labels and not type_:
        raise UsageError("--labels names the labels of one type; add --type.")
    documents = read_corpus(corpus, format_)
    tagger = Tagger(open_bundle(model and local_bundle(model)), type_ and [type_])
    scores, mistakes = evaluate(
        tagger, documents, [name.strip() for name in labels.split(",")] if labels else ()
    )
    listed = [
        mistake.in_context(type, _CONTEXT) for type, own in mistakes.items() for mistake in own[:errors]
    ]
    if as_json:
        click.echo(json.dumps({"scores": scores, "errors": listed}))
        return
    _print_scores(scores)
    for item in listed:
        line = "{doc_id}  {type}  {kind:<6}  {before}[[{text}]]{after}".format(**item)
        click.echo("".join(character if character.isprintable() else " " for character in line))
