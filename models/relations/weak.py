"""Weak labels: a sentence that mentions both terms of a known tuple is taken to state the relation."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from medlode.errors import UsageError
from medlode.formats.relations.craven import Sentence
from medlode.formats.relations.tuples import KnownTuple, TupleTable, read_tuples
from medlode.formats.relations.weak import SENTENCES, fold_of
from medlode.kernels import Array
from medlode.models.bundle import Bundle
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.layout import squash
from medlode.models.ranges import owned_ranges
from medlode.models.relations.candidates import Relation
from medlode.models.relations.relator import Arguments
from medlode.models.relations.scene import Parser
from medlode.models.syntax.tags import CRAVEN_TAGS, SEGMENT_TYPES
from medlode.models.tokens import Tokens

STANDARD = {
    relation.name: relation
    for relation in (
        Relation("subcellular_localization", "gene", "location"),
        Relation("disease_association", "gene", "disease"),
        Relation("protein_interaction", "gene", "gene", symmetric=True),
        Relation("chemical_induces_disease", "chemical", "disease"),
    )
}
_ID = re.compile(r"[A-Za-z]+:\S+")
_SAMPLED_TUPLES = 200


def guess_types(tuples: Sequence[KnownTuple], catalogue: Catalogue) -> list[str]:
    """The entity type that most of the subjects have, and most of the objects; "" where that is unclear."""
    types = []
    for side in (0, 1):
        sample = {entry[side] for entry in tuples[:: len(tuples) // _SAMPLED_TUPLES + 1]}
        votes = Counter(
            type
            for terms in sorted(sample)
            for type in sorted({c.type for t in terms for c in catalogue.resolve(t)})
        )
        (best, count), (_, second) = [*votes.most_common(2), ("", 0), ("", 0)][:2]
        types.append(best if count > second else "")
    return types


def define_relation(
    name: str,
    types: Sequence[str],
    symmetric: bool,
    tables: Sequence[TupleTable],
    bundle: Bundle,
    catalogue: Catalogue,
) -> tuple[Relation, list[KnownTuple]]:
    """A relation and its tuples. Types that are not given follow from its name, else from its tuples."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise UsageError(f"{name!r} cannot name a relation; use small letters, digits and `_`.")
    if standard := STANDARD.get(name):
        types, symmetric = types or (standard.subject, standard.object), symmetric or standard.symmetric
    if (types or not tables) and (len(types) != 2 or not set(types) <= set(bundle.types)):
        raise UsageError(
            f"{name} needs two entity types, subject then object, from {', '.join(bundle.types)}."
        )
    tuples = [entry for table in tables for entry in read_tuples(table, types or ("", ""))]
    guessed = guess_types(tuples, catalogue)
    subject, object = types or guessed
    if not (subject and object):
        raise UsageError("The table does not show which entity types its terms have; name the two types.")
    if subject != object and guessed == [object, subject]:
        raise UsageError(
            f"{name} relates a {subject} to a {object}, but the table's subjects are of type {object}; "
            "change the order of the table's columns."
        )
    if symmetric and subject != object:
        raise UsageError(f"{name} cannot be symmetric, since it relates a {subject} to a {object}.")
    return Relation(name, subject, object, symmetric), tuples


def _key(term: str) -> str:
    """A name without its case and punctuation, or the `p` of a yeast protein."""
    return re.sub(r"(?<=\d)p$", "", squash(term))


def _is_distinctive(term: str) -> bool:
    """Whether a term is safe to tag wherever it occurs. One with a slash is also listed in its pieces."""
    return len(_key(term)) > 2 and not _key(term).isdecimal() and "/" not in term


class TupleIndex:
    """Finds the known tuple of two mentions: by their text, their concepts' names, or their concepts."""

    def __init__(self, tuples: Sequence[KnownTuple], relation: Relation, catalogue: Catalogue) -> None:
        self.relation = relation
        self.terms: list[tuple[str, ...]] = []  # each distinct side of a tuple
        self.unknown: dict[str, str] = {}  # the type of each name that the lexicon lacks
        self._holders: dict[tuple[str, str], list[int]] = {}
        numbers: dict[tuple[str, tuple[str, ...]], int] = {}
        for entry in tuples:
            for side in zip((relation.subject, relation.object), entry, strict=True):
                if side not in numbers:
                    numbers[side] = len(self.terms)
                    self._add(*side, catalogue)
        self._pairs = {(numbers[relation.subject, a], numbers[relation.object, b]) for a, b in tuples}
        if relation.symmetric:
            self._pairs |= {pair[::-1] for pair in self._pairs}

    def _add(self, type: str, terms: tuple[str, ...], catalogue: Catalogue) -> None:
        keys = set(map(_key, terms))
        for term in terms:
            if _ID.fullmatch(term):
                continue
            if concepts := catalogue.resolve(term, type):
                keys.add(_key(concepts[0].concept_id))
            elif _is_distinctive(term) and not catalogue.resolve(term):
                self.unknown[term] = type
        for key in keys - {""}:
            self._holders.setdefault((type, key), []).append(len(self.terms))
        self.terms.append(terms)

    def holders(self, type: str, names: Iterable[str]) -> list[int]:
        """The sides of tuples that go by any of these names or ids."""
        return sorted({side for name in names for side in self._holders.get((type, _key(name)), ())})

    def find(self, subjects: Sequence[int], objects: Sequence[int]) -> tuple[int, int] | None:
        return next(((a, b) for a in subjects for b in objects if (a, b) in self._pairs and a != b), None)


