"""A matrix product in which a row's result does not depend on the other rows.

BLAS rounds a row according to its place in a tile, so a frame would change with the utterances beside it.
"""

import numpy as np

from svkit.frontend.simd import LANES, fill, load, multiply_add, spread, store
from svkit.jit import compiled


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """rows @ matrix in float32, with every sum taken from its first term to its last.

    Args:
        rows: frames × inputs.
        matrix: inputs × outputs.
    """
    outputs = matrix.shape[1]
    padded = np.zeros((len(matrix), -(-outputs // LANES) * LANES), np.float32)
    padded[:, :outputs] = matrix
    result = np.empty((len(rows), padded.shape[1]), np.float32)
    _multiply(np.ascontiguousarray(rows, np.float32), padded, result)
    return np.ascontiguousarray(result[:, :outputs])


@compiled
def _multiply(rows: np.ndarray, matrix: np.ndarray, result: np.ndarray) -> None:
    """Four rows at a time, whose sums stay in registers. Past the end, the last row stands in."""
    inputs, outputs = matrix.shape
    last = len(rows) - 1
    for a in range(0, len(rows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for column in range(0, outputs, LANES):
            sum_a = sum_b = sum_c = sum_d = fill(0)
            for k in range(inputs):
                weights = load(matrix, k * outputs + column)
                sum_a = multiply_add(spread(rows, a * inputs + k), weights, sum_a)
                sum_b = multiply_add(spread(rows, b * inputs + k), weights, sum_b)
                sum_c = multiply_add(spread(rows, c * inputs + k), weights, sum_c)
                sum_d = multiply_add(spread(rows, d * inputs + k), weights, sum_d)
            store(result, a * outputs + column, sum_a)
            store(result, b * outputs + column, sum_b)
            store(result, c * outputs + column, sum_c)
            store(result, d * outputs + column, sum_d)
