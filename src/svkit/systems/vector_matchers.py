"""Matchers of vectors. A model is a row of terms, whose dot product with a test's terms gives the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from svkit.backend.norm import unit_length
from svkit.backend.scorers import DistanceScorer, Scorer, Seconds, run_means
from svkit.engine.job import Job
from svkit.errors import NoSpeech
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.systems.describers import Arrays, Spoken
from svkit.systems.lineage import Lineage
from svkit.systems.matchers import Find, Matcher, stacked, stored_seconds

if TYPE_CHECKING:
    from svkit.training.svm import SvmTrainer

SVMS_PER_TASK = 32


@dataclass(frozen=True, eq=False)
class VectorMatcher(Matcher):
    """Besides its `terms`, a model has the `agreement` of its vectors: the length of their mean at unit length."""

    scorer: Scorer

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        vectors, seconds = _matrix([own for recordings in speakers for own in recordings])
        return self._models(vectors, np.array([len(recordings) for recordings in speakers]), seconds)

    def stored(self, job: Job, find: Find) -> Arrays:
        vectors = Vectors.open(find(self.enrolled.lineage))
        runs = vectors.models()
        models = self._models(vectors.read()[runs.rows], runs.sizes, vectors.seconds(runs.rows))
        return models | stored_seconds(runs.labels.seconds, runs.sizes == 0)

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        terms = models["terms"]
        return self.scorer.from_dots(terms @ self.test_terms(tests).astype(terms.dtype).T)

    def test_terms(self, tests: Sequence[Arrays]) -> np.ndarray:
        """A row for each of the described `tests`, which all have speech."""
        return self.scorer.test_terms(self.scorer.normalise(*_matrix(list(map(self.tested.of, tests)))))

    def _models(self, vectors: np.ndarray, sizes: np.ndarray, seconds: Seconds) -> Arrays:
        terms = self.scorer.model_terms(self.scorer.pool(vectors, sizes, seconds), sizes)
        is_cosine = isinstance(self.scorer, DistanceScorer) and self.scorer.metric == "cosine"  # its terms are small
        agreement = np.linalg.norm(run_means(unit_length(vectors), sizes), axis=1)
        return {"terms": terms.astype(np.float32) if is_cosine else terms, "agreement": agreement}


@dataclass(frozen=True, eq=False)
class SvmMatcher(VectorMatcher):
    """A model's terms are its hyperplane. `training` is the run of train-svm, and `settings` are that run's."""

    training: Lineage
    settings: Any

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        tasks = [speakers[start : start + SVMS_PER_TASK] for start in range(0, len(speakers), SVMS_PER_TASK)]
        return stacked(list(job.map(_hyperplanes, self._trainer, tasks, local=True)))

    def stored(self, job: Job, find: Find) -> Arrays:
        svms: Archive = find(self.training)
        terms = np.column_stack([svms.read("weights"), svms.read("biases")])
        return {"terms": terms} | stored_seconds(svms.find("seconds"), svms.read("no_speech"))

    @property
    def sources(self) -> list[Lineage]:
        return [self.training]

    @cached_property
    def _trainer(self) -> "SvmTrainer":
        """Only enrolment needs the background."""
        from svkit.training.svm import SvmTrainer

        background, norm = self.training.one("background"), self.training.one("norm")
        return SvmTrainer.of(Job("enroll", quiet=True), self.settings, background, norm, few=True)


def _matrix(recordings: list[Spoken]) -> tuple[np.ndarray, np.ndarray]:
    """Their vectors and their seconds."""
    if not recordings:
        raise NoSpeech("No speech was found to enrol from. Give a recording of someone speaking.")
    vectors = np.concatenate([own.rows for own in recordings], dtype=np.float64)
    return vectors, np.array([own.seconds for own in recordings])


def _hyperplanes(trainer: "SvmTrainer", speakers: list[list[Spoken]]) -> Arrays:
    vectors = _matrix([own for recordings in speakers for own in recordings])[0]
    planes = trainer(vectors, np.array([len(recordings) for recordings in speakers]))
    return {"terms": np.column_stack([planes.weights, planes.biases])}
