"""Spans that name several concepts: `ERK1/2`, `breast and ovarian cancer`, `nausea and vomiting`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.lexicon.keys import FLAGS, LENGTH, NUMBER
from medlode.models.lexicon.phrases import Phrases
from medlode.models.ranges import ranges

_CONJUNCTIONS = ["and", "or", "/", ",", "&"]
_MOST_PARTS = 8
# How many words a part may borrow from the start of the first part, and from the end of the last.
_BORROWINGS = np.array(sorted(np.ndindex(5, 4), key=lambda pair: (-sum(pair), pair)), np.int32)


class Readings(NamedTuple):
    """The ways to complete each part of a coordination. A part's longest readings come first."""

    phrases: Phrases
    part: Array  # per reading
    owner: Array  # per part: the phrase that it is a part of


def readings(phrases: Phrases, needs_word: bool) -> Readings:
    """With `needs_word`, only `and` and `or` make a coordination, since commas and slashes fill formulas."""
    own = phrases.compact()
    kind = pc.index_in(own.spellings, pa.array(_CONJUNCTIONS)).fill_null(-1).to_numpy()[own.word]
    owner = own.owners()
    if needs_word:
        is_number = np.append(own.table[own.word, FLAGS] & np.uint64(NUMBER) != 0, False)
        kind[(kind == _CONJUNCTIONS.index(",")) & is_number[1:] & np.roll(is_number, 1)[:-1]] = -1
        kind[np.bincount(owner[(kind == 0) | (kind == 1)], minlength=len(own.first))[owner] == 0] = -1
    # Keep the words proper, and number the runs of them between conjunctions.
    kept = np.flatnonzero((kind < 0) & (own.table[own.word, LENGTH] > 0))
    word, run = own.word[kept], (np.cumsum(kind >= 0) + owner)[kept]
    first = np.flatnonzero(np.diff(run, prepend=-1))
    end, owner = np.append(first[1:], len(kept))[: len(first)], owner[kept[first]]
    parts = np.bincount(owner, minlength=len(own.first))[owner]
    first, end, owner = (column[(parts > 1) & (parts <= _MOST_PARTS)] for column in (first, end, owner))

    opening, closing = np.searchsorted(owner, owner), np.searchsorted(owner, owner, "right") - 1
    here = np.arange(len(owner))
    before = np.where(opening < here, (end - first)[opening] - 1, 0)
    after = np.where(closing > here, (end - first)[closing] - 1, 0)
    part, way = np.nonzero((_BORROWINGS[:, 0] <= before[:, None]) & (_BORROWINGS[:, 1] <= after[:, None]))
    start, stop = first[opening[part]], end[closing[part]]
    firsts = np.stack([start, first[part], stop - _BORROWINGS[way, 1]], axis=1)
    ends = np.stack([start + _BORROWINGS[way, 0], end[part], stop], axis=1)
    places, bounds = ranges(firsts.ravel(), ends.ravel())
    bounds = bounds[::3].copy()
    return Readings(own._replace(word=word[places], first=bounds[:-1], end=bounds[1:]), part, owner)


def first_known(found: Readings, is_known: Array, needs_all: bool) -> Array:
    """The first known reading of each part; with `needs_all`, only in phrases whose every part has one."""
    known = np.flatnonzero(is_known)
    known = known[np.diff(found.part[known], prepend=-1) != 0]
    if needs_all:
        lacking = np.delete(found.owner, found.part[known])
        known = known[~np.isin(found.owner[found.part[known]], lacking)]
    return known
