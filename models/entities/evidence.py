"""What a whole document says about each candidate mention: the input of the second pass.

The CRFs see one sentence. Here a candidate is set beside its repeats, its long or short form, the other
types' candidates and the dictionary. Every item is relative to the candidate's own type, so one network can
learn from all types.
"""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.entities.families import CASE_BITS
from medlode.models.entities.featurizer import Clues
from medlode.models.entities.sites import FLOOR, Sites
from medlode.models.tokens import Tokens

WIDTH = 36
_WORTH_A_LOOK = 0.03


class Evidence(NamedTuple):
    site: Array  # per candidate, ascending
    type: Array
    items: Array  # float32 [candidate, WIDTH]; the second item is the CRF's own probability


class _Tallies(NamedTuple):
    """Sums over one document. All but `size` have a column per type."""

    size: Array  # per group: its sites
    total: Array  # per group: their summed and their highest chance
    top: Array
    cover: Array  # per token of the document: the chance that a span holds it
    ending: Array  # per token of the document: the chance that a span ends with it
    whole: Array  # per group of short forms: the chance that its long form is exactly a span
    short: Array  # per token that ends a long form: the mean chance of its short form
    density: Array  # [0, type]: the expected mentions


@inline
def _tally(sites: Sites, clues: Clues, low: int, high: int, origin: int, sums: _Tallies) -> None:
    """Add up the sites `low:high` of a document whose first token is `origin`."""
    for site in range(low, high):
        group = sites.group[site] - low
        sums.size[group] += 1
        for kind in range(sites.chance.shape[1]):
            chance = sites.chance[site, kind]
            if chance:
                sums.total[group, kind] += chance
                sums.top[group, kind] = max(sums.top[group, kind], chance)
                sums.ending[sites.end[site] - 1 - origin, kind] += chance
                sums.density[0, kind] += chance
                for token in range(sites.first[site], sites.end[site]):
                    sums.cover[token - origin, kind] += chance
    for site in range(low, high):
        use = sites.use[site]
        if use >= 0 and sites.group[site] == site:
            first, end = clues.abbreviations.long_first[use], clues.abbreviations.long_end[use]
            long = find_range(sites.first, sites.end, low, high, first, end)
            for kind in range(sites.chance.shape[1]):
                sums.whole[site - low, kind] = sites.chance[long, kind] if long >= 0 else 0
                sums.short[end - 1 - origin, kind] = sums.total[site - low, kind] / sums.size[site - low]


@inline
def find_range(firsts: Array, ends: Array, low: int, high: int, first: int, end: int) -> int:
    """The position of a range among the ordered ranges `low:high`, else -1."""
    stop = high
    while low < high:
        middle = (low + high) // 2
        before = firsts[middle] < first or (firsts[middle] == first and ends[middle] < end)
        low, high = (middle + 1, high) if before else (low, middle)
    return low if low < stop and firsts[low] == first and ends[low] == end else -1


@inline
def _best_other(values: Array, row: int, kind: int) -> float:
    best = np.float32(0)
    for other in range(values.shape[1]):
        if other != kind:
            best = max(best, values[row, other])
    return best  # type: ignore[return-value]


@inline
def _neighbour(text: Array, at: int) -> float:
    """1 if a letter or digit touches the span here, -1 if a hyphen does."""
    byte = text[at] if 0 <= at < len(text) else 0
    touches = ord("a") <= (byte | 32) <= ord("z") or ord("0") <= byte <= ord("9") or byte == 0xCE
    return 1.0 if touches else -1.0 if byte == ord("-") else 0.0


@inline
def _describe_text(text: Array, start: int, end: int, item: Array) -> bool:
    """Fill eight items. Returns whether the brackets balance, without which a span is no mention."""
    depth = capitals = digits = spaces = 0
    for at in range(start, end):
        byte = text[at]
        depth += (byte == ord("(")) + (byte == ord("[")) + (byte == ord("{"))
        depth -= (byte == ord(")")) + (byte == ord("]")) + (byte == ord("}"))
        if depth < 0:
            return False
        capitals += ord("A") <= byte <= ord("Z")
        digits += ord("0") <= byte <= ord("9")
        spaces += byte == ord(" ")
    left, right = _neighbour(text, start - 1), _neighbour(text, end)
    item[0], item[1], item[2], item[3] = left > 0, right > 0, left < 0, right < 0
    item[4], item[5] = capitals / (end - start), digits / (end - start)
    item[6], item[7] = min(spaces, 4) / 2, 2 / (1 + end - start)
    return depth == 0


