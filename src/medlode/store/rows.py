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
    """`table.take` for distinct indices, with no copy where they are mostly consecutive, as in sorted input.

    Otherwise it first narrows the table to the ranges that are used, since Arrow joins all of a column's
    chunks before it takes from them.
    """
    if len(indices) < 2:
        return table.slice(int(indices[0]) if len(indices) else 0, len(indices))
    starts, ends = _runs(indices, gap=1)
    if len(starts) == 1 or len(starts) * _ROWS_PER_RUN <= len(indices):
        return _ranges(table, starts, ends)
    starts, ends = _runs(np.sort(indices), gap=_ROWS_PER_RUN)
    left_out = starts - (np.cumsum(ends - starts) - (ends - starts))  # rows before each range
    return _ranges(table, starts, ends).take(indices - left_out[np.searchsorted(ends, indices, "right")])


def _runs(indices: Indices, gap: int) -> tuple[Indices, Indices]:
    """The first index of each run that rises in steps of at most `gap`, and the one after its last."""
    steps = indices[1:] - indices[:-1]
    breaks = np.flatnonzero((steps < 1) | (steps > gap))
    return indices[np.append(0, breaks + 1)], indices[np.append(breaks, -1)] + 1


def _ranges(table: pa.Table, starts: Indices, ends: Indices) -> pa.Table:
    ranges = zip(starts.tolist(), ends.tolist(), strict=True)
    return pa.concat_tables([table.slice(start, end - start) for start, end in ranges])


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
