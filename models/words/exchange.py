"""The exchange algorithm (Kneser and Ney 1993): each word in turn moves to the class that suits it best."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.words.counts import Pairs
from medlode.models.words.information import class_pairs, nlogn, nlogn_table

_MIN_GAIN = 1e-6  # below this, a gain is rounding error


class Neighbours(NamedTuple):
    """The words `words[offsets[side, w]:offsets[side, w + 1]]` come before (side 0) or after (1) word w."""

    offsets: Array
    words: Array
    counts: Array


def neighbours_of(pairs: Pairs, size: int) -> Neighbours:
    offsets = np.zeros((2, size + 1), np.int64)
    words = np.empty((2, len(pairs.counts)), np.int32)
    counts = np.empty(words.shape, np.int64)
    for side, (word, other) in enumerate([(pairs.right, pairs.left), (pairs.left, pairs.right)]):
        order = np.argsort(word)
        np.cumsum(np.bincount(word, minlength=size), out=offsets[side, 1:])
        words[side], counts[side] = other[order], pairs.counts[order]
    return Neighbours(offsets + np.array([[0], [len(pairs.counts)]]), words.ravel(), counts.ravel())


@inline
def _place(joint: Array, totals: Array, context: Array, repeats: int, target: int, sign: int) -> None:
    """Add a word's counts to a class, or with a `sign` of -1 take them out."""
    for side in range(2):
        for other in range(context.shape[1]):
            count = sign * context[side, other]
            if count:
                joint[side, other, target] += count
                joint[1 - side, target, other] += count
                totals[side, target] += count
        joint[side, target, target] += sign * repeats
        totals[side, target] += sign * repeats


@inline
def _score(joint: Array, totals: Array, context: Array, repeats: int, table: Array, gains: Array) -> None:
    """What the objective gains if a word, now in no class, joins each class."""
    for target in range(len(gains)):
        # The class's pair with itself takes the counts of both sides, which the next loop adds apart.
        own, before, after = joint[0, target, target], context[0, target], context[1, target]
        gains[target] = nlogn(table, own + before + after + repeats) + nlogn(table, own)
        gains[target] -= nlogn(table, own + before) + nlogn(table, own + after)
    for side in range(2):
        total = repeats
        for other in range(context.shape[1]):
            count = context[side, other]
            if count:
                total += count
                for target in range(len(gains)):
                    known = joint[side, other, target]
                    gains[target] += nlogn(table, known + count) - nlogn(table, known)
        for target in range(len(gains)):
            gains[target] -= nlogn(table, totals[side, target] + total) - nlogn(table, totals[side, target])


@kernel
def _sweep(
    neighbours: Neighbours, classes: Array, sizes: Array, joint: Array, totals: Array, table: Array
) -> float:
    """`joint[0, a, b]` and `joint[1, b, a]` both count class a before class b, so that loops follow rows."""
    offsets, words, counts = neighbours
    waiting = len(sizes) - 1
    context, gains = np.empty(totals.shape, np.int64), np.empty(waiting)
    gained = 0.0
    for word in range(len(classes)):
        old = classes[word]
        if old != waiting and sizes[old] == 1:
            continue
        repeats = 0
        for side in range(2):
            for other in range(len(sizes)):
                context[side, other] = 0
            for at in range(offsets[side, word], offsets[side, word + 1]):
                if words[at] == word:
                    repeats = counts[at]
                else:
                    context[side, classes[words[at]]] += counts[at]
        _place(joint, totals, context, repeats, old, -1)
        _score(joint, totals, context, repeats, table, gains)
        best = 0 if old == waiting else old
        for target in range(waiting):
            if gains[target] > gains[best] + _MIN_GAIN:
                best = target
        gained += np.inf if old == waiting else gains[best] - gains[old]
        _place(joint, totals, context, repeats, best, 1)
        sizes[old] -= 1
        sizes[best] += 1
        classes[word] = best
    return gained


def sweep(pairs: Pairs, neighbours: Neighbours, classes: Array, size: int) -> float:
    """Move every word once, in place and leaving no class empty, and return the bits gained.

    Words in the class numbered `size` are waiting for their first class, and all get one.
    """
    counts = class_pairs(pairs, classes, size + 1)
    joint, totals = np.stack([counts, counts.T]), np.stack([counts.sum(0), counts.sum(1)])
    sizes = np.bincount(classes, minlength=size + 1)
    gained = _sweep(neighbours, classes, sizes, np.ascontiguousarray(joint), totals, nlogn_table())
    return gained / np.log(2) / max(counts.sum(), 1)
