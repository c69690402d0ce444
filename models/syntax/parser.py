"""The shallow parser: sentences in, flat sequences of typed phrase segments out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.ranges import ranges
from medlode.models.syntax.taggers import Chunker, PosTagger, chunk_starts
from medlode.models.syntax.tags import CRAVEN_TAGS, POS_TAGS, SEGMENT_TYPES
from medlode.models.syntax.words import as_tokens, word_starts, words_at
from medlode.models.tokens import Tokens

_NOUN, _DASH = POS_TAGS.index("NN"), POS_TAGS.index(":")
_AS_NOUN = np.array([tag if name == "N" else _NOUN for tag, name in enumerate(CRAVEN_TAGS)], np.int32)
# By part of speech, the segment of a word that is in no chunk.
_LONE_SEGMENT = np.array(
    [SEGMENT_TYPES.index(name if name in SEGMENT_TYPES else "OTHER") for name in CRAVEN_TAGS], np.int32
)


class Parse(NamedTuple):
    """Words and segments are numbered through the whole parse. Every word is in one segment."""

    first: Array  # per word: it holds the tokens `first:end`
    end: Array
    tag: Array  # per word: a position in `POS_TAGS`
    segments: Array  # segment g holds the words `segments[g]:segments[g + 1]`
    segment_type: Array  # per segment: a position in `SEGMENT_TYPES`
    sentences: Array  # the i-th chosen sentence holds the segments `sentences[i]:sentences[i + 1]`

    def word_of(self, tokens: Array) -> Array:
        return (np.searchsorted(self.first, tokens, "right") - 1).astype(np.int32)

    def segment_of(self, words: Array) -> Array:
        return (np.searchsorted(self.segments, words, "right") - 1).astype(np.int32)


def _united(tokens: Tokens, sentences: Array, first: Array, end: Array) -> tuple[Array, Array]:
    """The ranges that lie in the chosen sentences, in order, with overlapping ones made one."""
    order = np.argsort(first)
    first, end = first[order], end[order]
    low, high = (np.searchsorted(first, tokens.sentences[sentences + side]) for side in (0, 1))
    chosen = ranges(low, high)[0]
    first, end = (
        first[chosen],
        np.minimum(end[chosen], np.repeat(tokens.sentences[sentences + 1], high - low)),
    )
    first, reach = first[first < end], np.maximum.accumulate(end[first < end])
    apart = np.ones(len(first) + 1, bool)
    apart[1:-1] = first[1:] >= reach[:-1]
    return first[apart[:-1]], reach[apart[1:]]


def _is_symbol(tokens: Tokens, at: Array) -> Array:
    return ~pc.utf8_is_alnum(tokens.words.take(tokens.word[at])).to_numpy(zero_copy_only=False)


class ShallowParser:
    def __init__(self, folder: Path) -> None:
        self.pos = PosTagger(folder)
        self.chunker = Chunker(folder, self.pos.clusters)

    def parse(self, tokens: Tokens, sentences: Array, join_first: Array, join_end: Array) -> Parse:
        """Parse the `sentences` (ascending numbers), with each token range `join_first:join_end` as one noun.

        A range within a word, such as `p53` in `p53-dependent`, is cut out only after the word is tagged and
        chunked, so that the models see words as they learnt them and the pieces share a segment.
        """
        first, end = _united(tokens, sentences, join_first, join_end)
        opens = word_starts(tokens, sentences)
        opens[ranges(first + 1, end)[0]] = False
        whole = words_at(tokens, sentences, opens)
        batch = as_tokens(tokens, whole, sentences)
        tags = self.pos.tag(batch)
        joined = np.searchsorted(whole.first, first[opens[first] & opens[end]])
        tags[joined] = _AS_NOUN[tags[joined]]
        starts, types = chunk_starts(self.chunker.tag(batch, tags), whole.sentences)
        types = np.where(types >= 0, types, _LONE_SEGMENT[tags[starts]])

        beside = np.concatenate([first[~opens[first]] - 1, end[~opens[end]]])
        links = beside[_is_symbol(tokens, beside)]
        opens[links] = opens[links + 1] = True
        opens[ranges(first + 1, end)[0]] = False
        opens[first] = opens[end] = True
        words = words_at(tokens, sentences, opens)
        is_whole = np.zeros(len(opens), bool)
        is_whole[whole.first] = True
        piece_starts = np.append(np.flatnonzero(is_whole[words.first]), len(words.first))
        tags = np.repeat(tags, np.diff(piece_starts))
        tags[np.searchsorted(words.first, links, "right") - 1] = _DASH
        joined = np.searchsorted(words.first, first)
        tags[joined] = _AS_NOUN[tags[joined]]
        segments = piece_starts[np.append(starts, len(whole.first))].astype(np.int32)
        bounds = np.searchsorted(starts, whole.sentences).astype(np.int32)
        return Parse(words.first, words.end, tags, segments, types, bounds)
