"""A mixture of Gaussians with diagonal covariances. Its methods import the compiled loops when they need them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from svkit.blas import one_blas_thread
from svkit.errors import UserError
from svkit.estimator import Estimator
from svkit.gmm.checks import require_matrix

MAX_GAUSSIANS = 65_536
LOWEST = -1e30  # stands for −∞, which fast arithmetic may not meet
FLOAT32_REACH = 1e4  # terms above this would leave float32 errors of more than about 0.001 nats


class ProductForm(NamedTuple):
    """log(w N(x)) of every Gaussian as matrix @ [z, z², 1], where z = (x − shift) × scale."""

    shift: np.ndarray
    scale: np.ndarray
    matrix: np.ndarray  # Gaussians × (2D + 1), padded to a multiple of four with Gaussians that score LOWEST


@dataclass(init=False, repr=False, eq=False)
class GMM(Estimator):
    """A mixture of Gaussians with diagonal covariances, trained by EM as `svk train-ubm` does.

    Once fitted, it has `weights_`, `means_` and `variances_`.

    Args:
        gaussians: The size of the model.
        variance_floor: The least variance, as a fraction of that of the frames.
        passes: EM passes over all the frames, after the model has grown to its size.
        seed: The same seed and frames give the same model.
    """

    weights: np.ndarray  # G
    means: np.ndarray  # G × D
    variances: np.ndarray  # G × D

    def __init__(self, gaussians: int = 64, *, variance_floor: float = 0.01, passes: int = 8, seed: int = 0) -> None:
        self.gaussians, self.variance_floor, self.passes, self.seed = gaussians, variance_floor, passes, seed

    @classmethod
    def fitted(cls, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Self:
        """The mixture with these `weights`, `means` and `variances`."""
        return cls(weights.size)._holding(weights, means, variances)

    def with_means(self, means: np.ndarray) -> Self:
        """A copy that has other `means`."""
        return copy(self)._holding(self.weights, means, self.variances)

    def _holding(self, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Self:
        shapes = weights.shape, means.shape, variances.shape
        if len(shapes[1]) != 2 or not means.size or shapes != (shapes[1][:1], shapes[1], shapes[1]):
            raise UserError(f"A mixture's weights, means and variances have the shapes G, G × D and G × D: {shapes}.")
        if not (weights.min() > 0 and variances.min() > 0):
            raise UserError("A mixture's weights and variances must be above zero.")
        self.weights, self.means, self.variances = weights, means, variances
        vars(self).pop("product_form", None)
        return self

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    # The names that scikit-learn's users expect.
    weights_, means_, variances_ = (property(attrgetter(name)) for name in ("weights", "means", "variances"))
    n_features_in_ = dimension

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

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Train on `X`, frames × dimensions. `y` is not used."""
        from svkit.gmm import em

        found = em.fit(X, self.gaussians, self.variance_floor, self.passes, self.seed)
        return self._holding(found.weights, found.means, found.variances)

    @one_blas_thread()
    def adapt(self, X: ArrayLike, relevance: float = 16.0) -> Self:
        """A new mixture, whose means are moved by MAP towards a speaker's frames `X`.

        `relevance` is the number of frames that move a Gaussian halfway to their mean.
        """
        from svkit.gmm.adaptation import adapt_means
        from svkit.gmm.statistics import statistics

        stats = statistics(self, require_matrix(X, "X", self.dimension), second=False)
        return self.with_means(adapt_means(self, stats, relevance))

    @one_blas_thread()
    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log-likelihood of each frame of `X`."""
        from svkit.gmm.alignment import log_likelihoods

        return log_likelihoods(self, require_matrix(X, "X", self.dimension))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of the frames `X`. `y` is not used."""
        if not len(values := self.score_samples(X)):
            raise UserError("X has no frames. A recording without speech has none.")
        return float(values.mean(dtype=np.float64))

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The posterior of each Gaussian for each frame of `X`. Those 10 nats below a frame's best are 0."""
        from svkit.gmm.alignment import STEP, align

        frames = require_matrix(X, "X", self.dimension)
        posteriors = np.zeros((len(frames), len(self)))
        for start in range(0, len(frames), STEP):
            found = align(self, frames[start : start + STEP])
            rows = start + np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))
            posteriors[rows, found.gaussians[: len(rows)]] = found.posteriors[: len(rows)]
        return posteriors

    predict_proba = transform

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest Gaussian for each frame of `X`."""
        return np.asarray(self.transform(X).argmax(axis=1))
