"""Hierarchical Brown clusters.

Brown's algorithm pays the square of the number of clusters for every word. Here the exchange algorithm,
which pays only for the neighbours that a word has, finds the classes, and the merges build just the tree.
"""

from collections.abc import Callable

import numpy as np

from medlode.kernels import Array
from medlode.models.words.counts import Pairs
from medlode.models.words.exchange import neighbours_of, sweep
from medlode.models.words.information import class_pairs
from medlode.models.words.merges import greedy_merges

# Exchange cannot free a class that two alike words hold apart. So it starts with spare ones, and
# merges choose which to give up.
_SPARE_CLASSES = 300
_ROUGH_SWEEPS = 4
_FINAL_SWEEPS = 8
_SETTLED_BITS = 1e-4
STEPS = _ROUGH_SWEEPS + _FINAL_SWEEPS + 2


def brown_classes(pairs: Pairs, words: int, size: int, on_step: Callable[[], None]) -> Array:
    """A class below `size` for each of the `words`, which are numbered from the most frequent."""
    neighbours = neighbours_of(pairs, words)

    def settle(classes: Array, size: int, sweeps: int) -> None:
        gained = np.inf
        for _ in range(sweeps):
            if gained > _SETTLED_BITS:
                gained = sweep(pairs, neighbours, classes, size)
            on_step()

    rough = min(size + _SPARE_CLASSES, words)
    classes = np.minimum(np.arange(words, dtype=np.int32), rough)
    settle(classes, rough, _ROUGH_SWEEPS)
    survivor = np.arange(rough)
    for kept, absorbed in greedy_merges(class_pairs(pairs, classes, rough), size)[::-1]:
        survivor[absorbed] = survivor[kept]
    classes = np.unique(survivor, return_inverse=True)[1].astype(np.int32)[classes]
    on_step()
    settle(classes, size, _FINAL_SWEEPS)
    return classes


def class_paths(pairs: Pairs, classes: Array) -> list[str]:
    """Each class's way down the tree of merges, as a bit string."""
    size = int(classes.max()) + 1
    paths = [""] * size
    for kept, absorbed in greedy_merges(class_pairs(pairs, classes, size), 1)[::-1]:
        paths[kept], paths[absorbed] = paths[kept] + "0", paths[kept] + "1"
    return paths
