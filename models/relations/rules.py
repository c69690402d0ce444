"""Pairs that are no relation whatever a model says: denials, bare lists, and two names of one thing."""

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.relations import cues
from medlode.models.relations.scene import (
    END,
    FIRST,
    LIST_END,
    LIST_FIRST,
    SENTENCE_END,
    SENTENCE_FIRST,
    Scene,
)
from medlode.models.relations.words import CUE

DENIED, LISTED, SAME = 1, 2, 4
_NEAR = 7  # units on each side in which a denial or a predicate is sought


@inline
def _states_relation(cue: int) -> bool:
    return cues.BIND <= cue <= cues.HARM


@inline
def _denied_before(rows: Array, start: int, limit: int) -> bool:
    """As in "no association between A and B", "neither A nor" and "lack of interaction of A"."""
    plain = 0
    for unit in range(start - 1, max(limit, start - _NEAR) - 1, -1):
        cue = rows[unit, CUE]
        if cue == cues.NEGATION:
            return True
        if cue == cues.ABSENCE and unit + 2 < start:
            return rows[unit + 2, CUE] == cues.BIND or rows[unit + 2, CUE] == cues.ASSOCIATE
        plain += cue == cues.PLAIN
        ends_scope = cues.NAME <= cue <= cues.STOP or cue == cues.CONTRAST or cue == cues.ONLY
        if ends_scope or cues.RAISE <= cue <= cues.TREAT or plain > 1:
            break
    return False


@inline
def _denied_between(rows: Array, closers: Array, start: int, end: int) -> bool:
    """As in "A does not bind B". A denial ends at a new clause, as in "A, but not C, binds B"."""
    denied = False
    unit = start
    while unit < end:
        cue = rows[unit, CUE]
        if 0 < closers[unit] < end:
            unit = closers[unit]
        elif cue == cues.NEGATION:
            denied = True
        elif cue == cues.CONTRAST or cue == cues.COMMA or cue == cues.STOP or cue == cues.ONLY:
            denied = False
        unit += 1
    return denied


@inline
def _denied_after(rows: Array, start: int, limit: int, listed: bool) -> bool:
    """As in "A and B do not interact" and "binding of A to B was not detected"."""
    for unit in range(start, min(limit - 1, start + 4)):
        cue = rows[unit, CUE]
        if cue == cues.NEGATION:
            following = rows[unit + 1, CUE]
            if following == cues.BE or following == cues.FILLER:
                following = rows[min(unit + 2, limit - 1), CUE]
            return (listed and following != cues.ONLY) or following == cues.OBSERVE
        if not (
            cue == cues.BE
            or cue == cues.FILLER
            or cue == cues.HEDGE
            or cue == cues.CLOSE
            or cue == cues.PLAIN
            or cue == cues.ASSOCIATE
        ):
            break
    return False


@kernel
def _judge(rows: Array, closers: Array, places: Array, pairs: Array, one_type: bool, out: Array) -> None:
    for pair in range(len(pairs)):
        one, other = places[min(pairs[pair, 0], pairs[pair, 1])], places[max(pairs[pair, 0], pairs[pair, 1])]
        if one[SENTENCE_FIRST] != other[SENTENCE_FIRST]:
            continue
        listed = one[LIST_FIRST] == other[LIST_FIRST]
        if (
            _denied_before(rows, one[LIST_FIRST], one[SENTENCE_FIRST])
            or _denied_between(rows, closers, one[LIST_END], other[LIST_FIRST])
            or _denied_after(rows, other[LIST_END], other[SENTENCE_END], listed)
        ):
            out[pair] |= DENIED
        if one_type and one[END] == other[FIRST]:
            out[pair] |= LISTED
        elif one[FIRST] == other[FIRST]:
            out[pair] |= SAME
        elif listed:
            link = rows[one[END], CUE] if one[END] + 1 == other[FIRST] else cues.AND
            if link == cues.OPEN and one_type:
                out[pair] |= SAME
            stated = link == cues.JOINT or link == cues.OPEN
            for unit in range(max(one[SENTENCE_FIRST], one[LIST_FIRST] - _NEAR), one[LIST_FIRST]):
                stated |= _states_relation(rows[unit, CUE])
            for unit in range(one[LIST_END], min(one[SENTENCE_END], one[LIST_END] + _NEAR)):
                stated |= _states_relation(rows[unit, CUE])
            out[pair] |= 0 if stated else LISTED


def objections(scene: Scene, pairs: Array) -> Array:
    """For each pair, the sum of `DENIED`, `LISTED` and `SAME` as they apply."""
    found = np.zeros(len(pairs), np.uint8)
    if scene.named and len(pairs):
        one_type = bool(scene.mentions.role[0] == 3)
        _judge(scene.rows, scene.closers, scene.places, np.ascontiguousarray(pairs), one_type, found)
        entities = scene.mentions.entity[pairs]
        found[entities[:, 0] == entities[:, 1]] |= SAME
    return found