def domains_of(relation: Relation) -> list[str]:
    """The labels of the two terms in Craven's layout."""
    names = [
        "PROTEIN" if type == "gene" and relation.object != "disease" else type.upper()
        for type in (relation.subject, relation.object)
    ]
    return names if names[0] != names[1] else [f"{names[0]}1", f"{names[1]}2"]


def _add_segments(
    rows: dict[int, Sentence], tokens: Tokens, linked: pa.Table, parser: Parser, domains: Sequence[str]
) -> None:
    """Parse the rows' sentences with every mention as one word, and mark the terms of their tuples."""
    sentences = np.array(sorted(rows), np.int32)
    parse = parser(
        tokens, sentences, *(linked[name].to_numpy().astype(np.int32) for name in ("first", "end"))
    )
    texts = tokens.text_of(parse.first, parse.end).to_pylist()
    words: list[dict[str, Any]] = [
        {"text": "_".join(text.lower().split()), "tag": CRAVEN_TAGS[tag], "domains": []}
        for text, tag in zip(texts, parse.tag.tolist(), strict=True)
    ]
    bounds, kinds = parse.segments.tolist(), [SEGMENT_TYPES[kind] for kind in parse.segment_type]
    for at, sentence in enumerate(sentences.tolist()):
        row, marked = rows[sentence], set()
        for entry in row["tuples"]:
            for side, domain in zip(KnownTuple._fields, domains, strict=True):
                word = parse.word_of(row["mentions"][entry[f"{side}_mention"]]["first"])
                words[word]["domains"] = sorted({*words[word]["domains"], domain}, key=domains.index)
                entry[f"{side}_segment"] = int(parse.segment_of(word))
                marked.add(entry[f"{side}_segment"])
        kept = [g for g in range(*parse.sentences[at : at + 2]) if kinds[g] != "PUNCT" or g in marked]
        row["segments"] = [{"type": kinds[g], "words": words[bounds[g] : bounds[g + 1]]} for g in kept]
        place = {segment: number for number, segment in enumerate(kept)}
        for entry in row["tuples"]:
            entry |= {name: place[entry[name]] for name in ("subject_segment", "object_segment")}


def _blank_rows(documents: pa.Table, tokens: Tokens, sentences: Array) -> Iterator[tuple[int, Sentence]]:
    sentences = sentences[tokens.sentences[sentences] < tokens.sentences[sentences + 1]]
    owners = np.searchsorted(tokens.documents, sentences, "right") - 1
    texts = tokens.text_of(tokens.sentences[sentences], tokens.sentences[sentences + 1]).to_pylist()
    numbers, doc_ids = (
        (sentences - tokens.documents[owners]).tolist(),
        documents["doc_id"].take(owners).to_pylist(),
    )
    for sentence, doc_id, number, text in zip(sentences.tolist(), doc_ids, numbers, texts, strict=True):
        row = {"doc_id": doc_id, "sentence": number, "fold": fold_of(doc_id), "positive": False, "text": text}
        yield sentence, {**row, "mentions": [], "tuples": [], "segments": []}


def label_sentences(
    documents: pa.Table, tokens: Tokens, linked: pa.Table, index: TupleIndex, parser: Parser | None = None
) -> pa.Table:
    """Rows of `SENTENCES` for each sentence with a candidate pair.

    With a parser, the rows have segments, and every other sentence of a positive document is a negative too.
    """
    relation = index.relation
    found, mentions, pairs = Arguments.of(linked).candidates(tokens, relation)
    rows = dict(_blank_rows(documents, tokens, np.unique(mentions.sentence)))
    origins = tokens.start_char[tokens.sentences[mentions.sentence]].tolist()
    details = linked.select(["first", "start_char", "end_char", "type", "entity", "name", "text"]).take(found)
    holders: dict[tuple[str, ...], list[int]] = {}
    sides, places = [], []
    for mention, sentence, origin in zip(
        details.to_pylist(), mentions.sentence.tolist(), origins, strict=True
    ):
        names = (mention["type"], mention["entity"], mention["name"] or "", mention["text"])
        if names not in holders:
            holders[names] = index.holders(names[0], names[1:])
        sides.append(holders[names])
        places.append(len(rows[sentence]["mentions"]))
        rows[sentence]["mentions"].append(
            mention | {"start_char": mention["start_char"] - origin, "end_char": mention["end_char"] - origin}
        )
    distinct = (mentions.entity[pairs[:, 0]] != mentions.entity[pairs[:, 1]]) & np.diff(
        mentions.first[pairs]
    ).ravel().astype(bool)
    for subject, object in pairs[distinct].tolist():
        if known := index.find(sides[subject], sides[object]):
            row = rows[mentions.sentence[subject]]
            terms = [
                list(dict.fromkeys((*index.terms[side], row["mentions"][places[mention]]["text"])))
                for side, mention in zip(known, (subject, object), strict=True)
            ]
            row["positive"] = True
            row["tuples"].append(
                {
                    "subject_mention": places[subject],
                    "object_mention": places[object],
                    "subject_terms": terms[0],
                    "object_terms": terms[1],
                }
            )
    if parser and rows:
        stated = np.array([sentence for sentence, row in rows.items() if row["positive"]], np.int32)
        owners = np.unique(np.searchsorted(tokens.documents, stated, "right") - 1)
        others = owned_ranges(tokens.documents[owners], tokens.documents[owners + 1])[1]
        rows = dict(_blank_rows(documents, tokens, others)) | rows
        _add_segments(rows, tokens, linked, parser, domains_of(relation))
    return pa.Table.from_pylist([rows[sentence] for sentence in sorted(rows)], SENTENCES)
