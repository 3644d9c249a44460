"""How kernels are compiled, and the few machine operations that numba lacks.

Kernels never use fastmath: every float operation is rounded as IEEE 754 says, so all CPUs give the same bits.
"""

from typing import Any, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from datot.kernel_cache import Function, cached_njit

Pointer = Any
I32 = ir.IntType(32)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, checks no bounds and cannot allocate."""
    return cached_njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, njit(error_model="numpy", _nrt=False, **options)(function))


@intrinsic
def pointers(_: Any, record: Any) -> Any:
    """The same named tuple with a pointer for each array, since indexing one skips the test for a negative index."""
    kinds = [types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in record]
    result = types.BaseTuple.from_types(kinds, record.instance_class)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        members = [
            context.make_array(kind)(context, builder, member).data if isinstance(kind, types.Array) else member
            for kind, member in zip(record, cgutils.unpack_tuple(builder, args[0]), strict=True)
        ]
        return context.make_tuple(builder, result, members)

    return result(record), emit


@intrinsic
def prefetch(_: Any, pointer: Any, index: Any) -> Any:
    """Start loading the cache line of pointer[index]."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        builder.call(hint, [address, I32(0), I32(3), I32(1)])

    return types.void(pointer, types.int64), emit


@intrinsic
def take_ticket(_: Any, counters: Any, index: Any) -> Any:
    """Add one to counters[index] atomically, and return the value before."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", builder.gep(args[0], [args[1]]), ir.IntType(64)(1), "acq_rel")

    return types.int64(counters, types.int64), emit


@intrinsic
def peek(_: Any, counters: Any, index: Any) -> Any:
    """Read a counter that other threads take tickets from."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load_atomic(builder.gep(args[0], [args[1]]), "acquire", 8)

    return types.int64(counters, types.int64), emit
