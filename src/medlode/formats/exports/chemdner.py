"""CHEMDNER's two submission formats: a document's id, an answer, its rank and its confidence."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.exports.batches import Batch
from medlode.formats.exports.strings import concatenated, line, one_line, to_bytes

_LEAST_CONFIDENCE = 0.0001  # the official scorer refuses 0


def write_mentions(batches: Iterable[Batch]) -> Iterator[bytes]:
    """CEM: each chemical mention's passage and offsets, as in `A:104:107`."""

    def spans(mentions: pa.RecordBatch) -> pa.Array:
        passage = pc.if_else(pc.equal(mentions["passage"], "title"), "T:", "A:")
        return concatenated(passage, mentions["start_char"], ":", mentions["end_char"])

    return (_ranked(batch, spans) for batch in batches)


def write_index(batches: Iterable[Batch]) -> Iterator[bytes]:
    """CDI: each distinct text of a chemical mention."""
    return (_ranked(batch, lambda mentions: one_line(mentions["text"])) for batch in batches)


def _ranked(batch: Batch, answers: Callable[[pa.RecordBatch], pa.Array]) -> bytes:
    """An answer has the confidence of its best mention, and one from the user's own list is certain."""
    mentions = batch.tables["mentions"]
    mentions = mentions.filter(pc.equal(mentions["type"], "chemical"))
    confidence = pc.max_element_wise(mentions["confidence"].fill_null(1.0), _LEAST_CONFIDENCE)
    best = (
        pa.table({"document": mentions["document"], "answer": answers(mentions), "confidence": confidence})
        .group_by(["document", "answer"], use_threads=False)
        .aggregate([("confidence", "max")])
        .sort_by([("document", "ascending"), ("confidence_max", "descending"), ("answer", "ascending")])
    )
    document = best["document"].to_numpy()
    rank = np.arange(len(best)) - np.searchsorted(document, document) + 1
    ids = one_line(batch.documents["doc_id"]).take(document)
    return to_bytes(
        line(ids, best["answer"].combine_chunks(), pa.array(rank), best["confidence_max"].combine_chunks())
    )
