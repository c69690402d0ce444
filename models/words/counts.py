"""Counts of words and of neighbouring words, as tables that can be added up in any order."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array


class Pairs(NamedTuple):
    """How often one word comes just before another. A word is its row in the vocabulary."""

    left: Array  # int32
    right: Array
    counts: Array  # int64


def _tally(keys: pa.Array) -> pa.Table:
    return pa.Table.from_arrays(pc.value_counts(keys).flatten(), ["key", "count"])


def add_counts(tables: Iterable[pa.Table]) -> pa.Table:
    """The sum of tables of `key` and `count`."""
    total = pa.concat_tables(tables).group_by("key", use_threads=False).aggregate([("count", "sum")])
    # Arrow returns slices of one buffer, and pickling each slice between Beam's steps would copy all of it.
    return pa.table({"key": total["key"], "count": total["count_sum"]}).combine_chunks()


def count_words(lines: pa.Array) -> pa.Table:
    return _tally(pc.split_pattern(lines, " ").flatten())


def most_frequent(counts: pa.Table, min_count: int, limit: int) -> pa.Table:
    """At most `limit` rows, most frequent first. Of word counts, that is the vocabulary."""
    frequent = counts.filter(pc.greater_equal(counts["count"], min_count))
    return frequent.take(pc.sort_indices(frequent, [("count", "descending"), ("key", "ascending")])[:limit])


def count_pairs(lines: pa.Array, vocabulary: pa.Array) -> pa.Table:
    """Count the neighbours within a line that are both in the vocabulary. A key holds the two rows."""
    sentences = pc.split_pattern(lines, " ")
    rows = np.asarray(pc.index_in(sentences.flatten(), vocabulary).fill_null(-1)).astype(np.int64)
    line = np.asarray(pc.list_parent_indices(sentences))
    wanted = (line[:-1] == line[1:]) & (rows[:-1] >= 0) & (rows[1:] >= 0)
    return _tally(pa.array((rows[:-1] << 32 | rows[1:])[wanted]))


def split_pairs(pairs: pa.Table, parts: int) -> list[pa.Table]:
    """Even shares of the pair counts. A pair is always in the same one."""
    keys = np.asarray(pairs["key"])
    part = ((keys >> 32) + keys) % parts
    return [pairs.filter(part == number) for number in range(parts)]


def unpack_pairs(table: pa.Table) -> Pairs:
    keys, counts = np.asarray(table["key"]), np.array(table["count"])
    return Pairs((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32), counts)
