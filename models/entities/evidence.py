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
from medlode.models.lexicon.matching import Matches
from medlode.models.tokens import Tokens

WIDTH = 40
CHANCE = 0  # the item that is the CRF's own probability
LONG_FORM_ENDS = 8  # of a short form: the chance that a span of its type ends its long form
LONG_FORM_NAMED = 29  # of a short form: whether its long form is a name of its type
OVERLAPS = 19  # two items: the chance that another span of its type holds its first token, and its last
TOUCHES = 32  # two items: whether a letter or digit touches it on the left, and on the right
_WORTH_A_LOOK = 0.03


class Evidence(NamedTuple):
    site: Array  # per candidate, ascending
    type: Array
    items: Array  # float32 [candidate, WIDTH]


class _Tallies(NamedTuple):
    """Sums over one document. All but `size` have a column per type."""

    size: Array  # per group: its sites
    total: Array  # per group: their summed and their highest chance
    top: Array
    own_short: Array  # per site that is a long form: the mean chance of its short form
    cover: Array  # per token of the document: the chance that a span holds it
    ending: Array  # per token of the document: the chance that a span ends with it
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
        use, long = sites.use[site], sites.long_form[site]
        if use >= 0 and sites.group[site] == site:
            for kind in range(sites.chance.shape[1]):
                mean = sums.total[site - low, kind] / sums.size[site - low]
                sums.short[clues.abbreviations.long_end[use] - 1 - origin, kind] = mean
                if long >= 0:
                    sums.own_short[long - low, kind] = mean


@kernel
def _classes(sites: Sites, matches: Matches) -> Array:
    """The name classes of each site: 0 unless it is exactly a name in the lexicon."""
    classes, match = np.zeros(len(sites.first), np.int32), 0
    for site in range(len(classes)):
        first, end = sites.first[site], sites.end[site]
        while match < len(matches.first) and (matches.first[match], matches.end[match]) <= (first, end):
            if matches.first[match] == first and matches.end[match] == end:
                classes[site] = matches.classes[match]
            match += 1
    return classes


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


@inline
def _name_evidence(classes: int, mask: int, item: Array) -> None:
    """Fill three items: a name of this type, in the lexicon's letter case, and a name of another kind."""
    item[0] = classes & mask & ~CASE_BITS != 0
    item[1] = item[0] * (classes & mask & CASE_BITS != 0)
    item[2] = classes & ~mask & ~CASE_BITS != 0


@inline
def _document_evidence(
    sites: Sites, sums: _Tallies, site: int, kind: int, low: int, origin: int, tail: int, item: Array
) -> None:
    """Fill the first 26 items. `tail` is the last token of what a short form stands for, else -1."""
    first, last, group = sites.first[site] - origin, sites.end[site] - 1 - origin, sites.group[site] - low
    chance, others, long = sites.chance[site, kind], sums.size[group] - 1, sites.long_form[site]
    bounded = min(max(chance, FLOOR / 2), 0.9995)
    item[CHANCE], item[1], item[2] = chance, np.log(bounded / (1 - bounded)) / 3, chance == 0
    # Its repeats.
    item[3] = (sums.total[group, kind] - chance) / others if others else chance
    item[4], item[5] = sums.top[group, kind], others / (others + 2)
    # As a short form.
    item[6], item[7] = long >= 0, tail >= 0 and long < 0
    ending = sums.ending[tail, kind] if tail >= 0 else 0
    item[LONG_FORM_ENDS], item[9] = ending * item[6], ending * item[7]
    item[10] = sites.chance[long, kind] if long >= 0 else 0
    item[11] = _best_other(sums.ending, tail, kind) if tail >= 0 else 0
    # As a long form, or the end of one.
    item[12], item[13] = sums.own_short[site - low, kind], sums.short[last, kind]
    item[14] = _best_other(sums.short, last, kind)
    # Rivals of other types, and of its own.
    item[15], item[16] = (
        _best_other(sites.chance, site, kind),
        _best_other(sums.total, group, kind) / (others + 1),
    )
    item[17], item[18] = _best_other(sums.cover, first, kind), _best_other(sums.cover, last, kind)
    item[OVERLAPS], item[OVERLAPS + 1] = sums.cover[first, kind] - chance, sums.cover[last, kind] - chance
    # Its surroundings.
    item[21] = sums.cover[first - 1, kind] if first else 0
    item[22] = sums.cover[last + 1, kind] if last + 1 < len(sums.cover) else 0
    item[23] = 3 * np.sqrt(sums.density[0, kind] / len(sums.cover))
    item[24] = 3 * np.sqrt(_best_other(sums.density, 0, kind) / len(sums.cover))
    item[25] = first == last


@kernel
def _gather(
    text: Array,
    start: Array,
    end: Array,
    documents: Array,
    sites: Sites,
    clues: Clues,
    classes: Array,
    masks: Array,
    out: Evidence,
) -> int:
    types = sites.chance.shape[1]
    count = high = 0
    for document in range(len(documents) - 1):
        origin, limit, low = documents[document], documents[document + 1], high
        while high < len(sites.first) and sites.first[high] < limit:
            high += 1
        by_site = np.zeros((3, high - low, types), np.float32)
        by_token = np.zeros((3, limit - origin, types), np.float32)
        size, density = np.zeros(high - low, np.float32), np.zeros((1, types), np.float32)
        sums = _Tallies(
            size, by_site[0], by_site[1], by_site[2], by_token[0], by_token[1], by_token[2], density
        )
        _tally(sites, clues, low, high, origin, sums)

        for site in range(low, high):
            use, long = sites.use[site], sites.long_form[site]
            tail = clues.abbreviations.long_end[use] - 1 - origin if use >= 0 else -1
            for kind in range(types):
                hope = max(sums.top[sites.group[site] - low, kind], sums.own_short[site - low, kind] / 5)
                is_ruled = sites.rule[site] == kind or (long >= 0 and sites.rule[long] == kind)
                if max(hope, sums.ending[tail, kind] if use >= 0 else 0) < _WORTH_A_LOOK and not is_ruled:
                    continue
                row = min(count, len(out.site) - 1)
                if _describe_text(
                    text, start[sites.first[site]], end[sites.end[site] - 1], out.items[row, TOUCHES:]
                ):
                    _document_evidence(sites, sums, site, kind, low, origin, tail, out.items[row])
                    _name_evidence(classes[site], masks[kind], out.items[row, 26:])
                    _name_evidence(
                        classes[long] if long >= 0 else 0, masks[kind], out.items[row, LONG_FORM_NAMED:]
                    )
                    out.site[row], out.type[row] = site, kind
                    count += 1
    return count


def gather_evidence(tokens: Tokens, sites: Sites, clues: Clues, masks: Array) -> Evidence:
    """`masks` holds the name classes that speak for each type."""
    known = sites, clues, _classes(sites, clues.matches), masks
    count = len(sites.first) * 3 // 2 + 1
    while True:
        out = Evidence(
            np.empty(count, np.int32), np.empty(count, np.int32), np.empty((count, WIDTH), np.float32)
        )
        count = _gather(tokens.text, tokens.start, tokens.end, tokens.document_tokens, *known, out)
        if count < len(out.site):
            return Evidence(*(array[:count] for array in out))
        count += 1  # the last row is scratch space
