"""The features of the part-of-speech tagger and of the chunker, for training and tagging alike."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, hash_strings, inline, kernel, mix
from medlode.models.crf.features import TokenFeatures, WordFeatures, column, feature
from medlode.models.entities.spelling import pieces, shapes
from medlode.models.tokens import Tokens
from medlode.models.words.clusters import Clusters
from medlode.models.words.text import normalise

# GENIA is ASCII, so the symbols of today's abstracts are read as it spells them.
_ASCII = {"“": '"', "”": '"', "‘": "'", "’": "'", "’s": "'s", "±": "+/-", "≤": "<", "≥": ">", "—": "--"}
_MODERN, _PLAIN = pa.array(list(_ASCII)), pa.array(list(_ASCII.values()))
_PREFIX_BITS = (6, 10, 14, 64)


def describe_for_pos(clusters: Clusters, words: pa.Array) -> WordFeatures:
    words = pc.coalesce(_PLAIN.take(pc.index_in(words, _MODERN)), words)
    normal = normalise(words)
    parts = pc.split_pattern(pc.replace_substring(normal, " ", "-"), "-", max_splits=1, reverse=True)
    last = parts.values.take(np.asarray(parts.offsets)[1:] - 1)  # `dependent` of `p53-dependent`
    shape, brief, *_ = shapes(words)
    prefixes = zip(_PREFIX_BITS, clusters.prefixes(last, _PREFIX_BITS), strict=True)
    return WordFeatures.of(
        [
            column("bias", np.ones(len(words))),
            column("word", hash_strings(normal), 1),
            column("spelled", hash_strings(words)),
            column("last part", hash_strings(last), 1),
            column("shape", shape),
            column("brief shape", brief, 1),
            pieces(normal)[0],
            *(column(f"cluster {bits}", prefix, 1) for bits, prefix in prefixes),
        ]
    )


def describe_for_chunks(clusters: Clusters, words: pa.Array) -> WordFeatures:
    lower = pc.utf8_lower(words)
    coarse, fine = clusters.prefixes(lower, (10, 64))
    return WordFeatures.of(
        [column("word", hash_strings(lower), 2), column("coarse", coarse, 1), column("fine", fine, 1)]
    )


@inline
def _near(values: Array, at: int, first: int, end: int) -> np.uint64:
    return np.uint64(values[np.uint64(at)]) + np.uint64(1) if first <= at < end else np.uint64(0)


@kernel
def _word_pairs(words: Array, sentences: Array, out: Array) -> None:
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence], sentences[sentence + 1]
        for at in range(first, end):
            out[at, 0] = feature(11, mix(_near(words, at - 1, first, end), words[at]), 0)
            out[at, 1] = feature(12, mix(words[at], _near(words, at + 1, first, end)), 0)
            out[at, 2] = feature(13, 0, 0) if at == first else np.uint64(0)


@kernel
def _tag_patterns(words: Array, tags: Array, sentences: Array, out: Array) -> None:
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence], sentences[sentence + 1]
        for at in range(first, end):
            before, after = _near(tags, at - 1, first, end), _near(tags, at + 1, first, end)
            pair = mix(tags[at], after)
            out[at, 0] = feature(21, tags[at], 1)
            out[at, 1] = feature(22, pair, 1)
            out[at, 2] = feature(23, mix(before, pair), 0)
            out[at, 3] = feature(24, mix(words[at], before), 0)
            out[at, 4] = feature(25, mix(words[at], after), 0)


def _by_token(ids: Array) -> TokenFeatures:
    return TokenFeatures(np.arange(0, ids.size + 1, ids.shape[1], dtype=np.int32), ids.ravel())


def pos_context(words: Tokens) -> TokenFeatures:
    ids = np.empty((len(words.word), 3), np.uint64)
    _word_pairs(words.word_hashes.take(words.word), words.sentences, ids)
    return _by_token(ids)


def chunk_context(words: Tokens, tags: Array) -> TokenFeatures:
    ids = np.empty((len(words.word), 5), np.uint64)
    _tag_patterns(words.word_hashes.take(words.word), tags, words.sentences, ids)
    return _by_token(ids)
