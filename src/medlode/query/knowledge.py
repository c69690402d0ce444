"""The knowledge base: tuples ranked by their evidence over the whole dataset."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.errors import UsageError
from medlode.query.documents import Document, Mention, Relation, assemble, notebook_html, rows_of
from medlode.query.filters import Filters
from medlode.query.highlight import pieces, to_html
from medlode.query.index import Index, Term, among
from medlode.query.totals import best_of_each, ones, totals
from medlode.store import Snapshot

# The entity types of each shipped relation's subject and object.
ARGUMENT_TYPES = {
    "subcellular_localization": ("gene", "location"),
    "disease_association": ("gene", "disease"),
    "protein_interaction": ("gene", "gene"),
    "chemical_induces_disease": ("chemical", "disease"),
}
SYMMETRIC = ["protein_interaction"]

_KEYS = ["relation", "object", "subject"]
_ORDER = [("score", "descending"), *((key, "ascending") for key in ("relation", "subject", "object"))]
_TOTALS = pa.schema(
    dict.fromkeys(_KEYS, pa.string()) | dict.fromkeys(("score", "doubt", "documents"), pa.int64())
)
_UNIT = 1_000_000  # sums are whole millionths, so that their order cannot change them
_SUREST = 0.999
_PAGE = 20_000


@dataclass
class Evidence:
    """One document's sentence for a tuple. `mentions` are the subject and the object."""

    doc_id: str
    confidence: float
    passage: str
    start_char: int
    end_char: int
    text: str = field(repr=False)  # the whole passage
    mentions: list[Mention] = field(repr=False)

    @property
    def sentence(self) -> str:
        return self.text[self.start_char : self.end_char]

    def runs(self) -> Iterator[tuple[str, Mention | None]]:
        return pieces(self.text, self.mentions, self.start_char, self.end_char)

    def html(self) -> str:
        return to_html(self.runs())


@dataclass
class Fact:
    """A tuple with its evidence.

    `score` is the sum of its documents' confidences, and so the expected number that truly state it.
    `confidence` is the chance that at least one does, if their errors are independent.
    """

    relation: str
    subject: str
    object: str
    score: float
    confidence: float
    documents: int
    subject_name: str = ""
    object_name: str = ""
    doc_ids: list[str] = field(default_factory=list)  # all of them, the surest first
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def symmetric(self) -> bool:
        return self.relation in SYMMETRIC

    def to_dict(self) -> dict[str, Any]:
        shown = ("doc_id", "confidence", "sentence", "passage", "start_char", "end_char")
        return vars(self) | {"evidence": [{key: getattr(row, key) for key in shown} for row in self.evidence]}

    def _repr_html_(self) -> str:
        subject, relation, other = map(escape, (self.subject_name, self.relation, self.object_name))
        rows = "".join(f"<li>{row.html()} ({escape(row.doc_id)})</li>" for row in self.evidence)
        return notebook_html(f"<b>{subject}</b> {relation} <b>{other}</b>: {self.score}<ul>{rows}</ul>")


@dataclass(frozen=True)
class Question:
    """Which rows of `relations` count. Either side of a symmetric relation is a subject and an object."""

    relation: str | None = None
    subject: Term | None = None
    object: Term | None = None
    min_confidence: float = 0.0
    filters: Filters = field(default_factory=Filters)

    def _sides(self, rows: pa.Table, subject: str, object: str) -> pa.ChunkedArray:
        mask = pc.is_valid(rows["relation"])
        for column, term in ((subject, self.subject), (object, self.object)):
            if term:
                mask = pc.and_(mask, among(rows[column], term.entities))
        return mask

    def select(self, rows: pa.Table) -> pa.Table:
        if self.relation:
            rows = rows.filter(pc.equal(rows["relation"], self.relation))
        if self.min_confidence:
            rows = rows.filter(pc.greater_equal(rows["confidence"], self.min_confidence))
        if self.subject or self.object:
            swapped = pc.and_(among(rows["relation"], SYMMETRIC), self._sides(rows, "object", "subject"))
            rows = rows.filter(pc.or_(self._sides(rows, "subject", "object"), swapped))
        return rows


def _relation_named(snapshot: Snapshot, typed: str) -> str:
    """A relation by its name in any letter case, with spaces or hyphens for underscores."""

    def plain(name: str) -> str:
        return re.sub(r"[-_ ]+", "_", name.strip().lower()).replace("isation", "ization")

    known = {name: name for name in ARGUMENT_TYPES}
    if plain(typed) not in known:  # a user's own, or a slip
        for table in snapshot.scan("relations", ["relation"]):
            known |= {plain(name): name for name in table["relation"].unique().to_pylist()}
    if plain(typed) not in known:
        raise UsageError(
            f"{typed!r} is not a relation of this dataset; use one of {', '.join(known.values())}."
        )
    return known[plain(typed)]


def ask(
    snapshot: Snapshot,
    relation: str | None,
    subject: str | None,
    object: str | None,
    subtypes: bool,
    min_confidence: float,
    filters: Filters,
) -> Question:
    """A question from what the user typed. A relation settles the type of a name that has several."""
    relation = relation and _relation_named(snapshot, relation)
    types = ARGUMENT_TYPES.get(relation or "")
    subject_term, object_term = (
        None if text is None else Index(snapshot, [types[side]] if types else ()).resolve([text], subtypes)[0]
        for side, text in enumerate((subject, object))
    )
    return Question(relation, subject_term, object_term, min_confidence, filters)


def _joined_keys(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(rows[key] for key in _KEYS), "\t")


