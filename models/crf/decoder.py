"""The compiled decoder: several CRFs over one set of features, with each word's weights summed once."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from medlode.kernels import Array, empty_table, insert_keys, kernel
from medlode.models.crf import lattice, paths
from medlode.models.crf.features import MAX_REACH, TokenFeatures, WordFeatures
from medlode.models.crf.lattice import Batch, Tables
from medlode.models.crf.trellis import Trellis
from medlode.models.crf.weights import Crf
from medlode.models.tokens import Tokens
from medlode.simd import LANES

_WORDS_AT_ONCE = 2048  # keeps the features of new words in the processor's cache


def _padded(sizes: Array | int) -> Array:
    return np.asarray(sizes + 3) // 4 * 4


@kernel
def _place(
    weights: Array, centres: Array, crf: tuple[Array, Array, Array], states: int, crfs: int, width: int
) -> None:
    """A weight of the first state becomes its negative on all the others."""
    offset, state, weight = crf
    for at in range(len(centres)):
        for other in range(1, states):
            if state[at] == other or state[at] == 0:
                weights[centres[at] + offset[at] * width + (other - 1) * crfs] += (
                    weight[at] if state[at] else -weight[at]
                )


def _compile(crfs: Sequence[Crf], states: int) -> Tables:
    width = len(crfs) * (states - 1)
    keys = empty_table(sum(int(np.count_nonzero(np.diff(crf.feature))) + 1 for crf in crfs))
    slots = [insert_keys(keys, crf.feature) for crf in crfs]
    reach = (keys & MAX_REACH).astype(np.int32)
    sizes = _padded((2 * reach + 1) * width) * (keys > 0)
    starts = (np.cumsum(sizes) - sizes + 4) * (keys > 0)
    weights, centres = np.zeros(sizes.sum() + 4, np.float32), starts + reach * width
    for number, crf in enumerate(crfs):
        _place(weights, centres[slots[number]] + number, crf[3:], len(crf.states), len(crfs), width)
    return Tables(keys, starts.astype(np.uint32), weights, width, int(reach.max()))


@kernel
def _listed(ids: Array) -> tuple[Array, Array, Array]:
    """The features of a [word, column] array that are not 0, their columns, and each word's bounds."""
    listed, columns = np.empty(ids.size + 1, np.uint64), np.empty(ids.size + 1, np.int16)
    bounds, count = np.zeros(len(ids) + 1, np.int64), 0
    for word in range(len(ids)):
        for column in range(ids.shape[1]):
            listed[count], columns[count] = ids[word, column], column
            count += ids[word, column] != 0
        bounds[word + 1] = count
    return listed[:count], columns, bounds


class Decoder:
    """`describe` gives the features of words. It is called only for words that are not in the cache."""

    def __init__(
        self, crfs: Sequence[Crf], describe: Callable[[pa.Array], WordFeatures], cache_bytes: int = 128 << 20
    ) -> None:
        self.crfs = crfs
        self._describe = describe
        self._states = max(2, *(len(crf.states) for crf in crfs))
        self.tables = _compile(crfs, self._states)
        self._lock = threading.Lock()
        # Three spare places take the padding of a feature's row that ends with the window.
        self._row_size = int(
            _padded(self.tables.width * (2 * self.tables.reach + 1) + 3 * (self.tables.width % 4 > 0))
        )
        self._empty_cache(cache_bytes // (4 * self._row_size))

    def _empty_cache(self, capacity: int) -> None:
        """New arrays, since another thread may still be reading the old rows."""
        self._rows = np.zeros((capacity, self._row_size), np.float32)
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
            ids, columns, bounds = _listed(features.ids)
            first, self._used = self._used, self._used + len(some)
            rows = self._rows[first : self._used]
            lattice.sum_words(
                self.tables, lattice.locate(self.tables, ids), columns, bounds, features.values, rows
            )
            self._row_of_slot[slots[some]] = np.arange(first, self._used)
        return self._rows, self._row_of_slot[slots]

    def batch(self, tokens: Tokens, features: TokenFeatures) -> Batch:
        with self._lock:
            rows, row_of_word = self._word_rows(tokens)
        located = lattice.locate(self.tables, features.ids)
        return Batch(rows, row_of_word.take(tokens.word), tokens.sentences, features.bounds, located)

    def buffer(self, batch: Batch) -> Array:
        """Room for `lattice.score` of the longest sentence, and for vectors that read past its end."""
        return np.zeros(_longest(batch) * self.tables.width + self._row_size + LANES, np.float32)

    def _trellis(self, batch: Batch, crf: int) -> Trellis:
        return Trellis.of(
            [own.transitions for own in self.crfs[crf : crf + LANES]], self._states, _longest(batch)
        )

    def viterbi(self, batch: Batch, crf: int = 0) -> Array:
        """Each token's state on the best path, as a position in the CRF's `states`."""
        out = np.empty(len(batch.row), np.int16)
        paths.viterbi(
            self.tables, batch, self.buffer(batch), crf, len(self.crfs), self.crfs[crf].transitions, out
        )
        return out

    def marginals(self, batch: Batch, crf: int = 0) -> Array:
        """[token, state]: probabilities."""
        out = np.empty((len(batch.row), len(self.crfs[crf].states)))
        paths.marginals(self.tables, batch, self.buffer(batch), crf, self._trellis(batch, crf), out)
        return out

    def _spans_from(self, batch: Batch, crf: int, floor: float) -> tuple[Array, Array]:
        roles = np.zeros((2, self._states, LANES))
        for lane, own in enumerate(self.crfs[crf : crf + LANES]):
            roles[:, : len(own.states), lane] = [
                [name[-1] in tags for name in own.states] for tags in ("BS", "IE")
            ]
        work = self.tables, batch, self.buffer(batch), crf, self._trellis(batch, crf), roles, floor
        found = len(batch.row) // 2 + 16
        while True:
            spans, chances = np.empty((found, 3), np.int32), np.empty(found)
            found = paths.likely_spans(*work, spans, chances)
            if found <= len(chances):
                return spans[:found], chances[:found]

    def likely_spans(self, batch: Batch, floor: float) -> tuple[Array, Array]:
        """The rows (first, end, CRF) of every span that is likelier than `floor`, and its probability.

        A state's name ends in its tag: B and S open a span, I and E continue it, and the first state is O.
        """
        spans, chances = zip(
            *(self._spans_from(batch, crf, floor) for crf in range(0, len(self.crfs), LANES)), strict=True
        )
        return np.concatenate(spans).T, np.concatenate(chances)


def _longest(batch: Batch) -> int:
    return int(np.diff(batch.sentences).max(initial=0))
