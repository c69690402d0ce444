"""What one mention tells about another in the same document."""

import numpy as np

from medlode.kernels import Array

_SPREAD = np.uint64(0xD6E8FEB86659FD93)


def in_document(document: Array, keys: Array) -> Array:
    """Keys that are equal only within one document."""
    return keys.astype(np.uint64) + document.astype(np.uint64) * _SPREAD


def first_equal(wanted: Array, offered: Array) -> Array:
    """For each wanted key, the position of the first equal one in `offered`, or -1."""
    if not len(offered):
        return np.full(len(wanted), -1)
    order = np.argsort(offered, kind="stable")
    found = order[np.minimum(np.searchsorted(offered[order], wanted), len(order) - 1)]
    return np.where(offered[found] == wanted, found, -1)