def _weighed(rows: pa.Table) -> pa.Table:
    confidence = rows["confidence"].fill_null(_SUREST).to_numpy()
    weights = (confidence, -np.log1p(-np.minimum(confidence, _SUREST)))
    sums = [np.rint(_UNIT * weight).astype(np.int64) for weight in weights]
    return pa.table([*(rows[key] for key in _KEYS), *sums, ones(rows)], schema=_TOTALS)


def _evidence(document: Document, row: Relation, names: dict[tuple[str, str], tuple]) -> Evidence:
    mentions = []
    for side in ("subject", "object"):
        entity, text, start, end = (
            getattr(row, side + end) for end in ("", "_text", "_start_char", "_end_char")
        )
        type, concept_id, name = names.get((document.doc_id, entity), ("", None, text))
        mentions.append(
            Mention(text, type, concept_id, row.passage, start, end, row.sentence, None, entity, name)
        )
    sentence = document.metadata["sentences"][row.sentence]
    text = getattr(document, sentence["passage"])
    return Evidence(document.doc_id, row.confidence, **sentence, text=text, mentions=mentions)


class KnowledgeBase:
    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self.snapshot, self.question = snapshot, question
        self.tuples = 0  # once ranked: how many there are
        self._failing: dict[str, pa.ChunkedArray] = {}

    def _left_out(self, bucket: str) -> pa.ChunkedArray:
        """The documents that fail the filters. Retractions are few, so those are kept for the second pass."""
        if bucket in self._failing:
            return self._failing[bucket]
        filters = self.question.filters
        documents = self.snapshot.read("documents", bucket, filters.columns)
        ids = documents["doc_id"]
        failing = ids.filter(pc.invert(among(ids, filters.apply(documents)["doc_id"])))
        if not filters.dated:
            self._failing[bucket] = failing
        return failing

    def _rows(self, keys: pa.ChunkedArray | None = None) -> Iterator[pa.Table]:
        for bucket in self.snapshot.buckets:
            rows = self.question.select(
                self.snapshot.read("relations", bucket, ["doc_id", *_KEYS, "confidence"])
            )
            if keys is not None and len(rows):
                rows = rows.filter(among(_joined_keys(rows), keys))
            if len(rows):
                yield rows.filter(pc.invert(among(rows["doc_id"], self._left_out(bucket))))

    def parts(self) -> Iterator[pa.Table]:
        """Every tuple with its sums, in no order."""
        self.tuples = 0
        for part in totals(map(_weighed, self._rows()), _KEYS):
            self.tuples += len(part)
            yield part

    def ranked(self, limit: int | None) -> pa.Table:
        parts = (part if limit is None else part.sort_by(_ORDER).slice(0, limit) for part in self.parts())
        return pa.concat_tables([_TOTALS.empty_table(), *parts]).sort_by(_ORDER).slice(0, limit)

    def _quote(self, facts: dict[tuple[str, str, str], Fact], sentences: int) -> None:
        """Add the names, and the sentences of each tuple's surest documents."""
        wanted = defaultdict(set)
        for key, fact in facts.items():
            for doc_id in fact.doc_ids[: max(sentences, 1)]:
                wanted[doc_id].add(key)
        ids = list(wanted)
        entities = self.snapshot.lookup(
            "doc_entities", ids, ["doc_id", "entity", "type", "concept_id", "name"]
        )
        entities = entities.filter(among(entities["entity"], [side for key in facts for side in key[1:]]))
        names = {
            row[:2]: row[2:] for row in rows_of(entities, "doc_id", "entity", "type", "concept_id", "name")
        }
        tables = {
            "documents": self.snapshot.lookup("documents", ids, ["doc_id", "title", "abstract", "sentences"]),
            "relations": self.snapshot.lookup("relations", ids),
        }
        quoted = {
            (document.doc_id, key): _evidence(document, row, names)
            for document in assemble(tables)
            for row in document.relations
            if (key := (row.relation, row.object, row.subject)) in wanted[document.doc_id]
        }
        for key, fact in facts.items():
            fact.subject_name, fact.object_name = (m.name for m in quoted[fact.doc_ids[0], key].mentions)
            fact.evidence = [quoted[doc_id, key] for doc_id in fact.doc_ids[:sentences]]

    def best_of_each_relation(self, limit: int) -> pa.Table:
        best = _TOTALS.empty_table()
        for part in self.parts():
            best = best_of_each(pa.concat_tables([best, part]), "relation", _ORDER, limit)
        return best

    def describe(self, ranked: pa.Table, sentences: int) -> list[Fact]:
        if not len(ranked):
            return []
        facts = {}
        for relation, object, subject, score, doubt, documents in rows_of(ranked, *_TOTALS.names):
            confidence = round(-float(np.expm1(-doubt / _UNIT)), 4)
            fact = Fact(relation, subject, object, round(score / _UNIT, 4), confidence, documents)
            facts[relation, object, subject] = fact
        rows = pa.concat_tables(self._rows(_joined_keys(ranked)))
        rows = rows.sort_by([("confidence", "descending"), ("doc_id", "ascending")])
        for row in rows_of(rows, "doc_id", *_KEYS):
            facts[row[1:]].doc_ids.append(row[0])
        self._quote(facts, sentences)
        return list(facts.values())

    def facts(self, limit: int | None = None, sentences: int = 3) -> Iterator[Fact]:
        ranked = self.ranked(limit)
        for first in range(0, len(ranked), _PAGE):
            yield from self.describe(ranked.slice(first, _PAGE), sentences)
