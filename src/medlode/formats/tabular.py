"""Delimited text as people and spreadsheets really save it."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from medlode.errors import InputError
from medlode.formats import limits
from medlode.formats.streams import naming, open_bytes, text_lines, truncated

_SEPARATORS = "\t;,|"  # in order of trust
_LINES_SEARCHED = 100  # for the header, which may have a title above it
_HEADER_CHARACTERS = 100_000

Headings = Mapping[str, Sequence[str]]  # each field's other spellings, best first
Required = Sequence[str | tuple[str, ...]]  # a tuple stands for any one of its fields


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by field, for the fields that the file has
    problem: str | None  # why the cells cannot be trusted


class Layout(NamedTuple):
    separator: str
    places: dict[str, int]  # each field's column
    header: list[str]  # empty if there is none
    first_line: int  # how many lines come before the rows
    padded: bool = False  # whether a space follows each separator


def read_rows(
    source: bytes | BinaryIO, name: str, columns: Headings, required: Required, headerless: Sequence[str] = ()
) -> Iterator[Row]:
    """The rows that are not empty. A file with no header has the fields `headerless`, if any are given."""
    with naming(name):
        head, lines = peek_lines(
            text_lines(open_bytes(io.BytesIO(source) if isinstance(source, bytes) else source))
        )
        layout = find_header(head, columns, required)
        if layout is None and not headerless:
            wanted = ", ".join(need if isinstance(need, str) else " or ".join(need) for need in required)
            raise InputError(f"no row names the columns {wanted}; add a header row.")
        yield from split_rows(lines, layout or _without_header(head, headerless, len(required)))


def peek_lines(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """The lines in which to look for a header, and all lines."""
    head = list(islice(lines, _LINES_SEARCHED))
    return head, chain(head, lines)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def match_headings(headings: Sequence[str], columns: Headings) -> dict[str, int]:
    """Where each field is among the headings, whatever their case, spacing and punctuation."""
    places: dict[str, int] = {}
    for place, heading in enumerate(headings):
        places.setdefault(_plain(heading), place)
    return {
        field: found[0]
        for field, others in columns.items()
        if (found := [places[name] for name in map(_plain, (field, *others)) if name in places])
    }


def has_all(fields: Iterable[str], required: Required) -> bool:
    return all(set(fields) & ({need} if isinstance(need, str) else set(need)) for need in required)


def find_header(head: Sequence[str], columns: Headings, required: Required) -> Layout | None:
    for number, line in enumerate(head, 1):
        line = line[:_HEADER_CHARACTERS].rstrip("\r\n")
        layouts = []
        for separator in _SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            places = match_headings(header, columns)
            if has_all(places, required):
                layouts.append(Layout(separator, places, header, number, f"{separator} " in line))
        if layouts:
            return max(layouts, key=lambda layout: len(layout.places))
    return None


def _without_header(head: Sequence[str], fields: Sequence[str], needed: int) -> Layout:
    def lines_that_fit(separator: str) -> int:
        return sum(line.count(separator) + 1 >= needed for line in head)

    separator = "\t" if any("\t" in line.strip() for line in head) else max(_SEPARATORS, key=lines_that_fit)
    return Layout(separator, {field: place for place, field in enumerate(fields)}, [], 0)


def split_rows(lines: Iterator[str], layout: Layout) -> Iterator[Row]:
    width = len(layout.header) or len(layout.places)
    heading = [cell.strip() for cell in layout.header]
    full_width = None  # whether every row so far has had all its cells
    for number, cells, problem, ends_line in _split(islice(lines, layout.first_line, None), layout):
        is_comment = cells[0].startswith(("#", "```")) and not any(cells[1:])
        if is_comment or not any(map(str.strip, cells)) or [c.strip(" \ufeff") for c in cells] == heading:
            continue
        if layout.header and full_width and not ends_line and 1 < len(cells) < width:
            raise truncated(f"line {number:,}")
        full_width = full_width is not False and len(cells) >= width
        if layout.header and any(map(str.strip, cells[width:])):
            problem = (
                f"it has {len(cells)} cells but the header has {width}; quote text that holds the separator"
            )
        found = {field: cells[place] if place < len(cells) else "" for field, place in layout.places.items()}
        yield Row(number, found, problem)


def _split(lines: Iterator[str], layout: Layout) -> Iterator[tuple[int, list[str], str | None, bool]]:
    """Each row's line number, cells and problem, and whether a line break ends it.

    A row whose quotation marks do not pair up is one line long, so that it cannot swallow the rows after it.
    That is no fault between tabs, where many programs write text without quoting it.
    """
    csv.field_size_limit(limits.RECORD_BYTES)
    returned: deque[str] = deque()
    taken: list[str] = []
    ran_out, size = False, 0

    def take() -> Iterator[str]:
        nonlocal ran_out, size
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            if (size := size + len(line)) > limits.RECORD_BYTES:
                raise limits.record_too_large()
            yield line
        ran_out = True

    def start() -> Iterator[list[str]]:
        return csv.reader(take(), delimiter=layout.separator, skipinitialspace=layout.padded, strict=True)

    reader, number, read_again = start(), layout.first_line + 1, 0
    while True:
        taken.clear()
        problem, size = None, 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            read_again += len(taken) - 1
            if (ran_out and layout.separator != "\t") or read_again > 10 * number + 1_000_000:
                raise InputError(
                    f"the quotation mark opened on line {number:,} is never closed; "
                    "close it, or save the file again if it is truncated."
                ) from None
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader, ran_out = start(), False
            cells = taken[0].rstrip("\r\n").split(layout.separator)
            if layout.separator != "\t":
                problem = "its quotation marks do not pair up; double those inside quoted text"
        if cells:
            yield number, cells, problem, taken[-1].endswith(("\n", "\r"))
        number += len(taken)
