"""Sixteen floats as one value, for kernels. They add, subtract and multiply, with each other or with a scalar.

Every lane goes through the same instructions, in the order written. So a frame's result has the same bits wherever the
frame lies in a batch, which neither BLAS nor the compiler's own vectoriser promises.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """The value itself, or a scalar in every lane."""
    if kind == _lanes:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_vector(context, builder, *pair) for pair in zip(kinds, values, strict=True)))

    return _lanes(*kinds), generate


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    start = context.make_array(array)(context, builder, values[0]).data
    return builder.gep(start, [values[1]])


def _load(context: Any, array: Any, position: Any) -> Any:
    """The lanes from a flat position of a float32 array on. No bound is checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, array, values), _VECTOR.as_pointer()), align=4)

    return (_lanes(array, types.intp), generate) if array.dtype == types.float32 else None


def _spread(context: Any, array: Any, position: Any) -> Any:
    """The number at a flat position of an array, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _vector(context, builder, array.dtype, builder.load(_address(context, builder, array, values)))

    return _lanes(array, types.intp), generate


def _store(context: Any, array: Any, position: Any, value: Any) -> Any:
    """Write the lanes from a flat position of a float32 array on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, values), _VECTOR.as_pointer())
        builder.store(_vector(context, builder, value, values[2]), address, align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, value), generate) if array.dtype == types.float32 else None


def _fill(context: Any, value: Any) -> Any:
    """A scalar in every lane."""
    return _lanewise(lambda builder, vector: vector, value)


def _multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, in one instruction where the processor has it."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), vectors)

    return _lanewise(emit, a, b, c)


def _larger(context: Any, a: Any, b: Any) -> Any:
    """The larger of the two, lane by lane."""
    return _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


def _define(operation: Any, instruction: str) -> None:
    apply = intrinsic(lambda context, a, b: _lanewise(getattr(ir.IRBuilder, instruction), a, b))
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


for _operation, _instruction in {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}.items():
    _define(_operation, _instruction)

load: Callable[[np.ndarray, int], Any] = cast(Any, intrinsic(_load))
spread: Callable[[np.ndarray, int], Any] = cast(Any, intrinsic(_spread))
store: Callable[[np.ndarray, int, Any], None] = cast(Any, intrinsic(_store))
fill: Callable[[float], Any] = cast(Any, intrinsic(_fill))
multiply_add: Callable[[Any, Any, Any], Any] = cast(Any, intrinsic(_multiply_add))
larger: Callable[[Any, Any], Any] = cast(Any, intrinsic(_larger))
