"""The token ranges that might be mentions, with what the CRFs say of each."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, empty_table, kernel, slot_of
from medlode.models.entities.abbreviations import Abbreviations
from medlode.models.entities.repeats import extend, find_repeats, stems
from medlode.models.tokens import Tokens

FLOOR = 0.02  # the CRFs' spans below this probability are not listed
_WORTH_REPEATING = 0.2


class Sites(NamedTuple):
    """Distinct ranges, ordered by `first`, then `end`."""

    first: Array
    end: Array
    chance: Array  # [site, type]: the CRF's probability, 0 below the floor
    group: Array  # the first site of the document that has the same words
    use: Array  # its row in `Abbreviations` if it is a short form, else -1
    long_form: Array  # the site that spells it out if it is a short form, else -1
    rule: Array  # the type that a dictionary rule gives it, else -1


def range_keys(first: Array, end: Array) -> Array:
    """Numbers that sort as the ranges do."""
    return first.astype(np.int64) << 32 | end


@kernel
def _groups(word: Array, stems: Array, documents: Array, first: Array, end: Array, table: Array) -> Array:
    group, owner = np.empty(len(first), np.int32), np.empty(len(table), np.int32)
    document = 0
    for site in range(len(first)):
        while documents[document + 1] <= first[site]:
            document += 1
        key = np.uint64(document)
        for token in range(first[site], end[site]):
            key = extend(key, stems[word[token]])
        slot = slot_of(table, key)
        if table[slot] == 0:
            table[slot], owner[slot] = key, site
        group[site] = owner[slot]
    return group


def find_sites(
    tokens: Tokens, abbreviations: Abbreviations, spans: Array, chances: Array, named: Array, types: int
) -> Sites:
    """The CRFs' `likely_spans`, repeats of the likelier ones, short and long forms, and rules' matches."""
    given = range_keys(spans[0], spans[1])
    seeds = np.sort(given[chances > _WORTH_REPEATING])
    repeats = find_repeats(tokens, (seeds >> 32).astype(np.int32), seeds.astype(np.int32))
    spelled = abbreviations.spelled > 0
    shorts = range_keys(abbreviations.first, abbreviations.end)
    longs = range_keys(abbreviations.long_first[spelled], abbreviations.long_end[spelled])
    listed = np.concatenate([given, shorts, longs, range_keys(*named[:2]), range_keys(*repeats[:2])])
    # Each part is nearly in order, which a stable sort exploits.
    order = np.argsort(listed, kind="stable")
    is_new = np.diff(listed[order], prepend=-1) > 0
    keys, site_of = listed[order[is_new]], np.empty(len(listed), np.int32)
    site_of[order] = np.cumsum(is_new) - 1
    of_given, of_shorts, of_longs, of_named, _ = np.split(
        site_of, np.cumsum([len(given), len(shorts), len(longs), len(named[0])])
    )

    first, end = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    chance = np.zeros((len(keys), types), np.float32)
    chance[of_given, spans[2]] = chances
    use, long_form, rule = np.full((3, len(keys)), -1, np.int32)
    use[of_shorts], long_form[of_shorts[spelled]] = np.arange(len(shorts)), of_longs
    rule[of_named] = named[2]
    group = _groups(
        tokens.word, stems(tokens.words), tokens.document_tokens, first, end, empty_table(len(keys))
    )
    return Sites(first, end, chance, group, use, long_form, rule)
