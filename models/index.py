"""The two indexes: each document's entities, and each entity's documents."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.schemas import DOC_ENTITIES, ENTITY_INDEX


def _codes(column: pa.ChunkedArray) -> tuple[Array, int]:
    """A number for each string that sorts as the strings do, and how many there are."""
    encoded = pc.dictionary_encode(column.combine_chunks())
    numbers = np.empty(len(encoded.dictionary), np.int64)
    numbers[pc.array_sort_indices(encoded.dictionary).to_numpy()] = np.arange(len(numbers))
    return numbers[encoded.indices.to_numpy()], len(numbers)


def doc_entities(linked: pa.Table) -> pa.Table:
    """Each document's distinct entities, ranked by mention count, then confidence, then entity.

    An entity's confidence is that of its surest mention. A user's own names have none, and count as certain.
    """
    if not len(linked):
        return DOC_ENTITIES.empty_table()
    document = linked["document"].to_numpy().astype(np.int64)
    (entity, entities), (type, types) = _codes(linked["entity"]), _codes(linked["type"])
    keys = (document * entities + entity) * types + type
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    first, count = order[starts], np.diff(starts, append=len(order))
    confidence = np.fmax.reduceat(linked["confidence"].to_numpy()[order], starts)

    ranked = np.lexsort((-np.nan_to_num(confidence, nan=1.0), -count, document[first]))
    first, confidence, document = first[ranked], confidence[ranked], document[first]
    rank = np.arange(1, len(first) + 1) - np.searchsorted(document, document)
    columns = linked.select(DOC_ENTITIES.names[:5]).take(first).columns
    numbers = [
        count[ranked].astype(np.int32),
        rank.astype(np.int32),
        pa.array(confidence, mask=np.isnan(confidence)),
    ]
    return pa.table([*columns, *numbers], DOC_ENTITIES)


def entity_index(doc_entities: pa.Table) -> pa.Table:
    """The same rows, in the same order: the store sorts each file by entity."""
    return doc_entities.select(ENTITY_INDEX.names)