@kernel
def _gather(
    text: Array,
    start: Array,
    end: Array,
    documents: Array,
    sites: Sites,
    clues: Clues,
    masks: Array,
    out: Evidence,
) -> int:
    types = sites.chance.shape[1]
    firsts, ends, classes = clues.matches
    count = high = match_high = 0
    for document in range(len(documents) - 1):
        origin, limit = documents[document], documents[document + 1]
        low, match_low = high, match_high
        while high < len(sites.first) and sites.first[high] < limit:
            high += 1
        while match_high < len(firsts) and firsts[match_high] < limit:
            match_high += 1
        by_group = np.zeros((3, high - low, types), np.float32)
        by_token = np.zeros((3, limit - origin, types), np.float32)
        size, density = np.zeros(high - low, np.float32), np.zeros((1, types), np.float32)
        sums = _Tallies(
            size, by_group[0], by_group[1], by_token[0], by_token[1], by_group[2], by_token[2], density
        )
        _tally(sites, clues, low, high, origin, sums)

        for site in range(low, high):
            first, last, use = sites.first[site] - origin, sites.end[site] - 1 - origin, sites.use[site]
            group = sites.group[site] - low
            others = size[group] - 1
            spelled = use >= 0 and clues.abbreviations.spelled[use] != 0
            tail = clues.abbreviations.long_end[use] - 1 - origin if use >= 0 else 0
            for kind in range(types):
                chance = sites.chance[site, kind]
                long = sums.ending[tail, kind] if use >= 0 else np.float32(0)
                if max(sums.top[group, kind], long) < _WORTH_A_LOOK:
                    continue
                item = out.items[min(count, len(out.site) - 1)]
                if not _describe_text(text, start[origin + first], end[origin + last], item[28:]):
                    continue
                bounded = min(max(chance, FLOOR / 2), 0.9995)
                item[0], item[1] = np.log(bounded / (1 - bounded)) / 3, chance
                item[2] = (sums.total[group, kind] - chance) / others if others else chance
                item[3], item[4] = sums.top[group, kind], others / (others + 2)
                item[5], item[6] = spelled, use >= 0 and not spelled
                item[7], item[8] = long * spelled, long * (not spelled)
                item[9] = sums.whole[group, kind] * spelled
                item[10] = _best_other(sums.ending, tail, kind) if use >= 0 else 0
                item[11] = sums.short[last, kind]
                item[12] = _best_other(sums.short, last, kind)
                item[13] = _best_other(sites.chance, site, kind)
                item[14] = _best_other(sums.total, group, kind) / size[group]
                item[15], item[16] = sums.cover[first, kind] - chance, sums.cover[last, kind] - chance
                item[17], item[18] = _best_other(sums.cover, first, kind), _best_other(sums.cover, last, kind)
                match = find_range(firsts, ends, match_low, match_high, origin + first, origin + last + 1)
                named = classes[match] if match >= 0 else 0
                item[19] = named & masks[kind] & ~CASE_BITS != 0
                item[20] = item[19] * (named & masks[kind] & CASE_BITS != 0)
                item[21] = named & ~masks[kind] & ~CASE_BITS != 0
                item[22] = np.sqrt(density[0, kind] / (limit - origin)) * 3
                item[23] = np.sqrt(_best_other(density, 0, kind) / (limit - origin)) * 3
                item[24], item[25] = first == last, chance == 0
                item[26] = sums.cover[first - 1, kind] if first else 0
                item[27] = sums.cover[last + 1, kind] if origin + last + 1 < limit else 0
                if count < len(out.site):
                    out.site[count], out.type[count] = site, kind
                count += 1
    return count


def gather_evidence(tokens: Tokens, sites: Sites, clues: Clues, masks: Array) -> Evidence:
    """`masks` holds the name classes that speak for each type."""
    count = 2 * len(sites.first) + 1
    while True:
        out = Evidence(
            np.empty(count, np.int32), np.empty(count, np.int32), np.empty((count, WIDTH), np.float32)
        )
        count = _gather(
            tokens.text, tokens.start, tokens.end, tokens.document_tokens, sites, clues, masks, out
        )
        if count <= len(out.site):
            return Evidence(*(array[:count] for array in out))
