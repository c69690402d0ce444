"""The compiled decoder: several CRFs over one set of features, with each word's weights summed once."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from medlode.kernels import Array, empty_table, insert_keys
from medlode.models.crf import lattice
from medlode.models.crf.features import TokenFeatures, WordFeatures
from medlode.models.crf.lattice import Batch, Tables
from medlode.models.crf.weights import Crf
from medlode.models.tokens import Tokens

_WORDS_AT_ONCE = 4096  # keeps the features of new words in the processor's cache


def _compile(crfs: Sequence[Crf], states: int) -> Tables:
    """Lay the weights out by feature. A weight of the first state becomes its negative on all the others."""
    width = len(crfs) * (states - 1)
    reach = max(int(np.abs(crf.offset).max(initial=0)) for crf in crfs)
    features, places, weights = [], [], []
    for number, crf in enumerate(crfs):
        starts = np.ones(len(crf.feature), bool)
        starts[1:] = (crf.feature[1:] != crf.feature[:-1]) | (crf.offset[1:] != crf.offset[:-1])
        dense = np.zeros((starts.sum(), len(crf.states)), np.float32)
        dense[np.cumsum(starts) - 1, crf.state] = crf.weight
        relative = dense[:, 1:] - dense[:, :1]
        rows, columns = np.nonzero(relative)
        features.append(crf.feature[starts][rows])
        places.append(
            (crf.offset[starts][rows].astype(int) + reach) * width + number * (states - 1) + columns
        )
        weights.append(relative[rows, columns])
    keys = empty_table(sum(np.count_nonzero(np.diff(part)) + 1 for part in features))
    slots = insert_keys(keys, np.concatenate(features))
    order = np.argsort(slots, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(slots, minlength=len(keys)))).astype(np.uint32)
    return Tables(
        keys,
        bounds,
        np.concatenate(places).astype(np.uint16)[order],
        np.concatenate(weights)[order],
        width,
        reach,
    )


class Decoder:
    """`describe` gives the features of words. It is called only for words that are not in the cache."""

    def __init__(
        self, crfs: Sequence[Crf], describe: Callable[[pa.Array], WordFeatures], cache_bytes: int = 128 << 20
    ) -> None:
        self.crfs = crfs
        self._describe = describe
        count = max(2, *(len(crf.states) for crf in crfs))
        self.tables = _compile(crfs, count)
        self._lock = threading.Lock()
        self._rows = np.empty((0, self.tables.width * (2 * self.tables.reach + 1)), np.float32)
        self._empty_cache(cache_bytes // self._rows.itemsize // self._rows.shape[1])

    def _empty_cache(self, capacity: int) -> None:
        """New arrays, since another thread may still be reading the old rows."""
        self._rows = np.zeros((capacity, self._rows.shape[1]), np.float32)
        self._words = empty_table(capacity)
        self._row_of_slot = np.zeros(len(self._words), np.int32)  # row 0 is never used
        self._used = 1

    def _word_rows(self, tokens: Tokens) -> tuple[Array, Array]:
        if self._used + len(tokens.words) > len(self._rows):
            self._empty_cache(max(len(self._rows), len(tokens.words) + 1))
        slots = insert_keys(self._words, tokens.word_hashes)
        unseen = np.flatnonzero(self._row_of_slot[slots] == 0)
        for start in range(0, len(unseen), _WORDS_AT_ONCE):
            some = unseen[start : start + _WORDS_AT_ONCE]
            features = self._describe(tokens.words.take(some))
            first, self._used = self._used, self._used + len(some)
            lattice.sum_words(self.tables, *features, self._rows[first : self._used].ravel())
            self._row_of_slot[slots[some]] = np.arange(first, self._used)
        return self._rows, self._row_of_slot[slots]

    def batch(self, tokens: Tokens, features: TokenFeatures) -> Batch:
        with self._lock:
            rows, row_of_word = self._word_rows(tokens)
        return Batch(rows, row_of_word.take(tokens.word), tokens.sentences, *features)

    def buffer(self, batch: Batch) -> Array:
        """Room for `lattice.score` of the longest sentence."""
        longest = np.diff(batch.sentences).max(initial=0)
        return np.empty((longest + 2 * self.tables.reach) * self.tables.width, np.float32)

    def _column(self, crf: int) -> int:
        return crf * self.tables.width // len(self.crfs)

    def _moves(self) -> Array:
        """[CRF, from, to]: the odds of each transition against staying in the first state."""
        count = self.tables.width // len(self.crfs) + 1
        moves = np.zeros((len(self.crfs), count, count))
        for move, crf in zip(moves, self.crfs, strict=True):
            move[: len(crf.states), : len(crf.states)] = np.exp(crf.transitions - crf.transitions[0, 0])
        return moves

    def viterbi(self, batch: Batch, crf: int = 0) -> Array:
        """Each token's state on the best path, as a position in the CRF's `states`."""
        out = np.empty(len(batch.row), np.int16)
        lattice.viterbi(
            self.tables, batch, self.buffer(batch), self._column(crf), self.crfs[crf].transitions, out
        )
        return out

    def marginals(self, batch: Batch, crf: int = 0) -> Array:
        """[token, state]: probabilities."""
        count = len(self.crfs[crf].states)
        out = np.empty((len(batch.row), count))
        moves = self._moves()[crf]
        lattice.marginals(self.tables, batch, self.buffer(batch), self._column(crf), moves, (0,) * count, out)
        return out

    def likely_spans(self, batch: Batch, floor: float) -> tuple[Array, Array]:
        """The rows (first, end, CRF) of every span whose probability is above `floor`, and those probabilities.

        A state's name ends in its tag: B and S open a span, I and E continue it, and the first state is O.
        """
        moves = self._moves()
        roles = np.zeros(moves.shape[:2], np.int8)
        for role, crf in zip(roles, self.crfs, strict=True):
            role[: len(crf.states)] = [
                {"B": 1, "S": 1, "I": 2, "E": 2}.get(name[-1], 0) for name in crf.states
            ]
        states, buffer = (0,) * moves.shape[1], self.buffer(batch)
        found = len(batch.row) // 2 + 16
        while True:
            spans, chances = np.empty((3, found), np.int32), np.empty(found)
            found = lattice.likely_spans(
                self.tables, batch, buffer, moves, states, roles, floor, spans, chances
            )
            if found <= len(chances):
                return spans[:, :found], chances[:found]
