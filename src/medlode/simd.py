"""Vector instructions and prefetching for kernels.

Numba vectorises only long loops. The decoder's loops are short: a few states, a few types. These operations
work on eight numbers at once, and LLVM turns them into whatever instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its callers leave out the first argument, which its type does not say

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class Lanes(types.Type):
    """Eight `float64` values, with `+`, `*` and `/`."""

    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, kind: Any, place: Any, count: int) -> Any:
    """A pointer to `count` items at a place: a contiguous array and a flat position. Bounds checks apply."""
    array, at = context.make_array(kind)(context, builder, place[0]), place[1]
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _spread(builder: Any, value: Any, count: int) -> Any:
    empty = ir.VectorType(value.type, count)(ir.Undefined)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, _INT(0)), empty, ir.VectorType(_INT, count)(None)
    )


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in each lane."""
    return _LANES(types.float64), lambda _context, builder, _signature, given: _spread(
        builder, given[0], LANES
    )


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Eight `float32` or `float64` items."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        vector = builder.load(_pointer(context, builder, array, given, LANES), align=4)
        return vector if array.dtype == types.float64 else builder.fpext(vector, _VECTOR)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write eight `float64` items."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[2], _pointer(context, builder, array, given[:2], LANES), align=8)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def add_four(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """`target[to : to + 4] += factor * source[start : start + 4]`, in `float32`."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        place = _pointer(context, builder, target, given[:2], 4)
        added = builder.load(_pointer(context, builder, source, given[2:4], 4), align=4)
        added = builder.fmul(added, _spread(builder, given[4], 4))
        builder.store(builder.fadd(builder.load(place, align=4), added), place, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing an item into the processor's cache. A position outside the array does no harm."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        data = context.make_array(array)(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, to keep, data

    return types.void(array, types.intp), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), lambda _context, builder, _signature, given: getattr(
            builder, instruction
        )(*given)

    @overload(operation, inline="always")
    def on_lanes(left, right):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
