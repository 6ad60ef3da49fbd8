"""Sixteen floats side by side, or `WIDE` of them, as one value in compiled code.

LLVM turns them into the vector instructions of whatever processor it runs on. They take + − × /, with each other and
with numbers. A position is a flat index into a contiguous array, and nothing checks it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from svkit.jit import helper

LANES = 16
ROWS = 4  # of `four_products`: enough sums at once to keep the multipliers busy, and few enough for the registers
CHOSEN: str | None = config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES = binding.get_host_cpu_features().flatten() if CHOSEN is None else CHOSEN  # what numba compiles for
WIDE = 64 if "+avx512f" in FEATURES else LANES  # the most lanes whose four sums fit in the registers
INT = ir.IntType(32)

Lanes = Any


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} x {dtype}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    """LLVM's pointer into an array of the numba type `array`. The `values` are that array and a position."""
    return builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])


def _vector_address(context: Any, builder: Any, array: Any, values: Any, kind: _Lanes) -> Any:
    return builder.bitcast(address(context, builder, array, values), context.get_value_type(kind).as_pointer())


def _in_every_lane(builder: Any, number: Any, count: int = LANES) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, count)(ir.Undefined), number, INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, count)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Both as lanes: a number is rounded to the type of the other."""
    both = signature.return_type
    return [
        value if kind == both else _in_every_lane(builder, context.cast(builder, value, kind, both.dtype), both.count)
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _define(operation: Any, build: Callable[..., Any]) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, _Lanes)), None)

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, _Lanes, types.Number)
    @lower_builtin(operation, types.Number, _Lanes)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *_operands(context, builder, signature, values))


def higher(a: Lanes, b: Lanes) -> Lanes:
    """The larger of the two, lane by lane."""


def lower(a: Lanes, b: Lanes) -> Lanes:
    """The smaller of the two, lane by lane."""


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(higher, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(lower, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's `intrinsic`, with a type that lets callers leave out the first parameter."""
    return intrinsic(definition)


def _loader(count: int) -> Callable[..., Any]:
    def load(_: Any, array: Any, position: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_vector_address(context, builder, array, values, signature.return_type), align=4)

        return _Lanes(array.dtype, count)(array, types.intp), generate

    return instruction(load)


load = _loader(LANES)  # load(array, position): the sixteen values from a position on
load_wide = _loader(WIDE)  # the same for `WIDE` values


@instruction
def spread(_: Any, array: Any, position: Any) -> Any:
    """The one value at a position, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _in_every_lane(builder, builder.load(address(context, builder, array, values)))

    return _Lanes(array.dtype)(array, types.intp), generate


@instruction
def store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """Write the lanes from a position on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _vector_address(context, builder, array, values, lanes), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype, lanes.count)), generate


@instruction
def doubles(_: Any, lanes: Any) -> Any:
    """Sixteen float32 as float64."""
    wider = ir.VectorType(ir.DoubleType(), LANES)
    return _Lanes(types.float64)(lanes), lambda _, builder, __, values: builder.fpext(values[0], wider)


@instruction
def at_least(_: Any, a: Any, b: Any) -> Any:
    """A number whose bit i says whether a ≥ b in lane i."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", *values), ir.IntType(a.count)), ir.IntType(64))

    return types.int64(a, a), generate


@instruction
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest bit that is set."""
    return types.uint64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@instruction
def count_lanes(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@instruction
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to load a position into the cache. One beyond the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.bitcast(address(context, builder, array, values), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, INT, INT, INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, INT(0), INT(2), INT(1)])  # to read, soon, as data

    return types.void(array, types.intp), generate


@instruction
def _value(_: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values))

    return array.dtype(array, types.intp), generate


def _four_products(count: int) -> Callable[..., tuple[Lanes, Lanes, Lanes, Lanes]]:
    load = _loader(count)

    def products(matrix: np.ndarray, rows: tuple[int, int, int, int], panel: np.ndarray, start: int) -> Any:
        """Four `rows` of a `matrix`, each times the matrix of `count` columns that lies in `panel` from `start` on.

        BLAS would first copy both into a layout of its own, which for such thin products costs as much as the
        arithmetic. Its sums also depend on a column's place, and these do not.
        """
        depth, pitch = matrix.shape[1], matrix.strides[0] // matrix.itemsize
        i, j, k, m = rows[0] * pitch, rows[1] * pitch, rows[2] * pitch, rows[3] * pitch
        x = load(panel, start)
        a, b, c, d = x * _value(matrix, i), x * _value(matrix, j), x * _value(matrix, k), x * _value(matrix, m)
        for step in range(1, depth):
            x = load(panel, start + step * count)
            a = a + x * _value(matrix, i + step)
            b = b + x * _value(matrix, j + step)
            c = c + x * _value(matrix, k + step)
            d = d + x * _value(matrix, m + step)
        return a, b, c, d

    return helper(products)


four_products, four_wide_products = _four_products(LANES), _four_products(WIDE)
