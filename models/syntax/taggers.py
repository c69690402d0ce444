"""The part-of-speech tagger and the chunker."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from medlode.kernels import Array
from medlode.models.crf.decoder import Decoder
from medlode.models.crf.weights import Crf
from medlode.models.syntax.features import chunk_context, describe_for_chunks, describe_for_pos, pos_context
from medlode.models.syntax.search import best_states
from medlode.models.syntax.tags import CHUNK_TAGS, POS_TAGS
from medlode.models.syntax.words import as_tokens, word_starts, words_at
from medlode.models.tokens import Tokens
from medlode.models.words.clusters import Clusters

CLUSTERS_FILE, POS_FILE, CHUNKS_FILE = "clusters.parquet", "pos.npz", "chunks.npz"
_CACHE_BYTES = 48 << 20


def _positions(crf: Crf, tags: Sequence[str]) -> Array:
    return np.array([tags.index(state) for state in crf.states], np.int32)


class PosTagger:
    """Tags are positions in `POS_TAGS`."""

    def __init__(self, folder: Path) -> None:
        self.clusters = Clusters.load(folder / CLUSTERS_FILE)
        crf = Crf.from_bytes((folder / POS_FILE).read_bytes())
        self.decoder = Decoder([crf], partial(describe_for_pos, self.clusters), cache_bytes=_CACHE_BYTES)
        self._tags = _positions(crf, POS_TAGS)

    def tag(self, words: Tokens) -> Array:
        """The tag of each word of a batch that is already cut as GENIA cuts."""
        return self._tags[best_states(self.decoder, self.decoder.batch(words, pos_context(words)))]

    def token_tags(self, tokens: Tokens) -> Array:
        """For each token that `tokenize` made, the tag of the word that holds it."""
        sentences = np.arange(len(tokens.passage))
        words = words_at(tokens, sentences, word_starts(tokens, sentences))
        return np.repeat(self.tag(as_tokens(tokens, words, sentences)), words.end - words.first)


class Chunker:
    """Tags are positions in `CHUNK_TAGS`."""

    def __init__(self, folder: Path, clusters: Clusters) -> None:
        crf = Crf.from_bytes((folder / CHUNKS_FILE).read_bytes())
        self.decoder = Decoder([crf], partial(describe_for_chunks, clusters), cache_bytes=_CACHE_BYTES)
        self._tags = _positions(crf, CHUNK_TAGS)

    def tag(self, words: Tokens, pos: Array) -> Array:
        return self._tags[best_states(self.decoder, self.decoder.batch(words, chunk_context(words, pos)))]


_CHUNK = np.arange(1, len(CHUNK_TAGS) + 1, dtype=np.int32) // 2 - 1
_INSIDE = np.array([tag.startswith("I-") for tag in CHUNK_TAGS])


def chunk_starts(tags: Array, sentences: Array) -> tuple[Array, Array]:
    """The first word of each chunk, and its position in `SEGMENT_TYPES`. A word in none is alone, as -1."""
    chunk = _CHUNK[tags]
    opens = np.ones(len(tags) + 1, bool)
    opens[1:-1] = ~_INSIDE[tags[1:]] | (chunk[1:] != chunk[:-1])
    opens[sentences] = True
    first = np.flatnonzero(opens[:-1])
    return first, chunk[first]
