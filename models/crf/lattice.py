"""Kernels that add up the weights of features into each token's scores.

Scores are relative to each CRF's first state, which so needs no column. The CRFs of one decoder lie side by
side: a token has `width` scores, as [state, CRF]. A feature or a word has a row of weights that holds the
scores of all tokens within its reach, so it is added to a sentence's scores in one sweep.
"""

from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, home_slot, inline, kernel, slot_of
from medlode.models.crf.features import MAX_REACH
from medlode.simd import add_four, prefetch

_AHEAD = 8  # how far ahead memory is asked for; waiting for it would be most of the cost
_LINE = 16  # `float32` values in a line of the processor's cache


class Tables(NamedTuple):
    keys: Array  # the features, in a table for `slot_of`
    starts: Array  # per slot: where its row starts in `weights`, 0 if it is empty
    weights: Array  # float32; each row is padded to a multiple of four
    width: int
    reach: int


class Batch(NamedTuple):
    rows: Array  # [row, place]: summed weights of words
    row: Array  # per token
    sentences: Array
    bounds: Array  # as in `TokenFeatures`
    located: Array  # `locate` of its ids


@kernel
def locate(tables: Tables, ids: Array) -> Array:
    """Each feature's start in `weights`, with its reach in the lowest bits. 0 if it has no weights."""
    located = np.empty(len(ids), np.uint32)
    for at in range(len(ids)):
        coming = home_slot(tables.keys, ids[min(at + 2 * _AHEAD, len(ids) - 1)])
        prefetch(tables.keys, coming)
        prefetch(tables.starts, coming)
        start = tables.starts[slot_of(tables.keys, ids[at])]
        located[at] = start * (MAX_REACH + 1) + np.int64(ids[at] & np.uint64(MAX_REACH)) if start else 0
    return located


@inline
def _add_feature(tables: Tables, located: Array, at: int, value: Any, out: Array, origin: int) -> None:
    """Add a feature's row to the window that starts at `origin`."""
    coming = located[np.uint64(min(at + _AHEAD, len(located) - 1))] // (MAX_REACH + 1)
    for line in range(4):
        prefetch(tables.weights, coming + line * _LINE)
    start, reach = divmod(located[np.uint64(at)], MAX_REACH + 1)
    if start:
        origin += (tables.reach - reach) * tables.width
        for place in range(0, (2 * reach + 1) * tables.width, 4):
            add_four(out, origin + place, tables.weights, start + place, value)


@kernel
def sum_words(
    tables: Tables, located: Array, columns: Array, bounds: Array, values: Array, out: Array
) -> None:
    """Add to each word's row the features `bounds[word]:bounds[word + 1]`, which came from these columns."""
    for word in range(len(out)):
        for at in range(bounds[word], bounds[word + 1]):
            value = values[word, columns[at]] if columns[at] < values.shape[1] else np.float32(1)
            _add_feature(tables, located, at, value, out, word * out.shape[1])


@inline
def score(tables: Tables, batch: Batch, first: int, end: int, buffer: Array) -> Any:
    """Score a sentence into a `Decoder.buffer`. Returns the slice that holds it, flat as [token, column]."""
    width, size = tables.width, batch.rows.shape[1]
    for at in range((end - first) * width + size):
        buffer[np.uint64(at)] = 0
    for token in range(first, end):
        coming = batch.row[np.uint64(min(token + _AHEAD, len(batch.row) - 1))] * size
        for place in range(0, size, _LINE):
            prefetch(batch.rows, coming + place)
        origin, start = (token - first) * width, batch.row[np.uint64(token)] * size
        for place in range(0, size, 4):
            add_four(buffer, origin + place, batch.rows, start + place, 1.0)
        for at in range(batch.bounds[token], batch.bounds[token + 1]):
            _add_feature(tables, batch.located, at, np.float32(1), buffer, origin)
    return slice(width * tables.reach, width * (tables.reach + end - first))
