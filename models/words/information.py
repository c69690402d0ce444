"""The mutual information of neighbouring classes, which both steps of Brown clustering maximise.

With `f(n) = n log n`, and up to constants, it is the sum of `f` over the counts of class pairs, less the
sum of `f` over their row totals and their column totals.
"""

from functools import cache

import numpy as np

from medlode.kernels import Array, inline
from medlode.models.words.counts import Pairs

_TABULATED = 1 << 16


@cache
def nlogn_table() -> Array:
    counts = np.arange(_TABULATED)
    return counts * np.log(np.maximum(counts, 1))


@inline
def nlogn(table: Array, count: int) -> float:
    return table[np.uint64(count)] if count < _TABULATED else count * np.log(count)


def class_pairs(pairs: Pairs, classes: Array, size: int) -> Array:
    """How often each of `size` classes (a row) comes just before each other (a column)."""
    cells = classes[pairs.left].astype(np.int64) * size + classes[pairs.right]
    return np.bincount(cells, pairs.counts, size * size).astype(np.int64).reshape(size, size)


def mutual_information(pairs: Pairs, classes: Array) -> float:
    """The bits that a word's class tells about the next word's class."""
    joint = class_pairs(pairs, classes, int(classes.max()) + 1) / max(pairs.counts.sum(), 1)
    seen = joint > 0
    return float(joint[seen] @ np.log2(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen]))
