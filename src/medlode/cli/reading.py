"""What the commands that read a dataset share: their options, completion, and how terms are explained."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from medlode.cli.terminal import note, plural
from medlode.errors import MedlodeError

if TYPE_CHECKING:
    from medlode.query.index import Index, Term

TYPES = ("chemical", "gene", "disease", "species", "location")
_COMPLETIONS = 50


def complete_from(*choices: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completes the last item of a list with commas. Other values are allowed: a model may have its own."""

    def complete(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + choice for choice in choices if choice.startswith(last)]

    return complete


def complete_name(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Completes one-word names that a local dataset mentions."""
    from medlode.query.index import Index
    from medlode.store import Snapshot

    dataset = ctx.params.get("dataset")
    if not dataset or "://" in dataset:
        return []
    try:
        names = Index(Snapshot(dataset)).common_names()
    except (MedlodeError, OSError):
        return []
    # A shell pastes a completion as it is, so nothing that it would interpret is offered.
    plain = (
        name for name in names if name.lower().startswith(typed.lower()) and name.replace("-", "").isalnum()
    )
    return [typed + name[len(typed) :] for name in plain][:_COMPLETIONS]


def split_types(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip().lower() for value in values for name in value.split(",") if name.strip()]


dataset_argument = click.argument("dataset", shell_complete=lambda *given: [CompletionItem(given[2], "dir")])


def document_filters(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that `Filters.of` takes, and `--no-subtypes`."""
    options = (
        click.option("--year", metavar="YEARS", help="Published in 2020, 2015-2020 or 2015-."),
        click.option(
            "--since", metavar="DATE", help="Entered PubMed on or after this date, such as 2024-03-01."
        ),
        click.option("--until", metavar="DATE", help="Entered PubMed on or before this date."),
        click.option("--include-retracted", "retracted", is_flag=True, help="Keep retracted papers."),
        click.option("--no-subtypes", is_flag=True, help="Take a disease without its subtypes."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def limit_option(help: str) -> Callable[..., Any]:
    return click.option("-n", "--limit", type=click.IntRange(min=0), metavar="N", help=help)


def chosen_limit(limit: int | None, default: int | None) -> int | None:
    """`--limit 0` means all."""
    return default if limit is None else limit or None


def explain(term: "Term") -> None:
    """Say which concept a term was taken for."""
    if concept := term.concept:
        subtypes = f", with {plural(len(term.subtypes), 'subtype')}" if term.subtypes else ""
        note(f"{term.text}: {concept.type} {concept.name} ({concept.concept_id}){subtypes}")
    else:
        note(f"{term.text}: in no vocabulary, so matched as the text of a mention")
    if others := ", ".join(f"{c.type} {c.name} ({c.concept_id})" for c in term.alternatives[:4]):
        note(f"  It can also mean {others}; give the id for that.")


def explain_absence(index: "Index", term: "Term") -> None:
    if index.absent([term]):
        near = index.suggest(term.text)
        note(f"No document mentions {term.text}." + (f" Did you mean: {'; '.join(near)}?" if near else ""))
