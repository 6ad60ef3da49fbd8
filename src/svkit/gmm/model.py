"""A mixture of Gaussians with diagonal covariances."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svkit.gmm.memory import aligned_zeros, padded

MAX_GAUSSIANS = 65_536
TILE = 128  # Gaussians in one product: few enough that BLAS multiplies in place, without copying its operands
LOWEST = -1e30  # stands for −∞, which fast arithmetic may not meet
FLOAT32_REACH = 1e4  # terms above this would leave float32 errors of more than about 0.001 nats


@dataclass(frozen=True)
class ProductForm:
    """log(w N(x)) of every Gaussian as [z, z², 1] @ tiles, where z = (x − shift) × scale."""

    shift: np.ndarray
    scale: np.ndarray
    tiles: np.ndarray  # tiles × (2D + 1) × Gaussians of a tile; those that pad the last score LOWEST


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # G
    means: np.ndarray  # G × D
    variances: np.ndarray  # G × D

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the mixture as a whole."""
        mean = self.weights @ self.means
        return mean, self.weights @ (self.variances + (self.means - mean) ** 2)

    @cached_property
    def product_form(self) -> ProductForm:
        """Frames are standardised first, because the expanded square cancels badly far from the origin."""
        shift, variance = self.moments()
        scale = variance**-0.5
        means, precisions = (self.means - shift) * scale, variance / self.variances
        distances = np.sum(means**2 * precisions, axis=1)
        constants = np.log(self.weights) - (np.log(2 * np.pi * self.variances).sum(axis=1) + distances) / 2
        matrix = np.vstack([(means * precisions).T, -precisions.T / 2, constants])
        dtype = np.float32 if distances.max() < FLOAT32_REACH else np.float64
        return ProductForm(shift, scale, _tiled(matrix, dtype))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        """A worker makes its own product form: a copy would not be aligned."""
        return Gmm, (self.weights, self.means, self.variances)


def _tiled(matrix: np.ndarray, dtype: type) -> np.ndarray:
    rows, size = matrix.shape
    count = math.ceil(size / TILE)
    width = padded(math.ceil(size / count), dtype)
    full = np.pad(matrix, [(0, 0), (0, count * width - size)])
    full[-1, size:] = LOWEST
    tiles = aligned_zeros((count, rows, width), dtype)
    tiles[:] = full.reshape(rows, count, width).transpose(1, 0, 2)
    return tiles
