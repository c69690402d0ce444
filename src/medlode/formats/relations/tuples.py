"""Tables of known tuples: a row for each, with any number of names and ids for its two terms."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from medlode.errors import InputError
from medlode.formats.tabular import Row, read_rows

_SIDES = ("subject", "object")
_PARTS = {"": ("name", "symbol"), "id": ("ids",), "synonyms": ("synonym", "aliases", "alias")}
_OTHER_WORDS = {"gene": ("protein",), "chemical": ("drug", "compound"), "species": ("organism",)}


@dataclass(frozen=True)
class TupleTable:
    path: Path
    # The columns that name each term, by heading or by number from 1, where they are not the usual ones.
    subject: tuple[str, ...] = ()
    object: tuple[str, ...] = ()
    several: bool = False  # whether `|` in a subject cell separates different entities, not synonyms
    synonyms: Path | None = None  # a second table, whose rows give a term and then other names for it


class KnownTuple(NamedTuple):
    subject: tuple[str, ...]
    object: tuple[str, ...]


def _terms(cells: Sequence[str]) -> tuple[str, ...]:
    """A slash may separate synonyms or belong to a name, so both readings are kept."""
    whole = [term for cell in cells for term in re.split("[|;]", cell)]
    pieces = [piece for term in whole if "/" in term for piece in term.split("/")]
    return tuple(dict.fromkeys(filter(None, (" ".join(term.split()) for term in (*whole, *pieces)))))


def _usual_headings(types: Sequence[str]) -> dict[str, list[str]]:
    """`subject`, `subject_id` and `subject_synonyms`, or the same by type: `gene`, `protein2`."""
    headings = {}
    for number, (side, type) in enumerate(zip(_SIDES, types, strict=True)):
        words = [type, *_OTHER_WORDS.get(type, ())] if type else []
        marks = (str(number + 1), "ab"[number]) if types[0] == types[1] else ("",)
        stems = [side, *(word + mark for word in words for mark in marks)]
        for part, others in _PARTS.items():
            headings[f"{side} {part}"] = [f"{stem} {ending}" for stem in stems for ending in (part, *others)]
    return headings


def _rows(
    path: Path, headings: Mapping[str, Sequence[str]], required: Sequence, plain: Sequence[str]
) -> Iterator[Row]:
    if not path.is_file():
        raise InputError(f"The table {path} does not exist; check the path.")
    with path.open("rb") as file:
        for row in read_rows(file, path.name, headings, required, plain):
            if row.problem:
                raise InputError(f"{path.name}, line {row.line:,}: {row.problem}.")
            yield row


def _sides(table: TupleTable, types: Sequence[str]) -> Iterator[list[list[str]]]:
    """The cells of each row that name its subject, and those that name its object."""
    chosen = [table.subject, table.object]
    named = [*table.subject, *table.object]
    if named and not all(chosen):
        raise InputError(f"Name the columns of both the subject and the object in {table.path.name}.")
    if named and all(name.isdecimal() for name in named):
        rows = _rows(table.path, {}, ["none"], [str(n + 1) for n in range(max(map(int, named)))])
    elif named:
        rows = _rows(table.path, dict.fromkeys(named, ()), named, ())
    else:
        headings = _usual_headings(types)
        chosen = [tuple(name for name in headings if name.startswith(side)) for side in _SIDES]
        rows = _rows(table.path, headings, chosen, ["subject ", "object ", "third"])
    for row in rows:
        if row.cells.get("third", "").strip():
            raise InputError(
                f"{table.path.name} has more than two columns and none headed subject and object; "
                "add those headings, or name the columns to use."
            )
        yield [[row.cells.get(name, "") for name in names] for names in chosen]


def read_tuples(table: TupleTable, types: Sequence[str] = ("", "")) -> list[KnownTuple]:
    """The distinct tuples of a table. The terms' `types`, where known, are accepted as headings."""
    synonyms: dict[str, list[str]] = {}
    if table.synonyms:
        for row in _rows(table.synonyms, {}, ["none", "none"], [str(n) for n in range(20)]):
            term, *others = row.cells.values()
            synonyms.setdefault(term.strip(), []).extend(others)

    def expanded(cells: Sequence[str]) -> tuple[str, ...]:
        return _terms([*cells, *(name for term in _terms(cells) for name in synonyms.get(term, ()))])

    tuples: dict[KnownTuple, None] = {}
    for subject, object in _sides(table, types):
        subjects = zip(*(cell.split("|") for cell in subject), strict=False) if table.several else [subject]
        object_terms = expanded(object)
        tuples |= dict.fromkeys(KnownTuple(expanded(cells), object_terms) for cells in subjects)
    complete = [entry for entry in tuples if all(entry)]
    if not complete:
        raise InputError(f"{table.path.name} holds no tuple; give a subject and an object on each row.")
    return complete
