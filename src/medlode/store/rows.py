"""Reordering and choosing the rows of Arrow tables, with few copies."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Indices = NDArray[Any]

_ROWS_PER_RUN = 256  # with shorter runs, copying rows is quicker than handling each run as a chunk
_WINNING_FIRST = [
    ("doc_id", "ascending"),
    *((name, "descending") for name in ("version", "rank", "position")),
]


def take(table: pa.Table, indices: Indices) -> pa.Table:
    """`table.take`, without a copy where the indices are mostly consecutive, as in sorted input."""
    if not len(indices):
        return table.slice(0, 0)
    starts = np.concatenate([[0], np.flatnonzero(np.diff(indices) != 1) + 1, [len(indices)]])
    if len(starts) > 2 and (len(starts) - 1) * _ROWS_PER_RUN > len(indices):
        return table.take(indices)
    runs = zip(indices[starts[:-1]].tolist(), np.diff(starts).tolist(), strict=True)
    return pa.concat_tables([table.slice(start, length) for start, length in runs])


def winners(records: pa.Table) -> Indices:
    """The row of each doc_id's winning record, in the order of doc_id."""
    keys = [key for key in _WINNING_FIRST if key[0] in records.column_names]
    order = pc.sort_indices(records, keys).to_numpy().astype(np.int64)
    if len(order) < 2:
        return order
    ids = records["doc_id"].take(order)
    return order[np.concatenate([[True], pc.not_equal(ids[1:], ids[:-1]).to_numpy()])]


def positions(values: pa.ChunkedArray, among: pa.ChunkedArray) -> Indices:
    """Where each value is in `among`, or -1."""
    return pc.index_in(values, among.combine_chunks()).fill_null(-1).to_numpy()


def string_order(values: pa.ChunkedArray) -> Indices:
    """Integers that sort as the strings do. Sorting only the distinct strings is several times quicker."""
    encoded = values.combine_chunks().dictionary_encode(null_encoding="encode")
    ranks = np.empty(len(encoded.dictionary), np.int64)
    ranks[pc.sort_indices(encoded.dictionary).to_numpy()] = np.arange(len(ranks))
    return ranks[encoded.indices.to_numpy()]
