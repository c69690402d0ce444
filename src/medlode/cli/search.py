from typing import TYPE_CHECKING, Any

import click

from medlode.cli import reading
from medlode.cli.startup import start_quickly
from medlode.cli.terminal import coloured, dim, echo, echo_json, echo_table, note, plural, safe
from medlode.errors import UsageError

if TYPE_CHECKING:
    from medlode.query.search import Hit, Search

_SHOWN = 10


def _print_hit(hit: "Hit") -> None:
    about = hit.document.metadata
    details = " · ".join(str(value) for value in (about["year"], about["journal"]) if value)
    flag = click.style("  RETRACTED", fg="red", bold=True) if about["retracted"] else ""
    echo(click.style(safe(hit.doc_id), bold=True) + (dim(f"  {details}") if details else "") + flag)
    if hit.title:
        echo(coloured(hit.document.runs("title"), bold=True, indent="  "))
    if hit.passage != "title":
        echo(coloured(hit.document.runs(hit.passage, hit.start_char, hit.end_char), indent="  "))
    echo()


def _print_hits(search: "Search", limit: int | None, as_json: bool) -> None:
    shown = 0
    for hit in search.hits(limit):
        shown += 1
        if as_json:
            echo_json([hit.to_dict()])
        else:
            _print_hit(hit)
    if shown == limit and search.matched > search.seen:
        counted = "" if search.filters.retracted or search.filters.dated else ", counting any retracted"
        note(f"The best {shown:,} of {plural(search.matched, 'document')}{counted}; --limit 0 shows all.")
    else:
        left_out = search.matched - shown
        hint = f"; {left_out:,} retracted left out (--include-retracted)" if left_out else ""
        note(f"{plural(shown, 'document')}{' within those dates' if search.filters.dated else ''}{hint}.")


def _print_related(search: "Search", limit: int | None, as_json: bool) -> None:
    rows = search.related(limit).to_pylist()
    if as_json:
        echo_json(rows)
    elif rows:
        width = len(f"{search.matched:,}")
        cells = [(row["type"], f"{row['documents']:{width},}", row["name"], row["entity"]) for row in rows]
        echo_table(cells, [row["type"] for row in rows], indent="")
    note(f"Counted over {plural(search.matched, 'matching document')}.")


def _print_ids(search: "Search", limit: int | None) -> None:
    for batch in search.ranked().slice(0, limit).to_batches(10_000):
        if len(batch):
            echo("\n".join(map(safe, batch["doc_id"].to_pylist())))


@click.command("search")
@reading.dataset_argument
@click.argument("terms", nargs=-1, required=True, metavar="TERM...", shell_complete=reading.complete_name)
@click.option(
    "--type",
    "--types",
    "types",
    multiple=True,
    metavar="TYPES",
    callback=reading.split_types,
    shell_complete=reading.complete_from(*reading.TYPES),
    help="Read the terms as entities of these types only, such as gene or chemical,disease.",
)
@reading.document_filters
@reading.limit_option(
    f"How many to show; 0 is all. Default: {_SHOWN}, or all documents with --json and --ids."
)
@click.option("--related", is_flag=True, help="List the entities that most often occur with the terms.")
@click.option("--ids", is_flag=True, help="Print only the documents' ids, which is quickest.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
def command(
    dataset: str,
    terms: tuple[str, ...],
    types: list[str],
    no_subtypes: bool,
    limit: int | None,
    related: bool,
    ids: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Find the documents that mention all terms, best first.

    A term is an entity's name, a synonym or an id. A disease includes its subtypes.

    \b
    Examples:
      medlode search papers aspirin asthma
      medlode search papers p53 "breast cancer" --year 2015-2020
      medlode search papers MESH:D001241 --json > aspirin.jsonl
      medlode search papers cisplatin --related
    """
    start_quickly()
    from medlode.query.filters import Filters
    from medlode.query.index import Index
    from medlode.query.search import Search
    from medlode.store import Snapshot

    if ids and (related or as_json):
        raise UsageError("--ids prints nothing but ids; leave out --json and --related.")
    wanted = Filters.of(**filters)
    index = Index(Snapshot(dataset), types)
    search = Search(index, index.resolve(terms, subtypes=not no_subtypes), wanted)
    for term in search.terms:
        reading.explain(term)
    if related:
        _print_related(search, reading.chosen_limit(limit, _SHOWN), as_json)
    elif ids:
        _print_ids(search, reading.chosen_limit(limit, None))
    else:
        _print_hits(search, reading.chosen_limit(limit, None if as_json else _SHOWN), as_json)
    if not search.matched:
        for term in search.terms:
            reading.explain_absence(index, term)
