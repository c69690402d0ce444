"""Words as GENIA cuts them, made of our finer tokens: `IL-2`, `1,25(OH)2D3` and `e.g.` are one word each."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, inline, kernel
from medlode.models.ranges import ranges
from medlode.models.tokens import Tokens, make_tokens

PLAIN, OPENER, CLOSER, ALONE, SEMICOLON, TRAILING, PERIOD, APOSTROPHE, LETTER_S = range(9)
_SYMBOLS = {
    OPENER: "([{",
    CLOSER: ")]}",
    ALONE: '=<>≤≥±%—"“”‘',
    SEMICOLON: ";",
    TRAILING: ",:?!",
    PERIOD: ".",
    APOSTROPHE: "'’",
    LETTER_S: "s",
}
_SYMBOL_WORDS = pa.array(list("".join(_SYMBOLS.values())))
_ROLES = np.array([*(role for role, symbols in _SYMBOLS.items() for _ in symbols), PLAIN], np.int8)
_LONGEST_ABBREVIATION = 3


class Words(NamedTuple):
    first: Array  # int32 per word: it holds the tokens `first:end`
    end: Array
    sentences: Array  # the i-th chosen sentence holds the words `sentences[i]:sentences[i + 1]`


@inline
def _pair_brackets(roles: Array, first: Any, end: Any, partner: Array, opens: Array) -> None:
    """Pair the brackets in a run of tokens without spaces. One with no partner there is a word alone."""
    waiting = -1  # the open brackets form a stack, linked through `partner`
    for token in range(first, end):
        role = roles[token]
        partner[token] = -1
        if role == OPENER:
            partner[token], waiting = waiting, token
        elif role == CLOSER and waiting >= 0:
            opener, waiting = waiting, partner[waiting]
            partner[opener] = token
        elif role in (CLOSER, ALONE) or (role == SEMICOLON and waiting < 0):
            opens[token] = opens[token + 1] = True
    while waiting >= 0:
        opens[waiting] = opens[waiting + 1] = True
        waiting = partner[waiting]


@kernel
def _mark_words(
    text: Array, start: Array, stop: Array, roles: Array, firsts: Array, ends: Array, opens: Array
) -> None:
    """Set `opens` at each word's first token, and at the end of each sentence `firsts[i]:ends[i]`."""
    partner = np.empty(len(roles), np.int32)
    for sentence in range(len(firsts)):
        following, limit = np.int64(firsts[sentence]), np.int64(ends[sentence])
        while following < limit:
            first, end = following, following + 1
            while end < limit and start[end] == stop[end - 1]:
                end += 1
            following = end
            opens[first] = opens[end] = True
            if end - first > 1:
                _pair_brackets(roles, first, end, partner, opens)
            while end - first > 1:  # peel punctuation from both ends
                last, before = roles[end - 1], end - 2
                after_number = 0x30 <= text[start[before]] <= 0x39
                in_abbreviation = (
                    following < limit
                    and roles[before] != CLOSER
                    and not after_number
                    and stop[before] - start[before] <= _LONGEST_ABBREVIATION
                )
                if (
                    last in (TRAILING, SEMICOLON, ALONE)
                    or (last == CLOSER and opens[end - 1])
                    or (last == PERIOD and not in_abbreviation)
                    or (last == APOSTROPHE and not after_number)
                ):
                    end -= 1
                elif roles[first] == OPENER and partner[first] == end - 1:
                    first, end = first + 1, end - 1
                elif last == LETTER_S and roles[before] == APOSTROPHE:
                    end -= 2
                elif roles[first] in (APOSTROPHE, ALONE) or (roles[first] == OPENER and opens[first + 1]):
                    first += 1
                else:
                    break
                opens[first] = opens[end] = True


def word_starts(tokens: Tokens, sentences: Array) -> Array:
    """Whether each token of the chosen sentences starts a word. Other tokens' values mean nothing."""
    role = _ROLES[np.asarray(pc.index_in(tokens.words, _SYMBOL_WORDS).fill_null(-1))].take(tokens.word)
    opens = np.zeros(len(role) + 1, bool)
    bounds = tokens.sentences
    _mark_words(tokens.text, tokens.start, tokens.end, role, bounds[sentences], bounds[sentences + 1], opens)
    return opens


def words_at(tokens: Tokens, sentences: Array, opens: Array) -> Words:
    """The words of the chosen sentences, which start where `opens` says."""
    edges = np.flatnonzero(opens).astype(np.int32)
    low, high = (np.searchsorted(edges, tokens.sentences[sentences + side]) for side in (0, 1))
    chosen = ranges(low, high)[0]
    return Words(edges[chosen], edges[chosen + 1], np.append(0, np.cumsum(high - low)).astype(np.int32))


def as_tokens(tokens: Tokens, words: Words, sentences: Array) -> Tokens:
    """The words as a batch of their own, for a CRF. Each sentence is a document."""
    first, last = words.first, words.end - 1
    offsets = (tokens.start[first], tokens.end[last], tokens.start_char[first], tokens.end_char[last])
    documents = np.arange(len(sentences) + 1, dtype=np.int32)
    return make_tokens(tokens.text, offsets, words.sentences, tokens.passage[sentences], documents)
