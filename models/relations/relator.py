"""Relations in a batch of tagged documents."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.errors import MedlodeError
from medlode.kernels import Array, hash_strings
from medlode.models.bundle import Bundle, load_arrays
from medlode.models.relations.calibration import UNCALIBRATED, calibrated
from medlode.models.relations.candidates import (
    Mentions,
    Relation,
    best_of_groups,
    entity_pairs,
    find_candidates,
    group_maximum,
)
from medlode.models.relations.extractors import Extractor, load_extractor, new_extractor
from medlode.models.relations.rules import objections
from medlode.models.relations.scene import Parser, Scene
from medlode.models.relations.words import WordDescriber
from medlode.models.tokens import Tokens

MANIFEST = "relations.json"
_SPAN_COLUMNS = ("text", "start_char", "end_char")


@dataclass(frozen=True)
class Settings:
    """What a bundle records of one relation besides its extractor's arrays."""

    relation: Relation
    extractor: str
    segments: bool
    names: int
    threshold: float  # the least confidence of a row
    calibration: Sequence[float] = UNCALIBRATED
    linked: bool = False  # whether both mentions need a concept, unless they are the user's own names
    ignored: str = ""  # a regular expression for mentions that take no part


def write_settings(settings: list[Settings], folder: Path) -> None:
    (folder / MANIFEST).write_text(json.dumps([asdict(entry) for entry in settings], indent=1) + "\n")


def read_settings(folder: Path) -> list[Settings]:
    entries = json.loads((folder / MANIFEST).read_bytes())
    settings = [Settings(**{**entry, "relation": Relation(**entry["relation"])}) for entry in entries]
    if not all(entry.relation.name.isidentifier() for entry in settings):  # it names a folder
        raise MedlodeError(f"{folder / MANIFEST} holds a bad relation name; train the bundle again.")
    return settings


def shallow_parser(bundle: Bundle) -> Parser:
    from medlode.models.syntax.parser import ShallowParser

    if not bundle.has("syntax"):
        raise MedlodeError(f"The bundle {bundle.name} has no shallow parser; train it with a [syntax] table.")
    return ShallowParser(bundle.path / "syntax").parse


class Arguments(NamedTuple):
    """The linked mentions that can be a relation's subject or object."""

    row: Array  # in the table of linked mentions
    first: Array
    end: Array
    key: Array
    type: Array  # a position in `type_names`
    type_names: list[str]

    @classmethod
    def of(cls, linked: pa.Table) -> "Arguments":
        """Leave out a mention within a longer one, such as "tumor" in "tumor necrosis factor"."""
        first, end = (linked[name].to_numpy().astype(np.int32) for name in ("first", "end"))
        types = linked["type"].combine_chunks().dictionary_encode()
        opens = np.diff(first, prepend=-1) > 0
        start = np.cumsum(opens) - 1
        longest = group_maximum(start, end, opens.sum(), 0)
        reached = np.maximum.accumulate(np.concatenate([[0], longest]))
        row = np.flatnonzero((end == longest[start]) & (end > reached[start]))
        key, type = hash_strings(linked["entity"])[row], types.indices.to_numpy()[row]
        return cls(row, first[row], end[row], key, type, types.dictionary.to_pylist())

    def candidates(self, tokens: Tokens, relation: Relation) -> tuple[Array, Mentions, Array]:
        """The row of each mention that has a partner, those mentions, and their pairs."""
        role = np.array([relation.role_of(name) for name in self.type_names], np.int32)[self.type]
        own = np.flatnonzero(role)
        columns = (self.first, self.end, role, self.key)
        kept, mentions, pairs = find_candidates(tokens, relation, *(column[own] for column in columns))
        return self.row[own[kept]], mentions, pairs


def stated(extractor: Extractor, scene: Scene, pairs: Array) -> Array:
    """Each pair's probability, which is 0 for a denial, a bare list or two names of one thing."""
    allowed = objections(scene, pairs) == 0
    chances = np.zeros(len(pairs))
    chances[allowed] = extractor.score(scene, pairs[allowed])
    return chances


