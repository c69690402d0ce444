"""How features are written down, for training and for the compiled decoder alike.

A feature is a 64-bit hash whose lowest bits hold its reach: a feature of reach 2 has its own weights for
the token that bears it and for each token up to two away in the sentence. 0 means no feature.
"""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel, mix

MAX_REACH = 7


class WordFeatures(NamedTuple):
    """Features that follow from a word's spelling alone, so their weights are summed once per word."""

    ids: Array  # uint64 [word, column]
    values: Array  # float32 [word, column] for the first columns; the others have the value 1

    @classmethod
    def of(cls, columns: Sequence[Array], values: Array | None = None) -> "WordFeatures":
        ids = np.ascontiguousarray(np.column_stack(columns))
        return cls(ids, np.empty((len(ids), 0), np.float32) if values is None else values)


class TokenFeatures(NamedTuple):
    """Features that depend on a token's context: token t has `ids[bounds[t]:bounds[t + 1]]`."""

    bounds: Array  # int32
    ids: Array  # uint64

    @classmethod
    def of(cls, columns: Sequence[Array]) -> "TokenFeatures":
        ids = np.column_stack(columns)
        return cls(np.arange(0, ids.size + 1, ids.shape[1], dtype=np.int32), ids.ravel())


def kind(name: str) -> int:
    """A number for a kind of feature, which keeps equal values of different kinds apart."""
    return zlib.crc32(name.encode())


@inline
def feature(kind: int, value: Any, reach: int) -> Any:
    return (mix(kind, value) | np.uint64(1 << 63)) & ~np.uint64(MAX_REACH) | np.uint64(reach)


@kernel
def _column(kind: int, values: Array, reach: int) -> Array:
    ids = np.zeros(len(values), np.uint64)
    for row in range(len(values)):
        if values[row]:
            ids[row] = feature(kind, values[row], reach)
    return ids


def column(name: str, values: Array, reach: int = 0) -> Array:
    """One feature for each hash, number or truth value; none where that is 0."""
    return _column(kind(name), values.astype(np.uint64), reach)
