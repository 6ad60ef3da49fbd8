"""A mixture of Gaussians with diagonal covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_GAUSSIANS = 65_536
FLOAT32_REACH = 1e4  # terms above this would leave float32 errors of more than about 0.001 nats


@dataclass(frozen=True)
class ProductForm:
    """log(w N(x)) of every Gaussian as [z, z², 1] @ matrix, where z = (x − shift) × scale."""

    shift: np.ndarray
    scale: np.ndarray
    matrix: np.ndarray  # (2D + 1) × G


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
        return ProductForm(shift, scale, np.ascontiguousarray(matrix, dtype))
