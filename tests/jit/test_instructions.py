"""The vector instructions, against NumPy."""

import numba
import numpy as np

from svkit.jit import OPTIONS
from svkit.jit.logarithm import log
from svkit.jit.simd import LANES, load, store
from svkit.jit.transpose import transpose_tile


def test_the_logarithm_is_exact_to_float32():
    @numba.njit(**OPTIONS)
    def logs(values, out):
        for start in range(0, len(values), LANES):
            store(out, start, log(load(values, start)))

    edges = np.float32([1, 2, 0.5, 0.5**0.5, 2**0.5, 1e-37, 3e38, 1e-6])
    values = np.r_[edges, np.nextafter(edges, 0), np.geomspace(1e-30, 1e35, 8000), np.linspace(0.5, 2, 8000)]
    values, found = values.astype("f4"), np.empty(len(values), "f4")
    logs(values, found)
    np.testing.assert_allclose(found, np.log(values.astype(float)), rtol=4e-7, atol=1e-7)


def test_a_tile_is_transposed_and_nothing_else_is_written():
    source, target = np.arange(11 * 13, dtype="f4").reshape(11, 13), np.zeros((10, 17), "f4")
    numba.njit(lambda a, b: transpose_tile(a, 2 * 13 + 3, 13, b, 17 + 5, 17))(source, target)
    np.testing.assert_array_equal(target, np.pad(source[2:10, 3:11].T, ((1, 1), (5, 4))))
