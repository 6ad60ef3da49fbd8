"""A matrix product in which a row's result does not depend on the other rows.

BLAS rounds a row according to its place in a tile, so a frame would change with the utterances beside it.
"""

import numpy as np

from svkit.jit import compiled
from svkit.jit.simd import LANES, ROWS, four_products, store


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """rows @ matrix in float32.

    Args:
        rows: frames × inputs.
        matrix: inputs × outputs.
    """
    inputs, outputs = matrix.shape
    padded = np.zeros((inputs, -(-outputs // LANES) * LANES), np.float32)
    padded[:, :outputs] = matrix
    panels = np.ascontiguousarray(padded.reshape(inputs, -1, LANES).swapaxes(0, 1))
    if rows.dtype != np.float32 or rows.strides[1] != rows.itemsize or not rows.flags.writeable:
        rows = np.array(rows, np.float32, order="C")
    result = np.empty((len(rows) + ROWS + LANES, outputs), np.float32)  # with room for what spills
    _multiply(rows, panels, result)
    return result[: len(rows)]


@compiled
def _multiply(rows: np.ndarray, panels: np.ndarray, result: np.ndarray) -> None:
    """Four rows at a time. Past the end, the last row stands in.

    The last panel of a row spills into the next row, so that one's first panel is written later.
    """
    last, width = len(rows) - 1, result.shape[1]
    for first in range(0, len(rows), 4):
        four = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for panel in range(len(panels) - 1, -1, -1):
            sums = four_products(rows, four, panels, panel * rows.shape[1] * LANES)
            for row in range(4):
                store(result, (first + row) * width + panel * LANES, sums[row])
