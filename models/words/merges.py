"""Brown's greedy merges (Brown et al. 1992): join the two classes whose union loses least information."""

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.words.information import nlogn, nlogn_table


@inline
def _pooled(table: Array, first: int, second: int) -> float:
    """What the sum of `n log n` gains when two counts become one."""
    return nlogn(table, first + second) - nlogn(table, first) - nlogn(table, second)


@inline
def _gain(joint: Array, totals: Array, size: int, a: int, b: int, table: Array) -> float:
    """The change in the objective, never positive, if classes a and b merge."""
    aa, ab, ba, bb = joint[0, a, a], joint[0, a, b], joint[0, b, a], joint[0, b, b]
    gain = _pooled(table, aa, ab) + _pooled(table, ba, bb) + _pooled(table, aa + ab, ba + bb)
    for side in range(2):
        gain -= _pooled(table, totals[side, a], totals[side, b])
        for other in range(size):
            if other != a and other != b:
                gain += _pooled(table, joint[side, a, other], joint[side, b, other])
    return gain


@inline
def _revise(gains: Array, joint: Array, size: int, kept: int, gone: int, table: Array) -> None:
    """Correct the gain of every other pair for the two of its neighbour classes that are about to merge."""
    for side in range(2):
        for a in range(size):
            kept_a, gone_a = joint[side, kept, a], joint[side, gone, a]
            if kept_a + gone_a:
                for b in range(a):
                    kept_b, gone_b = joint[side, kept, b], joint[side, gone, b]
                    gains[a, b] += _pooled(table, kept_a + gone_a, kept_b + gone_b)
                    gains[a, b] -= _pooled(table, kept_a, kept_b) + _pooled(table, gone_a, gone_b)


@inline
def _pour(joint: Array, totals: Array, size: int, source: int, target: int) -> None:
    """Move all counts of one class into another."""
    for side in range(2):
        for other in range(size):
            joint[side, target, other] += joint[side, source, other]
            joint[side, source, other] = 0
        for other in range(size):
            joint[side, other, target] += joint[side, other, source]
            joint[side, other, source] = 0
        totals[side, target] += totals[side, source]
        totals[side, source] = 0


@kernel
def _merge(joint: Array, totals: Array, names: Array, table: Array, merges: Array) -> None:
    """Live classes fill the first `size` rows, and `gains[a, b]` is kept for b < a."""
    size = len(names)
    gains = np.zeros((size, size))
    for a in range(size):
        for b in range(a):
            gains[a, b] = _gain(joint, totals, size, a, b, table)
    for step in range(len(merges)):
        gone, kept = 1, 0
        for a in range(size):
            for b in range(a):
                if gains[a, b] > gains[gone, kept]:
                    gone, kept = a, b
        merges[step, 0], merges[step, 1] = names[kept], names[gone]
        _revise(gains, joint, size, kept, gone, table)
        _pour(joint, totals, size, gone, kept)
        size -= 1
        if gone != size:  # the last class takes the free row
            _pour(joint, totals, size + 1, size, gone)
            names[gone] = names[size]
            for other in range(size):
                gains[max(gone, other), min(gone, other)] = gains[size, other]
        for other in range(size):
            if other != kept:
                gains[max(kept, other), min(kept, other)] = _gain(joint, totals, size, kept, other, table)


def greedy_merges(counts: Array, remaining: int) -> Array:
    """Merge the classes of `class_pairs` until `remaining` are left. Each row is (kept, absorbed)."""
    merges = np.empty((len(counts) - remaining, 2), np.int64)
    joint = np.ascontiguousarray(np.stack([counts, counts.T]))
    _merge(joint, joint.sum(2), np.arange(len(counts)), nlogn_table(), merges)
    return merges
