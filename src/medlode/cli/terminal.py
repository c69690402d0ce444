"""Printing annotated text. A control character in a document never reaches the terminal."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from medlode.query.highlight import COLOURS, OTHER_COLOUR

if TYPE_CHECKING:
    from medlode.query.documents import Document, Mention

_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNESCAPED_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDEST = 110
_WIDEST_CELL = 48


def safe(text: str) -> str:
    return _CONTROLS.sub("\ufffd", _BREAKS.sub(" ", text))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def echo(text: str = "") -> None:
    """Print text that is already `safe`, or styled from parts that are."""
    click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def note(text: str) -> None:
    click.echo(safe(text), err=True)


def echo_json(rows: Iterable[dict[str, Any]]) -> None:
    """JSON Lines, in UTF-8 whatever the locale."""
    out = sys.stdout.buffer
    for row in rows:
        line = json.dumps(row, ensure_ascii=False, default=str)
        out.write(_UNESCAPED_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line).encode() + b"\n")
    out.flush()


def styled(text: str, type: str, **style: Any) -> str:
    return click.style(safe(text), fg=COLOURS.get(type, OTHER_COLOUR)[0], **style)


def dim(text: str) -> str:
    return click.style(safe(text), dim=True)


def coloured(runs: Iterable[tuple[str, "Mention | None"]], bold: bool = False, indent: str = "") -> str:
    """The text with its mentions in their types' colours. For a terminal it is wrapped at spaces."""
    runs = [(safe(text), mention) for text, mention in runs]
    plain = "".join(text for text, _ in runs)
    if sys.stdout.isatty():
        width = max(20, min(shutil.get_terminal_size().columns, _WIDEST) - len(indent) - 1)
        plain = re.sub(rf"(.{{1,{width}}}|\S+)(?: |$)", "\\1\n", plain)  # a break takes a space's place
    parts, at = [], 0
    for text, mention in runs:
        lines = plain[at : at + len(text)].split("\n")
        at += len(text)
        marked = (
            styled(line, mention.type, bold=True) if mention else click.style(line, bold=bold)
            for line in lines
        )
        parts.append(f"\n{indent}".join(marked))
    return indent + "".join(parts)


def echo_table(rows: Sequence[Sequence[str]], types: Sequence[str], indent: str = "  ") -> None:
    """Aligned columns. The first is in the colour of the row's type."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_CELL, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row, type in zip(cells, types, strict=True):
        first, *others = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        echo(f"{indent}{styled(first, type)}  {'  '.join(others)}".rstrip())


def echo_annotations(document: "Document") -> None:
    """A line for each distinct entity, then for each relation."""
    entities: dict[tuple[str, str], list[Mention]] = {}
    for mention in document.mentions:
        entities.setdefault((mention.type, mention.entity), []).append(mention)
    rows = []
    for _, mentions in sorted(entities.items(), key=lambda item: (item[0][0], -len(item[1]))):
        first, texts = mentions[0], ", ".join(dict.fromkeys(mention.text for mention in mentions))
        count = f" ×{len(mentions)}" if len(mentions) > 1 else ""
        rows.append(
            (first.type, texts + count, first.concept_id or "-", first.name if first.concept_id else "")
        )
    if rows:
        echo()
        echo_table(rows, [row[0] for row in rows])
    if relations := document.relations:
        echo()
        stated = [(r.relation, r.subject_text, r.object_text, f"{r.confidence:.2f}") for r in relations]
        echo_table(stated, [""] * len(stated))
