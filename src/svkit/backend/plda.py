"""Two-covariance PLDA: a speaker is y ~ N(μ, B), and each of their vectors is x ~ N(y, W)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svkit.backend.checks import require_speakers, require_vectors
from svkit.backend.covariance import inverse_root, shrink, speaker_means, within_speaker_covariance
from svkit.backend.norm import NormChain
from svkit.blas import one_blas_thread
from svkit.errors import UserError
from svkit.estimator import Estimator
from svkit.evaluation.metrics import eer
from svkit.evaluation.roc import roc

BLOCK_TESTS = 4096  # whose terms, twice the size of the vectors, exist at one time
MOST_PAIRED = 5000  # vectors whose pairs `PLDA.score` tries


@dataclass(init=False, repr=False, eq=False)
class PLDA(Estimator):
    """Two-covariance PLDA, as `svk train-plda` learns it. One from an archive also applies the archive's chain, `norm`.

    Args:
        covariance: 'shrunk' or 'plain', for the estimates of both covariances.
    """

    mean: np.ndarray
    basis: np.ndarray  # in which W = I and B = diag(ψ)
    between: np.ndarray  # ψ

    def __init__(self, covariance: str = "shrunk") -> None:
        self.covariance, self.norm = covariance, NormChain.fitted()

    @classmethod
    def fitted(cls, mean: np.ndarray, basis: np.ndarray, between: np.ndarray) -> Self:
        """The model with this `mean`, `basis` and `between`."""
        model = cls()
        model.mean, model.basis, model.between = mean, basis, between
        return model

    @classmethod
    def estimate(cls, vectors: ArrayLike, speakers: ArrayLike, covariance: str = "shrunk") -> Self:
        """`PLDA(covariance).fit(vectors, speakers)`."""
        return cls(covariance).fit(vectors, speakers)

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the vectors `X`, a row each, and their speakers `y`.

        It goes by moments: the mean of a speaker's n vectors has the covariance B + W / n. With fewer speakers than
        dimensions the plain B would deny that speakers differ in the other directions, so it is shrunk too, towards a
        multiple of W.
        """
        vectors, covariance = require_vectors(X, "vectors"), self.covariance
        speakers = require_speakers(y, vectors)
        whitening = inverse_root(within_speaker_covariance(vectors, speakers, covariance))
        means, counts = speaker_means(vectors, speakers)
        spread = (means - means.mean(axis=0)) @ whitening
        scatter = spread.T @ spread / len(means)
        values, axes = np.linalg.eigh(shrink(spread, scatter) if covariance == "shrunk" else scatter)
        between = values * len(means) / (len(means) - 1) - np.mean(1 / counts)
        self.mean, self.basis, self.between = means.mean(axis=0), whitening @ axes, np.maximum(between, 0)
        self.norm = NormChain.fitted()
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The vectors `X` in the basis where a speaker's vectors have unit covariance."""
        return self.project(self._normalised(X, "X"))

    def score(self, X: ArrayLike, y: ArrayLike, counts: ArrayLike = 1) -> Any:
        """1 minus the EER of all pairs of the vectors `X`, whose speakers are `y`. It serves a search of settings.

        If `y` is a matrix of test vectors, this is `score_trials(X, y, counts)`.
        """
        if np.ndim(y) > 1:
            return self.score_trials(X, y, counts)
        vectors = require_vectors(X, "X")
        rows = np.random.default_rng(0).permutation(len(vectors))[:MOST_PAIRED]
        vectors, speakers = vectors[rows], np.unique(require_speakers(y, vectors)[rows], return_inverse=True)[1]
        pairs = np.tri(len(rows), k=-1, dtype=bool)
        scores, is_target = self.score_trials(vectors, vectors)[pairs], (speakers[:, None] == speakers)[pairs]
        if is_target.all() or not is_target.any():
            raise UserError("An error rate needs several speakers, and a speaker with several vectors.")
        return 1 - float(eer(roc(scores[is_target], scores[~is_target])))

    @one_blas_thread()
    def score_trials(self, models: ArrayLike, tests: ArrayLike, counts: ArrayLike = 1) -> np.ndarray:
        """The log-likelihood ratios of `models` × `tests`, which both have a vector in each row.

        A model is the mean of `counts` vectors: one number for all models, or one for each.
        """
        models, tests, counts = self._normalised(models, "models"), self._normalised(tests, "tests"), np.asarray(counts)
        if counts.shape not in ((), (len(models),)) or not (counts > 0).all():
            raise UserError(f"counts must be one number above 0, or one for each of the {len(models):,} models.")
        terms = self.model_terms(models, np.broadcast_to(counts, len(models)))
        scores = np.empty((len(models), len(tests)))
        for block in (slice(start, start + BLOCK_TESTS) for start in range(0, len(tests), BLOCK_TESTS)):
            np.matmul(terms, self.test_terms(tests[block]).T, out=scores[:, block])
        return scores

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """The rows of `vectors` in the model's basis."""
        return (vectors - self.mean) @ self.basis

    def model_terms(self, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """A row per model, whose dot product with `test_terms` is the score. `means` are of n = `counts` vectors.

        That is log N(x; m, 1 + ψ / (nψ + 1)) − log N(x; 0, 1 + ψ), where m is the mean times nψ / (nψ + 1).
        """
        uncertainty = self.between / (counts[:, None] * self.between + 1)
        centres = counts[:, None] * uncertainty * self.project(means)
        same, different = 1 + uncertainty, 1 + self.between
        constants = np.sum(np.log(different / same) - centres**2 / same, axis=1) / 2
        return np.column_stack([centres / same, (1 / different - 1 / same) / 2, constants])

    def test_terms(self, vectors: np.ndarray) -> np.ndarray:
        """[x, x², 1] for each row of `vectors`."""
        projected = self.project(vectors)
        return np.column_stack([projected, projected**2, np.ones(len(projected))])

    def _normalised(self, vectors: ArrayLike, name: str) -> np.ndarray:
        return self.norm(require_vectors(vectors, name, len(self.norm.mean) or len(self.mean)))


Plda = PLDA
