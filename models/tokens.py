"""Tokens of a batch of documents, as flat arrays that keep their offsets.

A token is a run of letters, a run of digits, one Greek letter or one symbol, so `IL-2Rα` has five. The
breaks are this fine because the corpora's mentions start and end inside words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, gather_strings, hash_range, kernel, slot_of, string_buffers
from medlode.models.characters import DIGIT, LOWER, SPACE, character_classes, class_of, decode


@dataclass(frozen=True)
class Tokens:
    """Tokens are numbered through the whole batch, and so are sentences. Integer arrays are `int32`."""

    text: Array  # UTF-8 bytes of each document in turn: its title, a line break, its abstract
    start: Array  # per token: its byte range in `text`
    end: Array
    start_char: Array  # per token: its range in code points within its passage
    end_char: Array
    word: Array  # per token: its row in `words`
    words: pa.Array  # the batch's distinct words, as spelled
    word_hashes: Array  # `hash_strings(words)`, which are the same in every batch
    sentences: Array  # sentence s holds the tokens `sentences[s]:sentences[s + 1]`
    passage: Array  # per sentence: 0 in the title, 1 in the abstract
    documents: Array  # document d holds the sentences `documents[d]:documents[d + 1]`

    @cached_property
    def document_tokens(self) -> Array:
        """Document d holds the tokens `document_tokens[d]:document_tokens[d + 1]`."""
        return self.sentences[self.documents]

    def sentence_of(self, tokens: Array) -> Array:
        return (np.searchsorted(self.sentences, tokens, "right") - 1).astype(np.int32)

    def document_of(self, tokens: Array) -> Array:
        return (np.searchsorted(self.document_tokens, tokens, "right") - 1).astype(np.int32)

    def covering(self, spans: Sequence[tuple[int, str, int, int]]) -> tuple[Array, Array]:
        """The tokens that cover each (document, passage, start, end), within the first one's sentence."""
        everyone = np.arange(len(self.word))
        sentence = self.sentence_of(everyone)
        passage = (2 * self.document_of(everyone) + self.passage[sentence]).astype(np.int64) << 32
        rows = [
            ((2 * document + (name == "abstract")) << 32, start, end) for document, name, start, end in spans
        ]
        origin, start, end = np.array(rows, np.int64).reshape(-1, 3).T
        first = np.searchsorted(passage + self.end_char, origin + start, "right")
        last = np.searchsorted(passage + self.start_char, origin + end)
        return first, np.minimum(last, self.sentences[1:][sentence[np.minimum(first, len(sentence) - 1)]])

    def text_of(self, first: Array, end: Array) -> pa.Array:
        """The text of the token ranges `first:end`."""
        return gather_strings(self.text, self.start[first], self.end[end - 1])


@kernel
def _scan(
    text: Array,
    passage_bytes: Array,
    spans: Array,
    classes: Array,
    out: Array,
    sentences: Array,
) -> int:
    """Fill `out` with each token's offsets. `spans` has a column (passage, start, end) per sentence."""
    count = at = char = limit = 0
    passage = -1
    for sentence in range(spans.shape[1]):
        if spans[0, sentence] != passage:
            passage = spans[0, sentence]
            at, limit, char = passage_bytes[passage], passage_bytes[passage + 1] - 1, 0
        while char < spans[1, sentence] and at < limit:
            at += decode(text, at)[1]
            char += 1
        stop = spans[2, sentence]
        while char < stop and at < limit:
            code, size = decode(text, at)
            kind = min(class_of(classes, code), LOWER)
            out[0, count], out[2, count] = at, char
            at += size
            char += 1
            while kind >= DIGIT and char < stop and at < limit:
                code, size = decode(text, at)
                if min(class_of(classes, code), LOWER) != kind:
                    break
                at += size
                char += 1
            out[1, count], out[3, count] = at, char
            count += kind != SPACE
        sentences[sentence + 1] = count
    return count


@kernel
def _intern(text: Array, start: Array, end: Array) -> tuple[Array, Array, Array]:
    """Number the distinct words: each token's word, and each word's first token and hash."""
    word = np.empty(len(start), np.int32)
    first = np.empty(len(start), np.int32)
    hashes = np.empty(len(start), np.uint64)
    table, numbers = np.zeros(1024, np.uint64), np.empty(1024, np.int32)
    count = token = 0
    while token < len(start):
        table, numbers = np.zeros(4 * len(table), np.uint64), np.empty(4 * len(table), np.int32)
        for known in range(count):
            slot = slot_of(table, hashes[known])
            table[slot], numbers[slot] = hashes[known], known
        while token < len(start) and 2 * count < len(table):
            key = hash_range(text, start[token], end[token])
            slot = slot_of(table, key)
            if table[slot] == 0:
                table[slot], numbers[slot], first[count], hashes[count] = key, count, token, key
                count += 1
            word[token] = numbers[slot]
            token += 1
    return word, first[:count], hashes[:count]


def make_tokens(
    text: Array, offsets: Sequence[Array], sentences: Array, passage: Array, documents: Array
) -> Tokens:
    """Tokens at given places. `offsets` are `start`, `end`, `start_char` and `end_char`."""
    start, end, start_char, end_char = offsets
    word, first, hashes = _intern(text, start, end)
    words = gather_strings(text, start[first], end[first])
    return Tokens(text, start, end, start_char, end_char, word, words, hashes, sentences, passage, documents)


def tokenize(documents: pa.Table) -> Tokens:
    """Tokenise the `sentences` of each row's `title` and `abstract`."""
    text, offsets = string_buffers(
        pc.binary_join_element_wise(documents["title"], documents["abstract"], "\n")
    )
    # Each passage is followed by one byte that is not its own; after an abstract that byte is notional.
    passage_bytes = np.empty((len(documents), 3), np.int32)
    passage_bytes[:, 0] = offsets[:-1]
    passage_bytes[:, 1] = offsets[:-1] + np.diff(string_buffers(documents["title"])[1]) + 1
    passage_bytes[:, 2] = offsets[1:] + 1

    lists = documents["sentences"].combine_chunks()
    bounds = np.array(lists.offsets, np.int32)
    bounds -= bounds[0]
    names, starts, ends = lists.flatten().flatten()
    passage = np.array(pc.equal(names, "abstract").cast(pa.int32()))
    owner = np.repeat(np.arange(len(documents), dtype=np.int32), np.diff(bounds))
    spans = np.stack([3 * owner + passage, np.asarray(starts), np.asarray(ends)])

    out = np.empty((4, len(text) + 1), np.int32)
    sentences = np.zeros(len(passage) + 1, np.int32)
    count = _scan(text, passage_bytes.ravel(), spans, character_classes(), out, sentences)
    return make_tokens(text, [row[:count] for row in out], sentences, passage, bounds)


def tokens_of_words(sentences: Sequence[Sequence[str]]) -> Tokens:
    """Tokens that a corpus has already cut. Each sentence is a document, with a space after every word."""
    words = [word for sentence in sentences for word in sentence]
    text, offsets = string_buffers(pa.array([word + " " for word in words], pa.string()))
    counts = [len(sentence) for sentence in sentences]
    bounds = np.cumsum([0, *counts], dtype=np.int32)
    chars = np.cumsum([0, *(len(word) + 1 for word in words)], dtype=np.int32)
    origin = np.repeat(chars[bounds[:-1]], counts)
    places = (offsets[:-1].copy(), offsets[1:] - 1, chars[:-1] - origin, chars[1:] - 1 - origin)
    documents = np.arange(len(sentences) + 1, dtype=np.int32)
    return make_tokens(text, places, bounds, np.ones(len(sentences), np.int32), documents)
