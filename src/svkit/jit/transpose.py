"""Turning rows into columns inside the vector registers, which puts frames side by side and back."""

from typing import Any

from llvmlite import ir
from numba import types

from svkit.jit.simd import INT, address, instruction

TILE = 8
# In each round, two rows this far apart trade values. A number below 8 is a place in the first, and the rest in the
# second. These are the shuffles that processors do in one step.
ROUNDS = (
    (4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)),
    (2, (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)),
    (1, (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)),
)


@instruction
def transpose_tile(_: Any, source: Any, start: Any, pitch: Any, target: Any, place: Any, step: Any) -> Any:
    """target[place + i × step + j] = source[start + j × pitch + i] for i and j below 8, in the order of i."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def rows_of(kind: Any, array: Any, first: Any, distance: Any) -> list[Any]:
            pointer = ir.VectorType(context.get_value_type(kind.dtype), TILE).as_pointer()
            places = (builder.add(first, builder.mul(distance, distance.type(row))) for row in range(TILE))
            return [builder.bitcast(address(context, builder, kind, [array, own]), pointer) for own in places]

        rows = [builder.load(pointer, align=4) for pointer in rows_of(source, *values[:3])]
        for apart, *picks in ROUNDS:
            masks = [ir.VectorType(INT, TILE)(list(own)) for own in picks]
            rows = [
                builder.shuffle_vector(rows[i & ~apart], rows[i | apart], masks[i & apart > 0]) for i in range(TILE)
            ]
        for row, pointer in zip(rows, rows_of(target, *values[3:]), strict=True):
            builder.store(row, pointer, align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate
