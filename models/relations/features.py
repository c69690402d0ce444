"""Hashed features of a pair of mentions. Training and tagging both get them here.

A view reads the units around and between the two mentions in one column, and leaves some of them out. Its
features are the n-grams of what remains, each marked with where it lies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel, mix
from medlode.models.relations import words
from medlode.models.relations.candidates import OBJECT, REACH, SUBJECT
from medlode.models.relations.scene import (
    END,
    FIRST,
    LIST_END,
    LIST_FIRST,
    SENTENCE_END,
    SENTENCE_FIRST,
    Scene,
)
from medlode.models.relations.words import FLAGS, IS_FILLER, IS_MODIFIER, IS_NAME, IS_NOT_VERB, IS_PLAIN


class View(NamedTuple):
    column: int
    dropped: int  # flags of the units to leave out
    pruned: int  # 1 to step over asides in brackets, and over the rest of each mention's list
    order: int  # the longest n-gram
    window: int  # how many units to read on each side
    patterns: int = 0  # 1 for features of all that lies between, with and without its neighbours
    banded: int = 0  # 1 for separate features by how far apart the mentions are


GIST = (View(words.FORM, IS_FILLER | IS_PLAIN, 1, 3, 3, 1),)
WORDS = (
    View(words.WORD, 0, 0, 2, 3, 1),
    View(words.STEM, IS_FILLER, 1, 3, 3, 1),
    View(words.STEM, IS_FILLER, 1, 1, 4, banded=1),
    View(words.FORM, IS_FILLER | IS_PLAIN | IS_NAME, 1, 2, 4, 1, banded=1),
    View(words.CLUSTER, IS_FILLER, 1, 1, 3),
)
SEGMENTS = (
    View(words.HEAD, IS_MODIFIER, 1, 3, 3, 1),
    View(words.STEM, IS_MODIFIER | IS_NOT_VERB, 0, 2, 1),
    View(words.TAG, IS_FILLER, 1, 3, 2),
)

LONGEST_WINDOW = 20
LONGEST_READING = REACH + 2 * LONGEST_WINDOW + 2
_LONGEST_SEARCH = 40  # units to pass, at most, in filling a window
_LONGEST_PATTERN = 8
_EDGE, _EARLIER, _LATER = -10, -11, -12
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@inline
def read(
    rows: Array, closers: Array, places: Array, earlier: int, later: int, view: Array, units: Array
) -> tuple[int, int, int]:
    """List the units that a view keeps, with -1 for each mention and for an end of the sentence.

    Return where in `units` the two mentions stand, and its length.
    """
    dropped, pruned, window = view[1], view[2], view[4]
    apart = places[earlier, LIST_FIRST] != places[later, LIST_FIRST]
    left = LONGEST_WINDOW
    unit = places[earlier, LIST_FIRST if pruned else FIRST] - 1
    limit = max(places[earlier, SENTENCE_FIRST], unit - _LONGEST_SEARCH)
    while left > LONGEST_WINDOW - window:
        if unit < limit or not rows[unit, FLAGS] & dropped:
            left -= 1
            units[left] = unit if unit >= limit else -1
            if unit < limit:
                break
        unit -= 1
    count = LONGEST_WINDOW - left
    for at in range(count):
        units[at] = units[left + at]
    units[count], one = -1, count
    count += 1
    unit = places[earlier, LIST_END if pruned and apart else END]
    limit = places[later, LIST_FIRST if pruned and apart else FIRST]
    while unit < limit:
        if pruned and 0 < closers[unit] < limit:
            unit = closers[unit]
        elif not rows[unit, FLAGS] & dropped:
            units[count] = unit
            count += 1
        unit += 1
    units[count], other = -1, count
    count += 1
    unit = places[later, LIST_END if pruned else END]
    limit = min(places[later, SENTENCE_END], unit + _LONGEST_SEARCH)
    while count <= other + window:
        if unit >= limit or not rows[unit, FLAGS] & dropped:
            units[count] = unit if unit < limit else -1
            count += 1
            if unit >= limit:
                break
        unit += 1
    return one, other, count


@kernel
def _hash_views(
    rows: Array, closers: Array, places: Array, pairs: Array, views: Array, out: Array, ends: Array
) -> None:
    units = np.empty(LONGEST_READING, np.int32)
    values = np.empty(LONGEST_READING, np.uint32)
    count = 0
    for pair in range(len(pairs)):
        earlier, later = min(pairs[pair, 0], pairs[pair, 1]), max(pairs[pair, 0], pairs[pair, 1])
        backward = pairs[pair, 0] > pairs[pair, 1]
        listed = places[earlier, LIST_FIRST] == places[later, LIST_FIRST]
        for number in range(len(views)):
            view = views[number]
            column, order = view[0], view[3]
            one, other, length = read(rows, closers, places, earlier, later, view, units)
            for at in range(length):
                values[at] = rows[units[at], column] if units[at] >= 0 else _EDGE
            values[one], values[other] = _EARLIER - 2 * backward, _LATER - 2 * backward
            gap = other - one
            band = view[6] * (1 if listed else 2 + (gap > 2) + (gap > 4) + (gap > 8))
            seed = mix(column + 16 * view[1], view[2] + 2 * view[4] + 64 * band)
            for start in range(length):
                key = seed * np.uint64(1 + 2 * ((start > one) + (start > other)))
                for at in range(start, min(start + order, length)):
                    key = (key ^ np.uint64(values[np.uint64(at)])) * _SPREAD  # cheaper than `mix`
                    out[np.uint64(count)] = key >> np.uint64(32)
                    count += 1
            if view[5]:
                key = seed + np.uint64(3 + backward)
                for at in range(one + 1, other if other - one <= _LONGEST_PATTERN else 0):
                    key = mix(key, values[at])
                key = mix(key, min(other - one, 4 * _LONGEST_PATTERN) // 2)
                before, after = mix(key, values[one - 1]), mix(key + np.uint64(1), values[other + 1])
                out[count], out[count + 1], out[count + 2] = key, before, after
                out[count + 3] = mix(before, values[max(one - 2, 0)])
                out[count + 4] = mix(after, values[min(other + 2, length - 1)])
                out[count + 5] = mix(mix(seed, values[one + 1]), values[other - 1] + backward)
                count += 6
        ends[pair + 1] = count


def hash_views(scene: Scene, pairs: Array, views: Sequence[View]) -> tuple[Array, Array]:
    """The `uint32` features of all pairs, and the `len(pairs) + 1` offsets into them."""
    units = np.abs(np.diff(scene.places[pairs, FIRST])).sum()
    room = sum(view.order * (units + len(pairs) * (2 * view.window + 8)) for view in views)
    features, ends = np.empty(room, np.uint32), np.zeros(len(pairs) + 1, np.int64)
    table = np.array(views, np.int32).reshape(-1, len(View._fields))
    _hash_views(scene.rows, scene.closers, scene.places, np.ascontiguousarray(pairs), table, features, ends)
    return features[: ends[-1]], ends


def fixed_features(columns: Sequence[Array]) -> tuple[Array, Array]:
    """One feature per row from each column of integers."""
    hashes = np.empty((len(columns[0]), len(columns)), np.uint32)
    for number, column in enumerate(columns):
        hashes[:, number] = (column.astype(np.uint64) + np.uint64((number + 1) << 40)) * _SPREAD >> np.uint64(
            42
        )
    return hashes.ravel(), np.arange(len(hashes) + 1) * len(columns)


def name_columns(scene: Scene, pairs: Array, roles: int) -> list[Array]:
    """The last word of each mention in these roles, alone and with the cues on each side of it."""
    columns = []
    for side, role in enumerate((SUBJECT, OBJECT)):
        if roles & role:
            name, places = scene.last_words(pairs[:, side]), scene.places[pairs[:, side]]
            following = np.minimum(places[:, END], places[:, SENTENCE_END] - 1)
            preceding = np.maximum(places[:, FIRST] - 1, places[:, SENTENCE_FIRST])
            word = name[:, words.WORD].astype(np.int64)
            columns += [word, name[:, words.CLUSTER], 2 * word + (pairs[:, 0] < pairs[:, 1])]
            columns += [word * 64 + scene.rows[unit, words.CUE] for unit in (preceding, following)]
    return columns
