"""Looking words up in a set of Brown clusters."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medlode.kernels import Array, empty_table, hash_strings, insert_keys, kernel, slot_of


@kernel
def _find(table: Array, values: Array, keys: Array, out: Array) -> None:
    for at in range(len(keys)):
        out[at] = values[slot_of(table, keys[at])]


class Clusters:
    def __init__(self, words: pa.Array, paths: pa.Array) -> None:
        self._entries = pa.table({"word": words, "path": paths})
        self._paths = pc.unique(paths)
        self._table = empty_table(len(words))
        self._cluster = np.zeros(len(self._table), np.int32)  # counted from 1, so an empty slot has none
        slots = insert_keys(self._table, hash_strings(words))
        self._cluster[slots] = np.asarray(pc.index_in(paths, self._paths)) + 1

    @classmethod
    def load(cls, file: Path) -> "Clusters":
        return cls(*(column.combine_chunks() for column in pq.ParquetFile(file).read().columns))

    def save(self, file: Path) -> None:
        entries = self._entries.sort_by([("path", "ascending"), ("word", "ascending")])
        pq.write_table(entries, file, compression="zstd", compression_level=19, use_dictionary=["path"])

    def prefixes(self, normalised: pa.Array, lengths: Sequence[int]) -> list[Array]:
        """For each length, a hash of that many bits of each word's path, or 0 for a word in no cluster."""
        cluster = np.empty(len(normalised), np.int32)
        _find(self._table, self._cluster, hash_strings(normalised), cluster)
        by_cluster = (hash_strings(pc.utf8_slice_codeunits(self._paths, 0, length)) for length in lengths)
        return [np.append(np.uint64(0), hashes)[cluster] for hashes in by_cluster]
