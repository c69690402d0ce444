"""Finding where a document repeats given token ranges."""

from typing import Any

import numpy as np
import pyarrow as pa

from medlode.kernels import (
    Array,
    empty_table,
    hash_range,
    hash_strings,
    inline,
    kernel,
    mix,
    slot_of,
    string_buffers,
)
from medlode.models.tokens import Tokens

LONGEST = 12  # tokens; it bounds the work per token


@kernel
def _stems(data: Array, offsets: Array, hashes: Array) -> None:
    for word in range(len(hashes)):
        start, end = offsets[word], offsets[word + 1]
        if end - start > 2 and data[end - 1] == ord("s") and ord("A") <= data[end - 2] <= ord("Z"):
            hashes[word] = hash_range(data, start, end - 1)


def stems(words: pa.Array) -> Array:
    """Each word's hash, which an acronym shares with its plural (`PAH`, `PAHs`)."""
    hashes = hash_strings(words)
    _stems(*string_buffers(words), hashes)
    return hashes


@inline
def extend(key: Any, stem: Any) -> Any:
    return mix(key, stem) | np.uint64(1)


@kernel
def _find(
    word: Array, stems: Array, sentences: Array, documents: Array, ranges: Array, table: Array
) -> Array:
    source = np.full(len(table), -1, np.int32)
    opens = np.full(4096, -1, np.int32)  # a quick filter: the last document in which a range opened like this
    found, count, given = np.empty((len(word) // 4 + LONGEST, 3), np.int32), 0, 0
    for document in range(len(documents) - 1):
        before = given
        while given < ranges.shape[1] and ranges[0, given] < sentences[documents[document + 1]]:
            first, end = ranges[0, given], ranges[1, given]
            if end - first <= LONGEST:
                opens[stems[word[first]] & np.uint64(4095)] = document
                key, slot = np.uint64(document), np.uint64(0)
                for token in range(first, end):
                    key = extend(key, stems[word[token]])
                    slot = slot_of(table, key)
                    table[slot] = key
                if source[slot] < 0:
                    source[slot] = given
            given += 1
        if given == before:
            continue
        for sentence in range(documents[document], documents[document + 1]):
            for first in range(sentences[sentence], sentences[sentence + 1]):
                if opens[stems[word[first]] & np.uint64(4095)] != document:
                    continue
                key = np.uint64(document)
                for token in range(first, sentences[sentence + 1]):
                    key = extend(key, stems[word[token]])
                    slot = slot_of(table, key)
                    if table[slot] == 0:
                        break
                    if source[slot] >= 0:
                        if count == len(found):
                            found = np.concatenate((found, found))
                        found[count, 0], found[count, 1], found[count, 2] = first, token + 1, source[slot]
                        count += 1
    return found[:count]


def find_repeats(tokens: Tokens, first: Array, end: Array) -> Array:
    """Rows of first, end and source: each place where a document has the words of one of its ranges.

    The ranges come in order of `first`, and so does the result, which includes them. The source is the
    position of the earliest range with those words.
    """
    table = empty_table(np.minimum(end - first, LONGEST).sum())
    found = _find(
        tokens.word, stems(tokens.words), tokens.sentences, tokens.documents, np.stack([first, end]), table
    )
    return np.ascontiguousarray(found.T)
