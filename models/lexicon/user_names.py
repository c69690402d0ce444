"""A user's file of names to add and to block. Nothing here needs Numba."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medlode.errors import InputError
from medlode.formats.tabular import Row, read_rows
from medlode.models.lexicon.layout import CONCEPTS_FILE, Target, squash
from medlode.models.lexicon.rows import ConceptRows, normalise
from medlode.schemas import CONCEPTS

VOCABULARY = "user's names"
_FILE = "The list of names"
_COLUMNS = {
    "name": ("term", "text", "synonym", "alias", "names", "mention"),
    "id": ("concept_id", "identifier", "curie", "concept", "code"),
    "type": ("entity_type", "kind", "category", "class"),
    "action": ("block", "blocked", "mode"),
    "preferred_name": ("preferred", "label", "canonical_name"),
}
_TYPES = {target.type: target.type for target in Target if target} | {
    **dict.fromkeys(("drug", "compound"), "chemical"),
    "protein": "gene",
    **dict.fromkeys(("organism", "taxon"), "species"),
}
_BLOCK = frozenset(["block", "blocked", "ignore", "exclude", "remove"])
_BLOCKS = dict.fromkeys((*_BLOCK, "yes", "y", "true", "x", "1"), True) | dict.fromkeys(
    ("", "add", "no", "n", "false", "0"), False
)


class UserName(NamedTuple):
    name: str
    type: str | None  # None only in a block of every type
    concept_id: str | None
    preferred_name: str
    blocks: bool

    @property
    def entity(self) -> str:
        return self.concept_id or normalise(self.name)


def _refusal(row: Row, cause: str) -> InputError:
    return InputError(f"{_FILE}, line {row.line:,}: {cause}.")


def _type_of(cell: str, own_types: Sequence[str]) -> str | None:
    word = cell.lower()
    return word if word in own_types else _TYPES.get(word) or _TYPES.get(word.removesuffix("s"))


def _parse(row: Row, concepts: ConceptRows, own_types: Sequence[str]) -> UserName:
    if row.problem:
        raise _refusal(row, row.problem)
    name, id, kind, action, preferred = (" ".join(row.cells.get(field, "").split()) for field in _COLUMNS)
    if action.lower() not in _BLOCKS:
        raise _refusal(row, f"{action!r} is no action; write `add` or `block`")
    blocks = _BLOCKS[action.lower()] or id.lower() in _BLOCK or kind.lower() in _BLOCK
    id, kind = ("" if cell.lower() in _BLOCK or cell == "-" else cell for cell in (id, kind))
    if _type_of(id, own_types) and not _type_of(kind, own_types):  # no header, and the other order
        id, kind = kind, id
    if not squash(name):
        raise _refusal(row, "the name has no Latin or Greek letter and no digit; write it as abstracts do")
    type = _type_of(kind, own_types)
    if kind and not type:
        known = ", ".join(sorted({*_TYPES.values(), *own_types}))
        raise _refusal(row, f"{kind!r} is no entity type; choose from {known}")
    if blocks:
        return UserName(name, type, None, name, True)
    if id and not re.fullmatch(r"[^\s:]+:\S+", id):
        raise _refusal(row, f"the id {id!r} is not a prefix, a colon and a code; write it like LAB:0042")
    if concept := concepts.by_id(id):
        return UserName(name, type or concept.type, concept.concept_id, concept.name, False)
    if not type:
        raise _refusal(
            row, f"{name!r} has no type; give one in a `type` column, or write `block` to block it"
        )
    return UserName(name, type, id or None, preferred, False)


def read_user_names(content: bytes, folder: Path, own_types: Sequence[str] = ()) -> list[UserName]:
    """`folder` is the lexicon, which gives its own ids their type and name. `own_types` are the bundle's."""
    concepts = ConceptRows(folder)
    rows = list(
        read_rows(content, _FILE, _COLUMNS, ["name", ("id", "type", "action")], headerless=tuple(_COLUMNS))
    )
    names = [_parse(row, concepts, own_types) for row in rows]
    blocked = {(squash(name.name), name.type) for name in names if name.blocks}
    types: dict[str, str | None] = {}
    preferred: dict[str, str] = {}
    for row, name in zip(rows, names, strict=True):
        if name.blocks:
            continue
        key = squash(name.name)
        if not blocked.isdisjoint([(key, None), (key, name.type)]):
            raise _refusal(row, f"{name.name!r} is both added and blocked; keep one of the two rows")
        if types.setdefault(key, name.type) != name.type:
            raise _refusal(row, f"{name.name!r} is also listed as a {types[key]}; give it one type")
        if name.preferred_name:
            preferred.setdefault(name.entity, name.preferred_name)
    return [
        name if name.blocks else name._replace(preferred_name=preferred.setdefault(name.entity, name.name))
        for name in names
    ]


def concepts_table(
    folder: Path,
    types: Sequence[str] | None = None,
    names: bytes | None = None,
    own_types: Sequence[str] = (),
) -> pa.Table | Path:
    """The lexicon's concepts of some types, with the user's: its own file, where that changes nothing."""
    path, known = folder / CONCEPTS_FILE, ConceptRows(folder)
    own: dict[str, dict[str, object]] = {
        name.concept_id: {
            "concept_id": name.concept_id,
            "type": name.type,
            "name": name.preferred_name,
            "ancestors": [],
            "xrefs": [],
            "vocabulary": VOCABULARY,
        }
        for name in reversed(read_user_names(names, folder, own_types) if names else [])
        if name.concept_id and not known.by_id(name.concept_id)
    }
    has_all_types = not types or set(types) >= set(_TYPES.values())
    if has_all_types and not own:
        return path
    table = pq.ParquetFile(path).read().cast(CONCEPTS)
    table = pa.concat_tables([table, pa.Table.from_pylist([own[id] for id in sorted(own)], CONCEPTS)])
    return table.filter(pc.is_in(table["type"], pa.array(types))) if types else table
