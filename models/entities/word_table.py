"""The `words` part of a bundle: what unlabelled text and the vocabularies say about each word."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from medlode.kernels import Array, hash_strings, kernel
from medlode.models.bundle import load_arrays
from medlode.models.entities.repeats import stems
from medlode.models.words.clusters import Clusters

CLUSTERS_FILE = "clusters.parquet"
VECTOR_SCALE = 1 / 127


@kernel
def _sum_rows(table: Array, ids: Array, out: Array) -> None:
    for word in range(len(ids)):
        for at in range(ids.shape[1]):
            if ids[word, at]:
                row = (ids[word, at] >> np.uint64(16)) % np.uint64(len(table))
                for kind in range(table.shape[1]):
                    out[word, kind] += table[row, kind]


def _find(keys: Array, wanted: Array) -> Array:
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[rows] == wanted, rows, 0)


class WordTable:
    """Arrays with a row for each of the sorted `keys`. A row of zeros means that nothing is known."""

    def __init__(self, folder: Path) -> None:
        self.arrays = load_arrays(folder)
        self.clusters = Clusters.load(folder / CLUSTERS_FILE) if (folder / CLUSTERS_FILE).exists() else None

    def rows(self, normalised: pa.Array) -> Array:
        """The row of each word. The first row, whose key is 0, stands for all unknown words."""
        return _find(self.arrays["keys"], hash_strings(normalised))

    def acronym_senses(self, words: pa.Array) -> Array:
        """[word, family]: how often abstracts define it as a name of each family; 0 if they never do."""
        return self.arrays["acronym_senses"][_find(self.arrays["acronym_keys"], stems(words))]

    def vectors(self, rows: Array) -> Array:
        return self.arrays["vectors"][rows] * np.float32(VECTOR_SCALE)

    def spelling_odds(self, *pieces: Array) -> Array:
        """[word, type]: rounded log odds that a word with these pieces is from the names of each type."""
        table = self.arrays["spelling"]
        sums = np.tile(table[0].astype(np.int32), (len(pieces[0]), 1))
        for ids in pieces:
            _sum_rows(table[1:], ids, sums)
        return np.clip(sums // 16, -4, 4)
