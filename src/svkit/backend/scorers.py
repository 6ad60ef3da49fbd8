"""The scorers of vectors, in one form: a score is the dot product of a model's terms and a test's terms.

Trials and cohorts are therefore scored by matrix products, whatever the scorer.
"""

from dataclasses import dataclass, field

import numpy as np

from svkit.backend import distance
from svkit.backend.checks import require_vectors
from svkit.backend.norm import Norm
from svkit.backend.plda import Plda
from svkit.gmm.checks import require_choice

AVERAGES = ("raw", "normalised")


@dataclass(frozen=True)
class Scorer:
    """The dot product after the chain `norm`. The other scorers change some of its steps."""

    norm: Norm = field(default_factory=Norm)

    def normalise(self, vectors: np.ndarray) -> np.ndarray:
        """Raw `vectors`, a row each, in the space where they are compared."""
        return self.norm(vectors)

    def pool(self, vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """One normalised vector for each model. The raw `vectors` are in runs of the `sizes`, a run for each model."""
        return self.normalise(run_means(vectors, sizes))

    def model_terms(self, pooled: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A row for each of the `pooled` vectors, which rest on `sizes` utterances."""
        return pooled

    def test_terms(self, normalised: np.ndarray) -> np.ndarray:
        """A row for each of the `normalised` vectors."""
        return normalised

    def from_dots(self, dots: np.ndarray) -> np.ndarray:
        """The scores, from the `dots` of the two sides' terms. A higher dot product is a higher score."""
        return dots

    @property
    def precision(self) -> type[np.floating]:
        """The smallest type that is exact enough for the terms."""
        return np.float32

    def score(self, models: np.ndarray, tests: np.ndarray) -> np.ndarray:
        """The matrix of `models` × `tests`. Both have a raw vector in each row."""
        models = require_vectors(models, "models")
        tests, ones = require_vectors(tests, "tests", models.shape[1]), np.ones(len(models), int)
        terms = self.model_terms(self.pool(models, ones), ones)
        return self.from_dots(terms @ self.test_terms(self.normalise(tests)).T)


@dataclass(frozen=True)
class DistanceScorer(Scorer):
    """A `metric` of `distance.METRICS`. A model is the `average` of its raw or of its normalised vectors."""

    metric: str = "dot"
    average: str = "raw"

    def __post_init__(self) -> None:
        require_choice(self.metric, "metric", distance.METRICS)
        require_choice(self.average, "average", AVERAGES)

    def normalise(self, vectors: np.ndarray) -> np.ndarray:
        return distance.prepare(self.metric, self.norm(vectors))

    def pool(self, vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        if self.average == "raw" or (sizes == 1).all():
            return super().pool(vectors, sizes)
        return distance.prepare(self.metric, run_means(self.normalise(vectors), sizes))

    def model_terms(self, pooled: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return distance.as_models(self.metric, pooled)

    def test_terms(self, normalised: np.ndarray) -> np.ndarray:
        return distance.as_tests(self.metric, normalised)

    def from_dots(self, dots: np.ndarray) -> np.ndarray:
        return distance.from_dots(self.metric, dots)

    @property
    def precision(self) -> type[np.floating]:
        return np.float64 if self.metric == "euclidean" else np.float32  # its squared lengths cancel


@dataclass(frozen=True, kw_only=True)
class PldaScorer(Scorer):
    """The log-likelihood ratio of the model `plda`. Each of a model's vectors is one observation of the speaker."""

    plda: Plda

    def pool(self, vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return run_means(self.normalise(vectors), sizes)

    def model_terms(self, pooled: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return self.plda.model_terms(pooled, sizes)

    def test_terms(self, normalised: np.ndarray) -> np.ndarray:
        return self.plda.test_terms(normalised)


@dataclass(frozen=True)
class SvmScorer(Scorer):
    """Equation 3. A model's terms are its trained hyperplane [w, b], and a test's are [x, 1]."""

    def test_terms(self, normalised: np.ndarray) -> np.ndarray:
        return np.column_stack([normalised, np.ones(len(normalised))])


def run_means(vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean of each run of rows of `vectors`. The runs have the `sizes`, and an empty one gives the null vector."""
    if (sizes == 1).all():
        return vectors
    means, filled = np.zeros((len(sizes), vectors.shape[1])), sizes > 0
    means[filled] = np.add.reduceat(vectors, (np.cumsum(sizes) - sizes)[filled]) / sizes[filled, None]
    return means
