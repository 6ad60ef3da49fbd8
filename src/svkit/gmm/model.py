"""A mixture of Gaussians with diagonal covariances."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svkit.errors import UserError

MAX_GAUSSIANS = 65_536
LOWEST = -1e30  # stands for −∞, which fast arithmetic may not meet
FLOAT32_REACH = 1e4  # terms above this would leave float32 errors of more than about 0.001 nats


class ProductForm(NamedTuple):
    """log(w N(x)) of every Gaussian as matrix @ [z, z², 1], where z = (x − shift) × scale."""

    shift: np.ndarray
    scale: np.ndarray
    matrix: np.ndarray  # Gaussians × (2D + 1), padded to a multiple of four with Gaussians that score LOWEST


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # G
    means: np.ndarray  # G × D
    variances: np.ndarray  # G × D

    def __post_init__(self) -> None:
        shapes = self.weights.shape, self.means.shape, self.variances.shape
        if len(shapes[1]) != 2 or not self.means.size or shapes != (shapes[1][:1], shapes[1], shapes[1]):
            raise UserError(f"A mixture's weights, means and variances have the shapes G, G × D and G × D: {shapes}.")
        if not (self.weights.min() > 0 and self.variances.min() > 0):
            raise UserError("A mixture's weights and variances must be above zero.")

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
        mean, variance = self.moments()
        shift, scale = mean.astype(np.float32), (variance**-0.5).astype(np.float32)
        means, precisions = (self.means - shift) * scale, scale.astype(np.float64) ** -2 / self.variances
        distances = np.sum(means**2 * precisions, axis=1)
        constants = np.log(self.weights) - (np.log(2 * np.pi * self.variances).sum(axis=1) + distances) / 2
        dtype = np.float32 if distances.max() < FLOAT32_REACH else np.float64
        matrix = np.zeros((len(self) + -len(self) % 4, 2 * self.dimension + 1), dtype)
        matrix[: len(self)] = np.column_stack([means * precisions, -precisions / 2, constants])
        matrix[len(self) :, -1] = LOWEST
        return ProductForm(shift.astype(dtype), scale.astype(dtype), matrix)
