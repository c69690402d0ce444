"""Keys and shapes of words and token ranges, in bulk. `layout` says what they are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, inline, kernel, string_buffers
from medlode.models.characters import decode
from medlode.models.lexicon import layout
from medlode.models.lexicon.layout import ACRONYM, CAPITAL, CASE, PHRASE, SMALL, fold, key_of
from medlode.models.tokens import Tokens, tokenize
from medlode.schemas import SENTENCES

# The columns of a table of characters or words. `key * POWER + KEY` appends one to a key.
KEY, POWER, LENGTH, FLAGS = range(4)
# Flags beyond the shape.
NUMBER = 16
LETTERS = 32
PAUSE = 64  # punctuation that no name crosses if a space follows it

signed: Any = np.int64  # within kernels, the `int` of a cell of such a table
_MULTIPLIER = np.uint64(layout.MULTIPLIER)
_NUMBER_BREAK = np.uint64(ord(layout.NUMBER_BREAK))


def character_table() -> Array:
    """A row per code point. The lexicon stores it, so that keys outlive a change of Unicode version."""
    rows = []
    for character in map(chr, range(layout.FOLDED_CHARACTERS)):
        folded = fold(character)
        if not folded:
            flags = PAUSE if character in ",;:=<>%?" else 0
        elif folded.isdigit():
            flags = NUMBER
        else:
            flags = LETTERS | (CAPITAL if character.isupper() else SMALL)
        rows.append((key_of(folded), pow(layout.MULTIPLIER, len(folded), 1 << 64), len(folded), flags))
    return np.array([*rows, (0, 1, 0, 0)], np.uint64)


@kernel
def _describe_words(data: Array, offsets: Array, characters: Array, words: Array) -> None:
    for word in range(len(words)):
        key, power, length, flags = np.uint64(0), np.uint64(1), np.uint64(0), 0
        at = offsets[word]
        while at < offsets[word + 1]:
            code, size = decode(data, at)
            row = min(code, len(characters) - 1)
            own = signed(characters[row, FLAGS])
            flags |= own ^ (CAPITAL | ACRONYM) if length and own & CAPITAL else own
            key = key * characters[row, POWER] + characters[row, KEY]
            power *= characters[row, POWER]
            length += characters[row, LENGTH]
            at += size
        words[word, KEY], words[word, POWER] = key, power
        words[word, LENGTH], words[word, FLAGS] = length, flags


def word_table(words: pa.Array, characters: Array) -> Array:
    """A row (KEY, POWER, LENGTH, FLAGS) per word."""
    table = np.empty((len(words), 4), np.uint64)
    _describe_words(*string_buffers(words), characters, table)
    return table


@inline
def append_word(key: Any, words: Array, word: int, after_number: bool) -> Any:
    """The key of a name that goes on with `word`. `after_number` is set if a break follows a number."""
    if after_number and signed(words[word, FLAGS]) & NUMBER:
        key = (key + _NUMBER_BREAK) * _MULTIPLIER
    return key * words[word, POWER] + words[word, KEY]


@inline
def range_key(token_words: Array, words: Array, first: int, end: int) -> tuple[Any, int, int]:
    """The key, the flags and the squashed length of the tokens `first:end`."""
    key, flags, length, previous = np.uint64(0), 0, 0, 0
    for token in range(first, end):
        word = token_words[token]
        if words[word, LENGTH]:
            own = signed(words[word, FLAGS])
            key = append_word(key, words, word, previous & NUMBER != 0)
            flags |= own | (PHRASE if own & previous & LETTERS else 0)
            length += signed(words[word, LENGTH])
            previous = own
    return key, flags, length


@kernel
def range_keys(
    token_words: Array, words: Array, first: Array, end: Array, keys: Array, details: Array
) -> None:
    """Fill in each range's key, and its flags and squashed length in two rows of `details`."""
    for at in range(len(first)):
        keys[at], details[0, at], details[1, at] = range_key(token_words, words, first[at], end[at])


def keys_of_ranges(tokens: Tokens, words: Array, first: Array, end: Array) -> tuple[Array, Array, Array]:
    """`range_key` of each range."""
    keys, details = np.empty(len(first), np.uint64), np.empty((2, len(first)), np.int64)
    range_keys(tokens.word, words, first, end, keys, details)
    return keys, details[0], details[1]


@inline
def same_case(name_shape: int, text_flags: int, is_symbol: bool) -> bool:
    """Whether a text is cased as a name. Only in a symbol does an initial capital mean anything."""
    return (name_shape ^ text_flags) & (CASE if is_symbol else ACRONYM) == 0


def tokenize_names(names: Sequence[str] | pa.Array) -> Tokens:
    """Tokens in which each name is a document of one sentence."""
    titles = pa.array(names, pa.string())
    count = len(titles)
    columns = [pa.repeat("title", count), np.zeros(count, np.int32), pc.utf8_length(titles)]
    spans = pa.StructArray.from_arrays(columns, fields=list(SENTENCES.value_type))
    sentences = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32), spans)
    return tokenize(pa.table({"title": titles, "abstract": pa.repeat("", count), "sentences": sentences}))
