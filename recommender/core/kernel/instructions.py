"""Four machine instructions that numba does not emit by itself. LLVM supplies them for any CPU."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64

# numba supplies each function's first argument, so callers leave it out.
instruction: Callable[..., Callable[..., Any]] = intrinsic


@instruction
def reaching(_typing: Any, numbers: Any, start: Any, floor: Any) -> Any:
    """A mask whose bit i says whether `numbers[start + i] >= floor`. All LANES of them must exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        vector = ir.VectorType(ir.IntType(32), LANES)
        some = builder.load(builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer()), align=4)
        floors = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        floors = builder.shuffle_vector(floors, floors, vector(None))
        return builder.bitcast(builder.icmp_signed(">=", some, floors), ir.IntType(LANES))

    return types.uint64(types.int32[::1], types.int64, types.int32), generate


@instruction
def count_ones(_typing: Any, mask: Any) -> Any:
    """How many of the mask's bits are set."""
    return types.int64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


@instruction
def lowest_one(_typing: Any, mask: Any) -> Any:
    """The position of the mask's lowest set bit."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(*arguments, ir.IntType(1)(0))

    return types.int64(types.uint64), generate


@instruction
def prefetch(_typing: Any, array: Any, at: Any) -> Any:
    """Start loading `array[at]` into the cache. It need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, to keep, and of data

    return types.void(array, types.uint64), generate
