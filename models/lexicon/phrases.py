"""Runs of words to be looked up, and the keys that they have when their words are rewritten."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.models.lexicon.keys import range_keys, word_table
from medlode.models.lexicon.layout import SHORTEST_BAG, SMALL
from medlode.models.ranges import ranges


class Keys(NamedTuple):
    key: Array
    flags: Array
    length: Array  # squashed

    def take(self, rows: Array) -> "Keys":
        return Keys(*(column[rows] for column in self))


def bag_keys(bags: Array) -> Keys:
    return Keys(bags, np.full(len(bags), SMALL), np.full(len(bags), SHORTEST_BAG))


def first_equal(wanted: Array, offered: Array) -> Array:
    """For each wanted key, the position of the first equal one in `offered`, or -1."""
    if not len(offered):
        return np.full(len(wanted), -1)
    order = np.argsort(offered, kind="stable")
    found = order[np.minimum(np.searchsorted(offered[order], wanted), len(order) - 1)]
    return np.where(offered[found] == wanted, found, -1)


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
        word = self.word.take(places)
        used = np.zeros(len(self.table), bool)
        used[word] = True
        numbers, rows = np.empty(len(used), np.int32), np.flatnonzero(used)
        numbers[rows] = np.arange(len(rows))
        spellings, table = self.spellings.take(rows), self.table.take(rows, axis=0)
        return Phrases(spellings, table, numbers.take(word), bounds[:-1], bounds[1:])

    def rewritten(self, rewrite: Callable[[str], str], characters: Array) -> "Phrases":
        """`rewrite` runs once for each distinct word."""
        own = self.compact()
        spellings = pa.array(list(map(rewrite, own.spellings.to_pylist())), pa.string())
        return own._replace(spellings=spellings, table=word_table(spellings, characters))

    def owners(self) -> Array:
        """The phrase of each word. This and the next two need phrases that lie end to end."""
        return np.repeat(np.arange(len(self.first)), self.end - self.first)

    def hashes(self, hash_of: Callable[[str], int]) -> Array:
        return np.fromiter(map(hash_of, self.spellings.to_pylist()), np.uint64)[self.word]

    def without(self, dropped: Array) -> "Phrases":
        kept = np.flatnonzero(~dropped)
        first, end = (np.searchsorted(kept, places).astype(np.int32) for places in (self.first, self.end))
        return self._replace(word=self.word[kept], first=first, end=end)

    def bags(self, hash_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The sum of the hashes of each phrase's words, and the number that are not 0."""
        own = self.compact()
        hashes = own.hashes(hash_of)
        sums = np.zeros((2, len(hashes) + 1), np.uint64)
        np.cumsum([hashes, hashes != 0], axis=1, out=sums[:, 1:])
        bags, sizes = sums[:, own.end] - sums[:, own.first]
        return np.ascontiguousarray(bags), sizes
