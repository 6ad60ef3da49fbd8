"""The Gaussian mixture as a scikit-learn estimator, on plain arrays."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin, clone
from sklearn.utils.validation import check_is_fitted

from svkit.engine.blas import one_blas_thread
from svkit.errors import UserError
from svkit.gmm.checks import require_matrix
from svkit.gmm.model import Gmm
from svkit.io.archive import Archive
from svkit.notebook.stored import with_settings


class GMM(DensityMixin, BaseEstimator):
    """A mixture of Gaussians with diagonal covariances, trained by EM as `svk train-ubm` does.

    Once fitted, it has `weights_`, `means_` and `variances_`.

    Args:
        gaussians: The size of the model.
        variance_floor: The least variance, as a fraction of that of the frames.
        passes: EM passes over all the frames, after the model has grown to its size.
        seed: The same seed and frames give the same model.
    """

    def __init__(self, gaussians: int = 64, *, variance_floor: float = 0.01, passes: int = 8, seed: int = 0) -> None:
        self.gaussians, self.variance_floor, self.passes, self.seed = gaussians, variance_floor, passes, seed

    @classmethod
    def of(cls, model: Gmm) -> Self:
        """An estimator that is fitted already, to this `model`."""
        return cls(len(model))._holding(model)

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """The UBM in an `archive` from train-ubm."""
        return with_settings(cls.of(archive.get(Gmm, "ubm")), archive)

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Train on `X`, frames × dimensions. `y` is not used."""
        from svkit.gmm import em

        return self._holding(em.fit(X, self.gaussians, self.variance_floor, self.passes, self.seed))

    @one_blas_thread()
    def adapt(self, X: ArrayLike, relevance: float = 16.0) -> Self:
        """A new mixture, whose means are moved by MAP towards a speaker's frames `X`.

        `relevance` is the number of frames that move a Gaussian halfway to their mean.
        """
        from svkit.gmm.adaptation import adapt_means
        from svkit.gmm.statistics import statistics

        frames = self._frames(X)
        means = adapt_means(self.model_, statistics(self.model_, frames, second=False), relevance)
        adapted: Self = clone(self)
        return adapted._holding(Gmm(self.weights_, means, self.variances_))

    @one_blas_thread()
    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log-likelihood of each frame of `X`."""
        from svkit.gmm.alignment import log_likelihoods

        frames = self._frames(X)
        return log_likelihoods(self.model_, frames)

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of the frames `X`. `y` is not used."""
        if not len(values := self.score_samples(X)):
            raise UserError("X has no frames. A recording without speech has none.")
        return float(values.mean(dtype=np.float64))

    @one_blas_thread()
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The posterior of each Gaussian for each frame of `X`. Those 10 nats below a frame's best are 0."""
        from svkit.gmm.alignment import STEP, align

        frames = self._frames(X)
        posteriors = np.zeros((len(frames), len(self.weights_)))
        for start in range(0, len(frames), STEP):
            found = align(self.model_, frames[start : start + STEP])
            rows = start + np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))
            posteriors[rows, found.gaussians[: len(rows)]] = found.posteriors[: len(rows)]
        return posteriors

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The same as `predict_proba` of `X`, so that the mixture can be a step of a pipeline."""
        return self.predict_proba(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest Gaussian for each frame of `X`."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def _holding(self, model: Gmm) -> Self:
        self.model_, self.n_features_in_ = model, model.dimension
        self.weights_, self.means_, self.variances_ = model.weights, model.means, model.variances
        return self

    def _frames(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return require_matrix(X, "X", self.n_features_in_)
