"""Features that depend on a token's neighbours or its document, as ids from one pass over the batch."""

from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel, mix
from medlode.models.crf.features import TokenFeatures, feature
from medlode.models.entities.abbreviations import Abbreviations
from medlode.models.entities.families import CASE_BITS, FAMILY_MASKS
from medlode.models.lexicon.matching import Matches

GROUPS = ("spacing", "bigrams", "compounds", "dictionary", "abbreviations", "pos")
_SPACING, _BIGRAMS, _COMPOUNDS, _DICTIONARY, _ABBREVIATIONS, _POS = range(len(GROUPS))
_LONGEST_COMPOUND = 12


class Context(NamedTuple):
    """What the features are made from."""

    start: Array  # as in `Tokens`
    end: Array
    word: Array
    sentences: Array
    lowered: Array  # per word: hashes of its lower case, its last letters, and its brief shape
    ending: Array
    shape: Array
    matches: Matches
    abbreviations: Abbreviations
    tags: Array  # per token: its part of speech


@inline
def _position(token: int, first: int, end: int) -> int:
    return (token == first) + 2 * (token == end - 1)


@inline
def _cover(context: Context, match: int, first: int, end: int, cover: Array) -> int:
    """Mark in `cover` [token, family] the leftmost longest matches of a sentence. Returns the next match."""
    firsts, ends, classes = context.matches
    cover[: end - first] = 0
    while match < len(firsts) and firsts[match] < end:
        after = match + 1
        while after < len(firsts) and firsts[after] == firsts[match]:
            after += 1
        start = firsts[match]
        for longest in range(after - 1, match - 1, -1):
            for family in range(len(FAMILY_MASKS)):
                found = np.int64(classes[longest]) & FAMILY_MASKS[family]
                if found & ~CASE_BITS and cover[start - first, family] == 0:
                    for token in range(start, ends[longest]):
                        cover[token - first, family] = 4 * found + _position(token, start, ends[longest])
        match = after
    return match


@inline
def _long_form_classes(context: Context, first: int, end: int) -> int:
    """The classes of the longest name that ends a long form, negated unless it is the whole of it."""
    firsts, ends, classes = context.matches
    low, high = 0, len(firsts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if firsts[middle] < first else (low, middle)
    while low < len(firsts) and firsts[low] < end:
        if ends[low] == end:
            return (classes[low] & ~CASE_BITS) * (1 if firsts[low] == first else -1)
        low += 1
    return 0


@inline
def _put(ids: Array, count: int, kind: int, value: Any, reach: int) -> int:
    if count < len(ids):
        ids[count] = feature(kind, value, reach)
    return count + 1


@kernel
def _features(context: Context, on: Array, far: int, cover: Array, bounds: Array, ids: Array) -> int:
    start, end, word = context.start, context.end, context.word
    short_first, short_end, long_first, long_end, spelled = context.abbreviations
    count = match = use = 0
    near = min(far, 1)
    for sentence in range(len(context.sentences) - 1):
        first, last = context.sentences[sentence], context.sentences[sentence + 1] - 1
        match = _cover(context, match, first, last + 1, cover)
        compound_first = compound_end = first
        letters = shapes = before = np.uint64(0)
        for token in range(first, last + 1):
            here = np.uint64(word[token])
            if token == compound_end:  # the tokens up to the next space
                compound_first, compound_end = token, token + 1
                while compound_end <= last and start[compound_end] == end[compound_end - 1]:
                    compound_end += 1
                letters = shapes = np.uint64(0)
                for part in range(token, min(compound_end, token + _LONGEST_COMPOUND)):
                    letters = mix(letters, context.lowered[word[part]])
                    shapes = mix(shapes, context.shape[word[part]])
            place = _position(token, compound_first, compound_end)
            if on[_SPACING] and (place != 3 or token == first):
                count = _put(ids, count, 10, mix(context.shape[here], place + 4 * (token == first)), near)
            if on[_BIGRAMS]:
                count = _put(ids, count, 11, mix(before, context.lowered[here]), near)
                before = context.lowered[here]
            if on[_COMPOUNDS] and compound_end - compound_first > 1:
                count = _put(ids, count, 12, mix(letters, min(token - compound_first, 3)), 0)
                count = _put(ids, count, 13, mix(shapes, min(token - compound_first, _LONGEST_COMPOUND)), 0)
            if on[_DICTIONARY]:
                for family in range(cover.shape[1]):
                    if cover[token - first, family]:
                        count = _put(ids, count, 14, cover[token - first, family], near)
            while use < len(short_end) and short_end[use] <= token:
                use += 1
            if on[_ABBREVIATIONS] and use < len(short_end) and short_first[use] <= token:
                head, sure = word[long_end[use] - 1], np.int64(spelled[use])
                classes = _long_form_classes(context, long_first[use], long_end[use])
                count = _put(
                    ids, count, 15, 4 * sure + _position(token, short_first[use], short_end[use]), near
                )
                count = _put(ids, count, 16, context.lowered[head], 0)
                count = _put(ids, count, 17, mix(context.ending[head], sure), 0)
                for family in range(len(FAMILY_MASKS)):
                    found = abs(classes) & FAMILY_MASKS[family]
                    if found:
                        count = _put(ids, count, 18, 2 * found + (classes > 0), 0)
            if on[_POS]:
                count = _put(ids, count, 19, context.tags[token], far)
            bounds[token + 1] = count
    return count


def context_features(context: Context, groups: tuple[str, ...], window: int) -> TokenFeatures:
    on = np.array([group in groups for group in GROUPS])
    cover = np.empty((np.diff(context.sentences).max(initial=0), len(FAMILY_MASKS)), np.int64)
    bounds = np.zeros(len(context.word) + 1, np.int32)
    count = 5 * len(context.word)
    while True:
        ids = np.empty(count, np.uint64)
        count = _features(context, on, window, cover, bounds, ids)
        if count <= len(ids):
            return TokenFeatures(bounds, ids[:count])
