"""The scorers of vectors, in one form: a score is the dot product of a model's terms and a test's terms.

Trials and cohorts are therefore scored by matrix products, whatever the scorer.
"""

from dataclasses import dataclass, field

import numpy as np

from svkit.backend import distance
from svkit.backend.checks import require_vectors
from svkit.backend.norm import NormChain, unit_length
from svkit.backend.plda import PLDA
from svkit.errors import UserError
from svkit.gmm.checks import require_choice

AVERAGES = ("raw", "normalised")
SESSION_NOISE = 0.1  # the variance that a session adds to a network's vector, over that of the speakers
NOISE_OF_A_SECOND = 1.0  # that of one second of speech; it falls in proportion to the length
USUAL_SECONDS = 5.0  # assumed where the lengths are not known
LEAST_SECONDS = 0.25

Seconds = np.ndarray | None  # of speech behind each vector, where that is known


@dataclass(frozen=True)
class Scorer:
    """The dot product after the chain `norm`. The other scorers change some of its steps."""

    norm: NormChain = field(default_factory=NormChain.fitted)

    def normalise(self, vectors: np.ndarray, seconds: Seconds = None) -> np.ndarray:
        """Raw `vectors`, a row each, in the space where they are compared. Few scorers use their `seconds`."""
        return self.norm(vectors)

    def pool(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds = None) -> np.ndarray:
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

    def score(
        self, models: np.ndarray, tests: np.ndarray, model_seconds: Seconds = None, test_seconds: Seconds = None
    ) -> np.ndarray:
        """The matrix of `models` × `tests`. Both have a raw vector in each row, and may have its seconds of speech."""
        models = require_vectors(models, "models")
        tests, ones = require_vectors(tests, "tests", models.shape[1]), np.ones(len(models), int)
        terms = self.model_terms(self.pool(models, ones, model_seconds), ones)
        return self.from_dots(terms @ self.test_terms(self.normalise(tests, test_seconds)).T)


@dataclass(frozen=True)
class DistanceScorer(Scorer):
    """A `metric` of `distance.METRICS`. A model is the `average` of its raw or of its normalised vectors."""

    metric: str = "dot"
    average: str = "raw"

    def __post_init__(self) -> None:
        require_choice(self.metric, "metric", distance.METRICS)
        require_choice(self.average, "average", AVERAGES)

    def normalise(self, vectors: np.ndarray, seconds: Seconds = None) -> np.ndarray:
        return distance.prepare(self.metric, self.norm(vectors))

    def pool(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds = None) -> np.ndarray:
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


@dataclass(frozen=True)
class CorrectedCosine(Scorer):
    """The cosine that two vectors would have without their noise (the correction for attenuation).

    A vector is its speaker plus noise of relative variance v, which shortens a cosine by √(1 + v). Undoing that puts
    the trials of short and long utterances, and of small and large enrolments, on one scale. The chain must centre the
    vectors, or what all speakers share is stretched too.
    """

    def normalise(self, vectors: np.ndarray, seconds: Seconds = None) -> np.ndarray:
        return unit_length(self.norm(vectors)) * np.sqrt(1 + noise_variances(seconds, len(vectors)))[:, None]

    def pool(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds = None) -> np.ndarray:
        """Each vector weighs 1 / v, and their mean has the noise 1 / Σ (1 / v)."""
        weights = 1 / noise_variances(seconds, len(vectors))[:, None]
        direction = unit_length(run_means(weights * self.normalise(vectors, seconds), sizes))
        total = run_means(weights, sizes) * sizes[:, None]
        return direction * np.sqrt(1 + 1 / np.where(total > 0, total, 1))


@dataclass(frozen=True, kw_only=True)
class PldaScorer(Scorer):
    """The log-likelihood ratio of the model `plda`. Each of a model's vectors is one observation of the speaker."""

    plda: PLDA

    def pool(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds = None) -> np.ndarray:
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


def distance_scorer(norm: NormChain, metric: str, average: str = "raw") -> Scorer:
    """The scorer of score-distance with the chain `norm`. `metric` and `average` are that stage's settings."""
    return CorrectedCosine(norm) if metric == "corrected" else DistanceScorer(norm, metric, average)


def noise_variances(seconds: Seconds, count: int) -> np.ndarray:
    """v for each of `count` vectors, from their `seconds` of speech."""
    lengths = np.full(count, USUAL_SECONDS) if seconds is None else np.asarray(seconds, np.float64)
    if lengths.shape != (count,) or not (lengths >= 0).all():
        raise UserError(f"seconds must have a number, from 0 up, for each of the {count:,} vectors.")
    return SESSION_NOISE + NOISE_OF_A_SECOND / np.maximum(lengths, LEAST_SECONDS)


def run_means(vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean of each run of rows of `vectors`. The runs have the `sizes`, and an empty one gives the null vector."""
    if (sizes == 1).all():
        return vectors
    means, filled = np.zeros((len(sizes), vectors.shape[1])), sizes > 0
    means[filled] = np.add.reduceat(vectors, (np.cumsum(sizes) - sizes)[filled]) / sizes[filled, None]
    return means
