"""Training documents for a relation: gold corpora with the tagger's own mentions, and weak labels."""

import csv
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.relations.document import PairDocument
from medlode.formats.relations.weak import SENTENCES
from medlode.labelled import Label
from medlode.models.relations.candidates import Relation
from medlode.models.relations.examples import sentence_table
from medlode.models.relations.relator import Arguments
from medlode.models.relations.weak import TupleIndex, label_sentences
from medlode.models.tokens import tokenize

if TYPE_CHECKING:
    from medlode.models.tagger import Tagger

# Candidate pairs in ordinary MEDLINE abstracts, by PMID and offsets, labelled by a language model.
JUDGED = Path(__file__).with_name("judged.tsv")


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


def judged_documents(relation: Relation, batches: Sequence[pa.Table]) -> list[PairDocument]:
    """The model-labelled pairs of a relation, in those of their abstracts that the batches hold."""
    with JUDGED.open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["relation"] == relation.name]
    wanted = pa.array([row["pmid"] for row in rows], pa.string())
    documents = {
        found["doc_id"]: PairDocument(found["doc_id"], found["title"], found["abstract"], exhaustive=False)
        for batch in batches
        for found in batch.filter(pc.is_in(batch["doc_id"], wanted)).to_pylist()
    }
    for row in rows:
        if document := documents.get(row["pmid"]):
            document.pairs[len(document.labels), len(document.labels) + 1] = row["related"] == "1"
            for side, type in (("subject", relation.subject), ("object", relation.object)):
                span = int(row[f"{side}_start"]), int(row[f"{side}_end"])
                document.labels.append(Label(row["passage"], *span, type))
    return list(documents.values())


def label_abstracts(
    batches: Sequence[pa.Table], indexes: Mapping[str, TupleIndex], tagger: "Tagger"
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
