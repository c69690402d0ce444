"""What all Numba kernels share: the decorator, 64-bit hashing, a hash table, and views of Arrow strings."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
import pyarrow as pa
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

HASH_SEED = np.uint64(0xCBF29CE484222325)
_BYTE_PRIME = np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class _QuickCache(FunctionCache):
    """Numba's disk cache, without its loading of the whole compiler, which takes 0.4 s of every start."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk (in the user's cache if need be)."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _QuickCache(function)
    return compiled


def inline(function: Function) -> Function:
    """A small step of other kernels. It may not allocate, which spares it reference counting."""
    options: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


@inline
def mix(first: Any, second: Any) -> Any:
    """Hash two integers, in order, to a well-spread `uint64`."""
    value = (np.uint64(first) * _BYTE_PRIME + np.uint64(second) + _GOLDEN) * _GOLDEN
    value = (value ^ (value >> np.uint64(32))) * _GOLDEN
    return value ^ (value >> np.uint64(29))


@inline
def hash_range(values: Array, start: int, end: int) -> Any:
    """Hash `values[start:end]` (bytes or code points) to a `uint64` that is never 0."""
    value = HASH_SEED
    for at in range(start, end):
        value = (value ^ np.uint64(values[np.uint64(at)])) * _BYTE_PRIME
    return mix(value, 0) | np.uint64(1 << 63)


@inline
def home_slot(table: Array, key: Any) -> Any:
    """Where the search for a key starts."""
    return (key >> np.uint64(16)) & np.uint64(len(table) - 1)


@inline
def slot_of(table: Array, key: Any) -> Any:
    """The slot of an open-addressed table that holds `key`, else the empty one (0) where it belongs.

    The table's length is a power of two, and it is never full.
    """
    mask, slot = np.uint64(len(table) - 1), home_slot(table, key)
    while table[slot] != key and table[slot] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


def empty_table(capacity: int) -> Array:
    """A table for `slot_of` that stays at most half full with `capacity` keys."""
    return np.zeros(1 << int(2 * capacity + 1).bit_length(), np.uint64)


@kernel
def insert_keys(table: Array, keys: Array) -> Array:
    """Add non-zero keys to a table, and return the slot of each."""
    slots = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        slot = slot_of(table, keys[at])
        table[slot] = keys[at]
        slots[at] = slot
    return slots


def string_buffers(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """Read-only views of a `string` column: its UTF-8 bytes, and the `len + 1` offsets into them."""
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.combine_chunks()
    _, offsets, data = strings.buffers()
    views = (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1],
    )
    for view in views:
        view.flags.writeable = False  # Numba compiles anew for each kind of array, so give it one kind
    return views


@kernel
def _gather(data: Array, starts: Array, ends: Array, offsets: Array, out: Array) -> None:
    for row in range(len(starts)):
        for at in range(ends[row] - starts[row]):
            out[offsets[row] + at] = data[starts[row] + at]


def gather_strings(data: Array, starts: Array, ends: Array) -> pa.Array:
    """The byte ranges `data[start:end]` as a `string` column."""
    offsets = np.zeros(len(starts) + 1, np.int32)
    np.cumsum(ends - starts, out=offsets[1:])
    out = np.empty(offsets[-1], np.uint8)
    _gather(data, starts, ends, offsets, out)
    return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(out))


@kernel
def _hash_ranges(data: Array, offsets: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_range(data, offsets[row], offsets[row + 1])
    return hashes


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Array:
    """`hash_range` of each string's UTF-8 bytes."""
    return _hash_ranges(*string_buffers(strings))
