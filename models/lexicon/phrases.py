"""Runs of words to be looked up, and the keys that they have when their words are rewritten."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.models.lexicon.keys import range_keys, word_table
from medlode.models.lexicon.stems import gene_stem, rough_stem, stem, stem_hash

CACHED_WORDS = 100_000  # for each way of rewriting them
LONGEST_WORD = 60  # a longer word is neither rewritten nor cached


class Keys(NamedTuple):
    key: Array
    flags: Array
    length: Array  # squashed

    def take(self, rows: Array) -> "Keys":
        return Keys(*(column[rows] for column in self))


def ranges(first: Array, end: Array) -> tuple[Array, Array]:
    """The positions in each range in turn, and the bounds of each range among them."""
    bounds = np.zeros(len(first) + 1, np.int32)
    np.cumsum(end - first, out=bounds[1:])
    return np.repeat(first - bounds[:-1], end - first) + np.arange(bounds[-1], dtype=np.int32), bounds


class Phrases(NamedTuple):
    """Phrase p is the words `spellings[word[first[p]:end[p]]]`. `table` is their `keys.word_table`."""

    spellings: pa.Array
    table: Array
    word: Array
    first: Array
    end: Array

    def take(self, rows: Array) -> "Phrases":
        return self._replace(first=self.first[rows], end=self.end[rows])

    def keys(self) -> Keys:
        keys, details = np.empty(len(self.first), np.uint64), np.empty((2, len(self.first)), np.int64)
        range_keys(self.word, self.table, self.first, self.end, keys, details)
        return Keys(keys, *details)

    def compact(self) -> "Phrases":
        """The same phrases end to end, with only the words that they use."""
        places, bounds = ranges(self.first, self.end)
        word = self.word[places]
        used = np.zeros(len(self.table), bool)
        used[word] = True
        numbers, rows = np.cumsum(used, dtype=np.int32) - np.int32(1), np.flatnonzero(used)
        return Phrases(self.spellings.take(rows), self.table[rows], numbers[word], bounds[:-1], bounds[1:])

    def rewritten(self, rewrite: Callable[[str], str], characters: Array) -> "Phrases":
        """`rewrite` runs once for each distinct word."""
        own = self.compact()
        spellings = pa.array([rewrite(word) for word in own.spellings.to_pylist()], pa.string())
        return own._replace(spellings=spellings, table=word_table(spellings, characters))

    def stems(self, hash_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The hashes of the words that count, and each phrase's bounds among them."""
        own = self.compact()
        hashes = np.array([hash_of(word) for word in own.spellings.to_pylist()], np.uint64)[own.word]
        kept = np.flatnonzero(hashes)
        return hashes[kept], np.searchsorted(kept, np.append(own.first, len(hashes)))

    def bags(self, hash_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The sum of each phrase's stems, and their number."""
        hashes, bounds = self.stems(hash_of)
        sums = np.zeros(len(hashes) + 1, np.uint64)
        np.cumsum(hashes, out=sums[1:])
        return np.diff(sums[bounds]), np.diff(bounds)


def cached(rewrite: Callable[[str], str]) -> Callable[[str], str]:
    remembered = lru_cache(CACHED_WORDS)(rewrite)
    return lambda word: remembered(word) if len(word) <= LONGEST_WORD else word


def hashed(stem: Callable[[str], str], salt: str = "") -> Callable[[str], int]:
    """A cached hash of a word's stem. `salt` keeps one kind of bag apart from another."""

    @lru_cache(CACHED_WORDS)
    def remembered(word: str) -> int:
        own = stem(word)
        return stem_hash(own and salt + own)

    return lambda word: remembered(word[:LONGEST_WORD])


STEM, ROUGH_STEM, GENE_STEM = hashed(stem), hashed(rough_stem, "~"), hashed(gene_stem)
