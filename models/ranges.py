"""Many ranges of positions at once."""

import numpy as np

from medlode.kernels import Array


def ranges(first: Array, end: Array) -> tuple[Array, Array]:
    """The positions in each range `first:end` in turn, and the bounds of each range among them."""
    sizes = np.maximum(end - first, 0)
    bounds = np.zeros(len(first) + 1, np.int32)
    np.cumsum(sizes, out=bounds[1:])
    return np.repeat(first - bounds[:-1], sizes) + np.arange(bounds[-1], dtype=np.int32), bounds


def owned_ranges(first: Array, end: Array) -> tuple[Array, Array]:
    """For each position in each range, the range's number and the position."""
    places, bounds = ranges(first, end)
    return np.repeat(np.arange(len(first), dtype=np.int32), np.diff(bounds)), places.astype(np.int32)
