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


def range_keys(first: Array, end: Array) -> Array:
    """Numbers that sort as the ranges do."""
    return first.astype(np.int64) << 32 | end


@kernel
def _groups(word: Array, stems: Array, document: Array, first: Array, end: Array, table: Array) -> Array:
    group, owner = np.empty(len(first), np.int32), np.empty(len(table), np.int32)
    for site in range(len(first)):
        key = np.uint64(document[site])
        for token in range(first[site], end[site]):
            key = extend(key, stems[word[token]])
        slot = slot_of(table, key)
        if table[slot] == 0:
            table[slot], owner[slot] = key, site
        group[site] = owner[slot]
    return group


def find_sites(
    tokens: Tokens, abbreviations: Abbreviations, spans: Array, chances: Array, types: int
) -> Sites:
    """The CRFs' `likely_spans`, every repeat of the likelier ones, and every use of a short form."""
    given = range_keys(spans[0], spans[1])
    seeds = np.sort(given[chances > _WORTH_REPEATING])
    repeats = find_repeats(tokens, (seeds >> 32).astype(np.int32), seeds.astype(np.int32))
    uses = range_keys(abbreviations.first, abbreviations.end)
    keys, site_of = np.unique(np.concatenate([given, uses, range_keys(*repeats[:2])]), return_inverse=True)
    first, end = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    chance = np.zeros((len(keys), types), np.float32)
    chance[site_of[: len(given)], spans[2]] = chances
    use = np.full(len(keys), -1, np.int32)
    use[site_of[len(given) : len(given) + len(uses)]] = np.arange(len(uses))
    group = _groups(tokens.word, stems(tokens), tokens.document_of(first), first, end, empty_table(len(keys)))
    return Sites(first, end, chance, group, use)
