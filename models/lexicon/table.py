"""The name table: entries sorted by key, a directory of buckets, and a Bloom filter of keys and prefixes."""

from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.lexicon.keys import FLAGS, LENGTH, NUMBER, append_word, signed
from medlode.models.lexicon.layout import (
    BUCKET_BITS,
    CLASS_SHIFT,
    CONCEPT_BITS,
    KEY_SHIFT,
    RANK_SHIFT,
    SHAPE_SHIFT,
    TARGET_SHIFT,
)
from medlode.models.tokens import Tokens

WHOLE, PREFIX = 0, 1  # what the filter is asked about a key
LONGEST_PREFIX = 16  # a text that still agrees with some name at this length is followed to the end
_STORED_KEY_BITS = BUCKET_BITS + 64 - KEY_SHIFT


class Entries(NamedTuple):
    """Entries before they are packed, an array for each field."""

    key: Array
    target: Array
    rank: Array
    name_class: Array  # `NameClass.bit_length()`
    shape: Array
    concept: Array

    def take(self, rows: Array) -> "Entries":
        return Entries(*(column[rows] for column in self))


def join_entries(parts: list[Entries]) -> Entries:
    return Entries(*map(np.concatenate, zip(*parts, strict=True)))


def pack(entries: Entries) -> dict[str, Array]:
    """The arrays `entries` and `buckets`. Under one key the order is by target, then rank."""
    key, *fields = (column.astype(np.uint64) for column in entries)
    packed = key >> (64 - _STORED_KEY_BITS) << KEY_SHIFT
    for field, shift in zip(fields, (TARGET_SHIFT, RANK_SHIFT, CLASS_SHIFT, SHAPE_SHIFT, 0), strict=True):
        packed |= field << shift
    bucket = (key >> (64 - BUCKET_BITS)).astype(np.int64)
    # Of entries that differ in rank alone, keep the best.
    unranked = packed & ~np.uint64(7 << RANK_SHIFT)
    order = np.lexsort((packed, unranked, bucket))
    new = np.ones(len(order), bool)
    new[1:] = (np.diff(unranked[order]) != 0) | (np.diff(bucket[order]) != 0)
    packed, bucket = packed[order[new]], bucket[order[new]]
    bounds = np.searchsorted(bucket, np.arange((1 << BUCKET_BITS) + 1)).astype(np.int32)
    return {"entries": packed[np.lexsort((packed, bucket))], "buckets": bounds}


@inline
def find(entries: Array, buckets: Array, key: Any) -> tuple[int, int]:
    """The range of `entries` that holds a key."""
    bucket = np.int64(key >> np.uint64(64 - BUCKET_BITS))
    wanted = key << np.uint64(BUCKET_BITS) >> np.uint64(KEY_SHIFT)
    start, limit = np.int64(buckets[bucket]), np.int64(buckets[bucket + 1])
    while start < limit and entries[start] >> np.uint64(KEY_SHIFT) < wanted:
        start += 1
    stop = start
    while stop < limit and entries[stop] >> np.uint64(KEY_SHIFT) == wanted:
        stop += 1
    return start, stop  # type: ignore[return-value]


@inline
def unpack(entry: Any) -> tuple[int, int, int, int, int]:
    """An entry's target, rank, `NameClass`, shape and concept."""
    bits: Any = np.int64(entry)
    name_class = 1 << (bits >> CLASS_SHIFT & 31) >> 1
    concept = bits & (1 << CONCEPT_BITS) - 1
    return bits >> TARGET_SHIFT & 7, bits >> RANK_SHIFT & 7, name_class, bits >> SHAPE_SHIFT & 15, concept


@inline
def filter_slot(bloom: Array, key: Any) -> Any:
    """Both questions about a key go to one word of the filter, and so cost one cache miss."""
    return (key >> np.uint64(32)) * np.uint64(len(bloom)) >> np.uint64(32)


@inline
def filter_bits(key: Any, question: int) -> Any:
    spread = (key ^ key >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(28 + 18 * question)
    one, mask = np.uint64(1), np.uint64(63)
    return (
        one << (spread & mask)
        | one << (spread >> np.uint64(6) & mask)
        | one << (spread >> np.uint64(12) & mask)
    )


@inline
def may_hold(slot: Any, key: Any, question: int) -> bool:
    bits = filter_bits(key, question)
    return slot & bits == bits


@kernel
def _add_names(bloom: Array, token_words: Array, words: Array, bounds: Array, chosen: Array) -> None:
    for name in chosen:
        key, length, previous, wanted = np.uint64(0), 0, 0, False
        for token in range(bounds[name], bounds[name + 1]):
            word = token_words[token]
            if words[word, LENGTH]:
                if wanted:
                    bloom[filter_slot(bloom, key)] |= filter_bits(key, PREFIX)
                wanted = length < LONGEST_PREFIX
                key = append_word(key, words, word, previous & NUMBER != 0)
                length += signed(words[word, LENGTH])
                previous = signed(words[word, FLAGS])
        bloom[filter_slot(bloom, key)] |= filter_bits(key, WHOLE)


def empty_filter(names: int) -> Array:
    return np.zeros(names // 6 + 64, np.uint64)


def add_to_filter(bloom: Array, names: Tokens, words: Array, chosen: Array) -> None:
    """Add the `chosen` sentences of `names`, and their prefixes that end with a word."""
    _add_names(bloom, names.word, words, names.sentences, chosen)
