"""Find every vocabulary name in a batch of tokens."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.bundle import load_arrays
from medlode.models.lexicon.keys import (
    FLAGS,
    KEY,
    LENGTH,
    LETTERS,
    NUMBER,
    PAUSE,
    append_word,
    same_case,
    signed,
    word_table,
)
from medlode.models.lexicon.layout import ACRONYM, LONGEST_NAME, PHRASE, SYMBOL_CLASSES, NameClass
from medlode.models.lexicon.table import LONGEST_PREFIX, PREFIX, WHOLE, filter_slot, find, may_hold, unpack
from medlode.models.tokens import Tokens

_SYMBOL_CLASSES = int(SYMBOL_CLASSES)
_SAME_CASE, _SAME_GENE_CASE = int(NameClass.SAME_CASE), int(NameClass.SAME_GENE_CASE)
_STARTS_A_NAME = 1 << 30
_LONGEST_GAP = 5  # punctuation marks between two words of a name


class Matches(NamedTuple):
    """Token ranges within sentences, ordered by `first`, then `end`. They may overlap. All are `int32`."""

    first: Array
    end: Array
    classes: Array  # a `NameClass` mask


@inline
def _classes_of(entries: Array, buckets: Array, key: Any, flags: int, length: int) -> int:
    classes = 0
    start, stop = find(entries, buckets, key)
    for at in range(start, stop):
        _, _, name_class, shape, _ = unpack(entries[at])
        # Without this, the words `as a` would be the drug ASA.
        runs_words_together = flags & PHRASE and not shape & PHRASE and not flags & ACRONYM
        spells_an_acronym = length <= 3 and shape & ACRONYM and not flags & (ACRONYM | NUMBER)
        if name_class and not runs_words_together and not spells_an_acronym:
            is_symbol = name_class & _SYMBOL_CLASSES != 0
            classes |= name_class
            if same_case(shape, flags, is_symbol):
                classes |= _SAME_GENE_CASE if is_symbol else _SAME_CASE
    return classes


@kernel
def _match_words(entries: Array, buckets: Array, bloom: Array, words: Array, alone: Array) -> None:
    """The classes of each distinct word by itself, and whether a longer name may start with it."""
    for word in range(len(words)):
        key, classes = words[word, KEY], 0
        if words[word, LENGTH]:
            slot = bloom[filter_slot(bloom, key)]
            if may_hold(slot, key, WHOLE):
                classes = _classes_of(
                    entries, buckets, key, signed(words[word, FLAGS]), signed(words[word, LENGTH])
                )
            if may_hold(slot, key, PREFIX):
                classes |= _STARTS_A_NAME
        alone[word] = classes


@kernel
def _match(
    entries: Array,
    buckets: Array,
    bloom: Array,
    words: Array,
    alone: Array,
    token_words: Array,
    starts: Array,
    ends: Array,
    sentences: Array,
    longest: int,
    out: Array,
) -> int:
    """Fill the rows of `out` with first, end and classes. Returns the count, or -1 if `out` is too short."""
    count = 0
    for sentence in range(len(sentences) - 1):
        limit = sentences[sentence + 1]
        for first in range(sentences[sentence], limit):
            if count + longest >= out.shape[1]:
                return -1
            word = token_words[first]
            classes = alone[word] & ~_STARTS_A_NAME
            out[0, count], out[1, count], out[2, count] = first, first + 1, classes
            count += classes != 0
            if not alone[word] & _STARTS_A_NAME:
                continue
            key, length = words[word, KEY], signed(words[word, LENGTH])
            flags = previous = signed(words[word, FLAGS])
            last = first
            for token in range(first + 1, limit):
                word = token_words[token]
                own = signed(words[word, FLAGS])
                if not words[word, LENGTH]:
                    pauses = own & PAUSE and token + 1 < limit and starts[token + 1] > ends[token]
                    if pauses or token - last > _LONGEST_GAP:
                        break
                    continue
                key = append_word(key, words, word, previous & NUMBER != 0)
                flags |= own
                if own & previous & LETTERS and starts[token] > ends[token - 1]:
                    flags |= PHRASE
                followed = length >= LONGEST_PREFIX
                length += signed(words[word, LENGTH])
                if length > longest:
                    break
                previous, last = own, token
                slot = bloom[filter_slot(bloom, key)]
                if may_hold(slot, key, WHOLE):
                    classes = _classes_of(entries, buckets, key, flags, length)
                    out[0, count], out[1, count], out[2, count] = first, token + 1, classes
                    count += classes != 0
                if not followed and not may_hold(slot, key, PREFIX):
                    break
    return count


class NameTable:
    """Names that can be found in tokens: the vocabularies', or a user's own."""

    def __init__(self, arrays: dict[str, Array], longest: int = LONGEST_NAME) -> None:
        self.longest = longest
        self._described: tuple[object, Array] = None, np.empty(0)
        for array in arrays.values():
            array.flags.writeable = False  # as mapped arrays are, so that Numba compiles once
        self.arrays = arrays
        self.entries, self.buckets = arrays["entries"], arrays["buckets"]

    def describe(self, tokens: Tokens) -> Array:
        """The `keys.word_table` of the batch's distinct words. Matching and linking share the last one."""
        words, table = self._described
        if words is not tokens.words:
            table = word_table(tokens.words, self.arrays["characters"])
            self._described = tokens.words, table
        return table

    def match(self, tokens: Tokens) -> Matches:
        """Every token range within a sentence that is a name. It starts and ends with a word or number."""
        table = (self.entries, self.buckets, self.arrays["filter"], self.describe(tokens))
        alone = np.empty(len(tokens.words), np.int32)
        _match_words(*table, alone)
        capacity, count = len(tokens.word) + 2 * self.longest + 1, -1
        while count < 0:
            out = np.empty((3, capacity), np.int32)
            count = _match(
                *table, alone, tokens.word, tokens.start, tokens.end, tokens.sentences, self.longest, out
            )
            capacity *= 4
        return Matches(out[0, :count], out[1, :count], out[2, :count])


class Lexicon(NameTable):
    """The lexicon part of a bundle."""

    def __init__(self, folder: Path) -> None:
        super().__init__(load_arrays(folder))
        self.folder = folder
