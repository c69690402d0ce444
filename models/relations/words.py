"""What extractors know of each distinct word: its stem, cue class and Brown cluster."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from medlode.kernels import (
    Array,
    empty_table,
    hash_strings,
    insert_keys,
    kernel,
    mix,
    slot_of,
    string_buffers,
)
from medlode.models.relations import cues
from medlode.models.tokens import Tokens

# The columns that describe a word. The last three depend on its sentence, and are filled in by parsing.
WORD, STEM, CUE, FORM, CLUSTER, FLAGS, TAG, SEGMENT, HEAD = range(9)
COLUMNS = HEAD + 1
IS_FILLER, IS_PLAIN, IS_NAME, IS_GLUE, IS_MODIFIER, IS_NOT_VERB = (1 << bit for bit in range(6))
# Rows that come before a batch's words: a word such as "pH7", and a mention by its role (1 to 3).
CODE_ROW, FIRST_WORD_ROW = 0, 4

_STEM_BYTES = 5
_CLUSTER_WORDS = 24_000
_CLUSTER_BITS = 10
_HIGH_BIT = np.uint64(1 << 63)


@kernel
def _fold(data: Array, offsets: Array, keys: Array, stems: Array, prefixes: Array, found: Array) -> None:
    """Hash each word and its stem without regard to case, and find its longest prefix in a table."""
    for word in range(len(keys)):
        key = np.uint64(0)
        for at in range(offsets[word], offsets[word + 1]):
            key = mix(key, data[at] + 32 * (65 <= data[at] <= 90)) | _HIGH_BIT
            if at - offsets[word] < _STEM_BYTES:
                stems[word] = key
            slot = slot_of(prefixes, key)
            if prefixes[slot]:
                found[word] = slot
        keys[word] = key


@kernel
def _find(table: Array, values: Array, keys: Array, found: Array) -> None:
    for at in range(len(keys)):
        slot = slot_of(table, keys[at])
        if table[slot]:
            found[at] = values[slot]


def _folded(words: pa.Array, prefixes: Array) -> tuple[Array, Array, Array]:
    keys, stems = np.zeros((2, len(words)), np.uint64)
    slots = np.full(len(words), -1, np.int32)
    _fold(*string_buffers(words), keys, stems, prefixes, slots)
    return keys, stems, slots


def _keys(words: list[str]) -> Array:
    return _folded(pa.array(words, pa.string()), empty_table(0))[0]


def _table(keys: Array, values: Array | list[int]) -> tuple[Array, Array]:
    """A hash table and its values, which end with a spare 0 for the slot -1."""
    table = empty_table(4 * len(keys))
    stored = np.zeros(len(table) + 1, np.int32)
    stored[insert_keys(table, np.array(keys))] = values
    return table, stored


def pack_clusters(path: Path | None) -> dict[str, Array]:
    """The start of the commonest words' cluster paths, as arrays for a bundle."""
    from medlode.models.words.files import read_paths

    words, paths = (
        ([], []) if path is None else (x[:_CLUSTER_WORDS].to_pylist() for x in read_paths(path)[:2])
    )
    clusters = np.array([int(f"1{bits[:_CLUSTER_BITS]}", 2) for bits in paths], np.int16)
    return {"cluster_keys": _keys(words), "clusters": clusters}


class WordDescriber:
    def __init__(self, cluster_keys: Array, clusters: Array) -> None:
        listed = {word: cue for cue, words in cues.CUES.items() for word in words.split()}
        prefixes = {word[:-1]: cue for word, cue in listed.items() if word[1:].endswith("*")}
        spelled = {word: cue for word, cue in listed.items() if word.isupper()}
        whole = {word: cue for word, cue in listed.items() if not (word.isupper() or word[1:].endswith("*"))}
        self._prefixes = _table(_keys(list(prefixes)), list(prefixes.values()))
        self._whole = _table(_keys(list(whole)), list(whole.values()))
        self._spelled = _table(hash_strings(pa.array(list(spelled))), list(spelled.values()))
        self._clusters = _table(cluster_keys, clusters)

    def describe(self, tokens: Tokens) -> Array:
        """A row of `COLUMNS` for each of the batch's words, from `FIRST_WORD_ROW` on."""
        data, offsets = string_buffers(tokens.words)
        keys, stems, slots = _folded(tokens.words, self._prefixes[0])
        first, last = data[offsets[:-1]] | 32, data[offsets[1:] - 1] | 32
        digits = (data[offsets[:-1]] >= ord("0")) & (data[offsets[:-1]] <= ord("9"))
        letters = ((first >= ord("a")) & (first <= ord("z"))) | (first >= 128)
        cue = np.where(letters, self._prefixes[1][slots], cues.FILLER).astype(np.int32)
        _find(*self._whole, keys, cue)
        _find(*self._spelled, tokens.word_hashes, cue)
        cluster = np.zeros(len(keys), np.int32)
        _find(*self._clusters, keys, cluster)
        keys[digits] = stems[digits] = FIRST_WORD_ROW

        rows = np.zeros((FIRST_WORD_ROW + len(keys), COLUMNS), np.int32)
        words = rows[FIRST_WORD_ROW:]
        words[:, WORD], words[:, STEM], words[:, CUE], words[:, CLUSTER] = keys, stems, cue, cluster
        # A last letter tells "binds" from "binding" and "bound"; a preposition stands for itself.
        words[:, FORM] = np.where(
            cue == cues.PREPOSITION, words[:, WORD], cue + 256 * (cue >= cues.BIND) * last
        )
        words[:, FLAGS] = (
            IS_FILLER * (cue == cues.FILLER)
            + IS_PLAIN * (cue == cues.PLAIN)
            + IS_GLUE * (digits | (letters & (cue != cues.JOINT)))
        )
        rows[1:FIRST_WORD_ROW] = -np.arange(1, FIRST_WORD_ROW)[:, None]
        rows[1:FIRST_WORD_ROW, [CUE, FLAGS]] = cues.NAME, IS_NAME
        rows[CODE_ROW, FLAGS] = IS_PLAIN
        return rows
