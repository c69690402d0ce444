"""`medlode status`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import click

from medlode.cli.progress import plain
from medlode.errors import MedlodeError

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SHOWN_HOLES = 10


def _duration(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(
        r"(\d+(?:\.\d+)?) *(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)",
        text.strip().lower(),
    )
    if not found:
        raise click.BadParameter("give a number and a unit (d, h, m or s), such as 36h.")
    return float(found[1]) * _SECONDS[found[2][0]]


def _span(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _SECONDS.items() if seconds >= 2 * size), ("s", 1))
    return f"{seconds // size:.0f} {unit.replace('m', 'min')}"


def _rows(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    model, counts = status["model"], status["counts"]
    yield "Dataset", f"{status['dataset']} ({status['bytes'] / 1e6:,.1f} MB)"
    yield "Commit", f"{status['commit']}, at {status['committed_at']}, by Medlode {status['software']}"
    if status["last_file"]:
        yield "Last file", f"{status['last_file']}, applied {_span(status['age_seconds'])} ago"
    yield "Input files", f"{len(status['inputs']):,}"
    yield "Model", f"{model['name']} ({model['sha256'][:12]}), {', '.join(model['types'] or ['all types'])}"
    if model["names_sha256"]:
        yield "Own names", model["names_sha256"][:12]
    by_type = ", ".join(f"{number:,} {type}" for type, number in status["mentions_by_type"].items())
    yield "Documents", f"{counts['documents']:,}"
    yield "Mentions", f"{counts['mentions']:,}" + (f" ({by_type})" if by_type else "")
    yield "Relations", f"{counts['relations']:,}"
    yield "Rejects", f"{counts['rejects']:,}"
    for hole in status["holes"][:_SHOWN_HOLES]:
        yield (
            "Hole",
            hole["first"] + (f" to {hole['last']} ({hole['files']:,} files)" if hole["files"] > 1 else ""),
        )
    if len(status["holes"]) > _SHOWN_HOLES:
        yield "", f"and {len(status['holes']) - _SHOWN_HOLES} more, which --json lists"
    for failure in status["failed"]:
        yield "Failed", failure["reason"]
    if not status["published"]:
        yield "Publish", "unfinished; any annotate, update or retag finishes it"
    yield "State", "complete" if status["complete"] else "incomplete"


@click.command("status")
@click.argument("dataset")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every input.")
@click.option(
    "--max-age",
    metavar="DURATION",
    callback=_duration,
    help="Exit with status 1 if the last file was applied longer ago than this, such as 36h or 3d.",
)
@click.option("--require-complete", is_flag=True, help="Exit with status 1 at a hole or a failed file.")
def command(dataset: str, as_json: bool, max_age: float | None, require_complete: bool) -> None:
    """Say what a dataset holds, and how current it is.

    \b
    Examples:
      medlode status medline
      medlode status s3://my-bucket/medline --json
      medlode status medline --max-age 3d --require-complete
    """
    from medlode.store import Snapshot
    from medlode.store.status import describe

    status = describe(Snapshot(dataset))
    if max_age is not None:
        status["stale"] = status["age_seconds"] is None or status["age_seconds"] > max_age
    if as_json:
        click.echo(json.dumps(status, indent=2))
    else:
        for label, value in _rows(status):
            click.echo(f"{label:<12} {plain(value)}")
    if max_age is not None and status["stale"]:
        raise MedlodeError(f"The dataset is stale: no new file in {_span(max_age)}; run `medlode update`.")
    if require_complete and not status["complete"]:
        raise MedlodeError(
            "The dataset is incomplete; load the missing or failed files with `medlode annotate`."
        )
