"""Sixteen float32 lanes as one value in a kernel, with +, -, *, /, <= and != lane by lane.

LLVM lowers a value to one AVX-512, two AVX2 or four NEON registers. The lane count never changes, so neither
does the order of any sum.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from datot.arrays import Array
from datot.inference.compiled import I32

LANES = 16
_FLOATS, _INTS, _BITS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), I32, ir.IntType(1)))


def padded(topics: int) -> int:
    """The width of a table's row: the topics, and zeros up to a whole number of vectors."""
    return -(-topics // LANES) * LANES


def aligned_zeros(size: int, dtype: Any) -> Array:
    """An array that starts on a cache line and shares its last line with nothing else."""
    size *= np.dtype(dtype).itemsize
    spare = np.zeros(size + 128, np.uint8)
    return np.asarray(spare[-spare.ctypes.data % 64 :][:size].view(dtype))


class _Vector(types.Type):  # type: ignore[misc]
    pass


Lanes, Mask = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == Lanes else _BITS)


def _define(operation: Any, result: Any, emit: Any) -> None:
    type_callable(operation)(lambda _: lambda a, b: result if a == b == Lanes else None)
    lower_builtin(operation, _Vector, _Vector)(lambda _, builder, __, args: emit(builder, *args))


_define(operator.add, Lanes, ir.IRBuilder.fadd)
_define(operator.sub, Lanes, ir.IRBuilder.fsub)
_define(operator.mul, Lanes, ir.IRBuilder.fmul)
_define(operator.truediv, Lanes, ir.IRBuilder.fdiv)
_define(operator.le, Mask, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(operator.ne, Mask, lambda builder, a, b: builder.fcmp_unordered("!=", a, b))


def _address(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """pointer[index:index + 16], from float32 or int32."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if pointer.dtype == types.float32:
            return builder.load(_address(builder, args[0], args[1], _FLOATS), align=4)
        return builder.sitofp(builder.load(_address(builder, args[0], args[1], _INTS), align=4), _FLOATS)

    return Lanes(pointer, types.int64), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, value: Any) -> Any:
    """pointer[index:index + 16] = value, to float32 or int32."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        vector = args[2] if pointer.dtype == types.float32 else builder.fptosi(args[2], _INTS)
        builder.store(vector, _address(builder, args[0], args[1], vector.type), align=4)

    return types.void(pointer, types.int64, Lanes), emit


@intrinsic
def gather(_: Any, pointer: Any, indices: Any) -> Any:
    """pointer[indices], from float32. Indices are exact below 2**24."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        whole, result = builder.fptosi(args[1], _INTS), ir.Constant(_FLOATS, ir.Undefined)
        for lane in map(I32, range(LANES)):
            value = builder.load(builder.gep(args[0], [builder.extract_element(whole, lane)]))
            result = builder.insert_element(result, value, lane)
        return result

    return Lanes(pointer, Lanes), emit


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """One number in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), args[0], I32(0))
        return builder.shuffle_vector(first, first, ir.Constant(_INTS, [0] * LANES))

    return Lanes(types.float32), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, ..., 15."""
    return Lanes(), lambda *_: ir.Constant(_FLOATS, [float(lane) for lane in range(LANES)])


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return Lanes(Mask, Lanes, Lanes), lambda _, builder, __, args: builder.select(*args)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once on every CPU."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{LANES}f32"), args)

    return Lanes(Lanes, Lanes, Lanes), emit


@intrinsic
def transpose(_: Any, square: Any) -> Any:
    """Transpose 16 x 16 float32 in place."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        addresses = [_address(builder, args[0], I32(row * LANES), _FLOATS) for row in range(LANES)]
        rows = [builder.load(address, align=4) for address in addresses]
        for bit in (1, 2, 4, 8):  # Swap this bit of the row number with the same bit of the column number.
            upper = ir.Constant(_INTS, [LANES + c - bit if c & bit else c for c in range(LANES)])
            lower = ir.Constant(_INTS, [LANES + c if c & bit else c + bit for c in range(LANES)])
            rows = [
                builder.shuffle_vector(rows[r & ~bit], rows[r | bit], lower if r & bit else upper) for r in range(LANES)
            ]
        for row, address in zip(rows, addresses, strict=True):
            builder.store(row, address, align=4)

    return types.void(square), emit


def _across(combine: Any) -> Any:
    """Combine the lanes pairwise, always in the same order, and give the result in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value = args[0]
        for bit in (8, 4, 2, 1):
            partners = ir.Constant(_INTS, [lane ^ bit for lane in range(LANES)])
            value = combine(builder, value, builder.shuffle_vector(value, value, partners))
        return value

    return Lanes(Lanes), emit


@intrinsic
def sum_across(_: Any, value: Any) -> Any:
    return _across(ir.IRBuilder.fadd)


@intrinsic
def max_across(_: Any, value: Any) -> Any:
    return _across(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def first_lane(_: Any, value: Any) -> Any:
    return types.float32(Lanes), lambda _, builder, __, args: builder.extract_element(args[0], I32(0))


@intrinsic
def exponent_of(_: Any, value: Any) -> Any:
    """floor(log2(value)), for positive normal numbers."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _INTS), ir.Constant(_INTS, [23] * LANES))
        return builder.sitofp(builder.sub(biased, ir.Constant(_INTS, [127] * LANES)), _FLOATS)

    return Lanes(Lanes), emit


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """2 ** exponent, for whole numbers from -126 to 127."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        biased = builder.add(builder.fptosi(args[0], _INTS), ir.Constant(_INTS, [127] * LANES))
        return builder.bitcast(builder.shl(biased, ir.Constant(_INTS, [23] * LANES)), _FLOATS)

    return Lanes(Lanes), emit


@intrinsic
def add_rounded(_: Any, pointer: Any, index: Any, value: Any) -> Any:
    """pointer[index:index + 16] += the nearest whole numbers to value, in int64."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        longs = ir.VectorType(ir.IntType(64), LANES)
        rint = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), "llvm.rint.v16f32")
        address, whole = _address(builder, args[0], args[1], longs), builder.fptosi(builder.call(rint, args[2:]), longs)
        builder.store(builder.add(builder.load(address, align=8), whole), address, align=8)

    return types.void(pointer, types.int64, Lanes), emit
