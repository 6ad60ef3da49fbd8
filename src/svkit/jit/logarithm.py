"""The logarithm of sixteen floats. NumPy's would need a pass of its own over the result."""

import math
from typing import Any

from llvmlite import ir
from numba import types

from svkit.jit import helper
from svkit.jit.simd import INT, LANES, Lanes, instruction

MANTISSA_BITS = 23
ROOT_OF_HALF = 0x3F35_04F3  # the bits of √½
LOG_2 = math.log(2)


@helper
def log(x: Lanes) -> Lanes:
    """log(m 2ᵉ) = e log 2 + 2 artanh((m − 1) / (m + 1)), by its series. x is float32, above 1e-37 and finite."""
    mantissa, exponent = _split(x)
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    return exponent * LOG_2 + s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@instruction
def _split(_: Any, x: Any) -> Any:
    """The m and e of x = m 2ᵉ, with m between √½ and √2."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers, floats = ir.VectorType(INT, LANES), values[0].type
        bits = builder.bitcast(values[0], integers)
        exponent = builder.ashr(builder.sub(bits, integers(ROOT_OF_HALF)), integers(MANTISSA_BITS))
        mantissa = builder.sub(bits, builder.shl(exponent, integers(MANTISSA_BITS)))
        parts = builder.bitcast(mantissa, floats), builder.sitofp(exponent, floats)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(x, 2)(x), generate