def _eligible(linked: pa.Table, rows: Array, settings: Settings) -> Array:
    eligible = np.ones(len(rows), bool)
    if settings.linked:
        eligible &= pc.or_(linked["concept_id"].is_valid(), linked["confidence"].is_null()).to_numpy()[rows]
    if settings.ignored:
        eligible &= ~pc.match_substring_regex(linked["text"].take(rows), settings.ignored).to_numpy()
    return eligible


def _rows(linked: pa.Table, relation: Relation, rows: Array, confidence: Array) -> pa.Table:
    """Rows of `schemas.RELATIONS`, with their `document`, for pairs of rows of `linked`."""
    if relation.symmetric:
        swapped = pc.greater(*(linked["entity"].take(side) for side in rows.T)).to_numpy()
        rows = np.where(swapped[:, None], rows[:, ::-1], rows)
    needed = linked.select(["document", "doc_id", "passage", "sentence", "entity", *_SPAN_COLUMNS])
    sides = {"subject": needed.take(rows[:, 0]), "object": needed.take(rows[:, 1])}
    columns = {name: sides["object"][name] for name in ("document", "doc_id", "passage", "sentence")}
    for side, mentions in sides.items():
        columns[side] = mentions["entity"]
        columns |= {f"{side}_{name}": mentions[name] for name in _SPAN_COLUMNS}
    return pa.table({**columns, "relation": pa.repeat(relation.name, len(rows)), "confidence": confidence})


class Relator:
    """Finds the relations that a bundle was trained for. A bundle without any gives no rows."""

    def __init__(self, bundle: Bundle) -> None:
        self._models: list[tuple[Settings, Extractor]] = []
        self._parser: Parser | None = None
        if not bundle.has("relations"):
            return
        folder = bundle.path / "relations"
        try:
            self._describer = WordDescriber(**load_arrays(folder))
            for settings in read_settings(folder):
                extractor = new_extractor(settings.extractor, settings.segments, settings.names)
                self._models.append((settings, load_extractor(extractor, folder / settings.relation.name)))
        except (ValueError, KeyError, TypeError, EOFError) as error:
            raise MedlodeError(
                f"The relations of {bundle.path} are damaged ({error!r}); train it again."
            ) from None
        if any(extractor.parses for _, extractor in self._models):
            self._parser = shallow_parser(bundle)

    @property
    def names(self) -> list[str]:
        return [settings.relation.name for settings, _ in self._models]

    def relate(self, documents: pa.Table, tokens: Tokens, linked: pa.Table) -> pa.Table:
        """One row for each relation between two entities of a document, with its best evidence."""
        if not self._models or len(linked) < 2:
            return schemas.RELATIONS.empty_table()
        arguments, words = Arguments.of(linked), self._describer.describe(tokens)
        tables = []
        for settings, extractor in self._models:
            relation = settings.relation
            rows, mentions, pairs = arguments.candidates(tokens, relation)
            if not len(pairs):
                continue
            scene = Scene(tokens, words, mentions, relation.symmetric, self._parser)
            confidence = calibrated(stated(extractor, scene, pairs), settings.calibration)
            found = np.flatnonzero((confidence >= settings.threshold) & (confidence > 0))
            found = found[_eligible(linked, rows[pairs[found]].ravel(), settings).reshape(-1, 2).all(axis=1)]
            if len(found):
                groups = entity_pairs(scene.mentions, pairs[found], relation.symmetric)
                found = found[best_of_groups(groups, confidence[found])]
                tables.append(_rows(linked, relation, rows[pairs[found]], confidence[found]))
        if not tables:
            return schemas.RELATIONS.empty_table()
        order = [(name, "ascending") for name in ("document", "relation", "subject", "object")]
        return pa.concat_tables(tables).sort_by(order).select(schemas.RELATIONS.names).cast(schemas.RELATIONS)
