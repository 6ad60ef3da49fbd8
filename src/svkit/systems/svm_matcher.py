"""The matcher whose models are SVMs on vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svkit.backend.norm import NormChain
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.systems.describers import Arrays, Spoken
from svkit.systems.lineage import Lineage
from svkit.systems.matchers import Find, VectorMatcher, as_matrix, stacked, stored_seconds
from svkit.training.svm import SvmSettings, SvmTrainer

SVMS_PER_TASK = 32


@dataclass(frozen=True, eq=False)
class SvmMatcher(VectorMatcher):
    """A model's terms are its hyperplane. `training` is the run of train-svm, and `settings` are that run's."""

    training: Lineage
    settings: SvmSettings

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        tasks = [speakers[start : start + SVMS_PER_TASK] for start in range(0, len(speakers), SVMS_PER_TASK)]
        return stacked(list(job.map(_hyperplanes, self._trainer, tasks, local=True)))

    def stored(self, job: Job, find: Find) -> Arrays:
        svms: Archive = find(self.training)
        if svms.find("norm/mean") is not None and not svms.get(NormChain, "norm").equals(self.scorer.norm):
            raise UserError(
                f"{svms.path}: the cohort's SVMs have another chain than the speakers'. Use the same --norm."
            )
        terms = np.column_stack([svms.read("weights"), svms.read("biases")])
        return {"terms": terms} | stored_seconds(svms.find("seconds"), svms.read("no_speech"))

    @property
    def sources(self) -> list[Lineage]:
        return [self.training]

    @cached_property
    def _trainer(self) -> SvmTrainer:
        """Only enrolment needs the background."""
        background, norm = self.training.one("background"), self.training.one("norm")
        return SvmTrainer.of(Job("enroll", quiet=True), self.settings, background, norm, few=True)


def _hyperplanes(trainer: SvmTrainer, speakers: list[list[Spoken]]) -> Arrays:
    vectors = as_matrix([own for recordings in speakers for own in recordings])[0]
    planes = trainer(vectors, np.array([len(recordings) for recordings in speakers]))
    return {"terms": np.column_stack([planes.weights, planes.biases])}
