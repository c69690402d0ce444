"""Training documents for a relation: gold corpora with the tagger's own mentions, and weak labels."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats import read_records
from medlode.formats.relations.document import PairDocument
from medlode.formats.relations.weak import SENTENCES
from medlode.labelled import Label
from medlode.models.relations.examples import sentence_table
from medlode.models.relations.relator import Arguments
from medlode.models.relations.weak import TupleIndex, label_sentences
from medlode.models.tokens import tokenize

if TYPE_CHECKING:
    from medlode.models.tagger import Tagger


def _overlap(one: Label, other: Label) -> bool:
    same_kind = (one.passage, one.type) == (other.passage, other.type)
    return same_kind and one.start_char < other.end_char and other.start_char < one.end_char


def _relabelled(document: PairDocument, found: list[Label]) -> PairDocument:
    """Each found mention takes over the relations, and the ids, of the labels that it overlaps."""
    heirs = [
        [at for at, mention in enumerate(found) if _overlap(mention, label)] for label in document.labels
    ]
    for label, own in zip(document.labels, heirs, strict=True):
        for at in own:
            found[at] = replace(found[at], ids=(*found[at].ids, *label.ids))
    pairs: dict[tuple[int, int], bool] = {}
    for (subject, object), related in document.pairs.items():
        for pair in ((a, b) for a in heirs[subject] for b in heirs[object]):
            pairs[pair] = related or pairs.get(pair, False)
    return replace(document, labels=found, pairs=pairs)


def with_tagged_mentions(documents: Sequence[PairDocument], tagger: "Tagger") -> list[PairDocument]:
    """Put the tagger's mentions in place of a corpus's own, so that a model trains on what it will meet."""
    table = sentence_table(documents, tagger.split)
    linked = tagger.link(table, tokenize(table))
    found: list[list[Label]] = [[] for _ in documents]
    for row in linked.take(Arguments.of(linked).row).to_pylist():
        label = Label(row["passage"], row["start_char"], row["end_char"], row["type"], (row["entity"],))
        found[row["document"]].append(label)
    return [_relabelled(document, labels) for document, labels in zip(documents, found, strict=True)]


def read_abstracts(paths: Sequence[Path], excluded: set[str]) -> Iterator[pa.Table]:
    """Batches of the citations in files or folders, each document once."""
    seen = set(excluded)
    for path in (
        file for entry in paths for file in (sorted(entry.glob("[!._]*")) if entry.is_dir() else [entry])
    ):
        with path.open("rb") as file:
            for records in read_records(file, path.name):
                records = records.filter(pc.and_not(records["reason"].is_null(), records["deleted"]))
                fresh = {
                    doc_id: row
                    for row, doc_id in enumerate(records["doc_id"].to_pylist())
                    if doc_id not in seen
                }
                seen.update(fresh)
                if fresh:
                    yield records.take(sorted(fresh.values()))


def label_abstracts(
    batches: Iterator[pa.Table], indexes: Mapping[str, TupleIndex], tagger: "Tagger"
) -> dict[str, pa.Table]:
    """The weakly labelled sentences of several relations, from one pass of the tagger."""
    parts = {name: [SENTENCES.empty_table()] for name in indexes}
    for batch in batches if indexes else ():
        documents = tagger.split(batch)
        tokens = tokenize(documents)
        linked = tagger.link(documents, tokens)
        for name, index in indexes.items():
            parts[name].append(label_sentences(documents, tokens, linked, index))
    return {name: pa.concat_tables(tables) for name, tables in parts.items()}


def is_held_out(one: str, other: str, share: float) -> bool:
    """Whether the tuple of two entities is among a fixed share of all tuples."""
    return zlib.crc32("\t".join(sorted((one, other))).encode()) % 100 < 100 * share


def without_held_out(documents: Sequence[PairDocument], share: float) -> list[PairDocument]:
    """Leave out the weakly labelled sentences that hold one of the held-out tuples."""
    return [
        document
        for document in documents
        if not any(
            is_held_out(document.labels[a].ids[0], document.labels[b].ids[0], share)
            for a, b in document.pairs
        )
    ]


def sample_sentences(sentences: pa.Table, limit: int) -> pa.Table:
    """At most `limit` sentences, chosen by a hash of their text, with positives up to a third of them."""
    order = np.argsort([zlib.crc32(text.encode()) for text in sentences["text"].to_pylist()], kind="stable")
    positive = sentences["positive"].to_numpy()[order]
    positives = order[positive][: max(limit // 3, limit - (~positive).sum())]
    return sentences.take(np.sort(np.concatenate([positives, order[~positive][: limit - len(positives)]])))
