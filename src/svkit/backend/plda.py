"""Two-covariance PLDA: a speaker is y ~ N(μ, B), and each of their vectors is x ~ N(y, W)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.checks import require_speakers, require_vectors
from svkit.backend.covariance import inverse_root, shrink, speaker_means, within_speaker_covariance
from svkit.errors import UserError

BLOCK_TESTS = 4096  # whose terms, twice the size of the vectors, exist at one time


@dataclass(frozen=True)
class Plda:
    """The model in the basis where W = I and B = diag(ψ)."""

    mean: np.ndarray
    basis: np.ndarray
    between: np.ndarray  # ψ

    @classmethod
    def estimate(cls, vectors: np.ndarray, speakers: np.ndarray, covariance: str = "shrunk") -> Self:
        """By moments: the mean of a speaker's n vectors has the covariance B + W / n.

        `vectors` has a row for each utterance, and `speakers` names its speaker. `covariance` is plain or shrunk.
        With fewer speakers than dimensions the plain B would deny that speakers differ in the other directions,
        so it is shrunk too, towards a multiple of W.
        """
        vectors = require_vectors(vectors, "vectors")
        speakers = require_speakers(speakers, vectors)
        whitening = inverse_root(within_speaker_covariance(vectors, speakers, covariance))
        means, counts = speaker_means(vectors, speakers)
        spread = (means - means.mean(axis=0)) @ whitening
        scatter = spread.T @ spread / len(means)
        values, axes = np.linalg.eigh(shrink(spread, scatter) if covariance == "shrunk" else scatter)
        between = values * len(means) / (len(means) - 1) - np.mean(1 / counts)
        return cls(means.mean(axis=0), whitening @ axes, np.maximum(between, 0))

    def score(self, models: np.ndarray, tests: np.ndarray, counts: np.ndarray | int = 1) -> np.ndarray:
        """The log-likelihood ratios of `models` × `tests`, which both have a vector in each row.

        A model is the mean of `counts` vectors: one number for all models, or one for each.
        """
        models = require_vectors(models, "models", len(self.mean))
        tests, counts = require_vectors(tests, "tests", len(self.mean)), np.asarray(counts)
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
