"""Matchers whose models are mixtures: by their likelihoods, and by SVMs in their score spaces.

Mixtures that EM trained differ in size, so their arrays are padded with zeros to the largest size that they may have.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from svkit.backend.sequence_svm import SequenceSvm, Whitening
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.extraction.vectors import utterances_per_task
from svkit.frontend.batch import Batch
from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.clients import mean_log_likelihoods
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import PARAMETERS, Clients
from svkit.io.features import Features
from svkit.scoring.likelihoods import weighed
from svkit.scoring.sequence_svm import StoredSvms, svm_scores
from svkit.systems.describers import Arrays, Spoken, end_to_end
from svkit.systems.lineage import Lineage
from svkit.systems.matchers import Find, Matcher, stacked, stored_seconds
from svkit.training.sequence_svm import Mapper, train_client
from svkit.training.settings import ClientSettings, SequenceSvmSettings

LEAST_REMEMBERED = 16  # models whose bank is kept for the next test


@dataclass(frozen=True)
class Mixtures:
    """Speakers' mixtures as the rows of arrays, from a `world` model and the `settings` of train-clients."""

    world: GMM
    settings: ClientSettings

    @property
    def adapted(self) -> bool:
        return self.settings.method == "map"

    @property
    def gaussians(self) -> int:
        """The most that a mixture has."""
        return len(self.world) if self.adapted else self.settings.gaussians

    def train(self, recordings: list[Spoken]) -> Arrays:
        """One speaker's row."""
        return self.row(self.settings.trainer(self.world)(self.speech(recordings).frames))

    def speech(self, recordings: list[Spoken]) -> Batch:
        frames = np.concatenate([np.zeros((0, self.world.dimension), np.float32), *(own.rows for own in recordings)])
        return Batch(frames, np.array([len(own.rows) for own in recordings], int))

    def row(self, gmm: GMM) -> Arrays:
        if self.adapted:
            return {"means": gmm.means[None].astype(np.float32)}
        return {name: _padded(getattr(gmm, name), self.gaussians) for name in PARAMETERS}

    def stored(self, archive: Archive) -> Arrays:
        """Those in an `archive` of clients."""
        clients = Clients.open(archive, self.world)
        rows = stacked(list(map(self.row, clients.models(np.arange(len(clients.labels))))))
        return rows | stored_seconds(clients.labels.seconds, clients.no_speech)

    def each(self, models: Arrays) -> Iterator[GMM]:
        for row, means in enumerate(models["means"]):
            if self.adapted:
                yield self.world.with_means(means.astype(np.float64))
            else:
                size = np.count_nonzero(models["weights"][row])
                yield GMM.fitted(*(np.array(models[name][row, :size]) for name in PARAMETERS))


@dataclass(frozen=True, eq=False)
class GmmMatcher(Matcher):
    """Equation 3 with the `weights` a, b and c. For MAP clients, the world's `top` Gaussians score a frame."""

    mixtures: Mixtures
    top: int
    weights: np.ndarray
    _remembered: list[tuple[np.ndarray, Bank]] = field(default_factory=list)

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        return stacked(list(job.map(Mixtures.train, self.mixtures, speakers, local=True)))

    def stored(self, job: Job, find: Find) -> Arrays:
        return self.mixtures.stored(find(*self.sources))

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        speech, world = end_to_end([self.tested.of(test).rows for test in tests]), self.mixtures.world
        if self.mixtures.adapted:
            own = mean_log_ratios(self._bank(models["means"]), *speech, self.top).T
        else:
            own = np.array([mean_log_likelihoods(gmm, *speech) for gmm in self.mixtures.each(models)])
        return weighed(self.weights, own, self.mixtures.adapted, lambda: mean_log_likelihoods(world, *speech))

    @property
    def sources(self) -> list[Lineage]:
        return [self.lineage.one("clients")]

    def _bank(self, means: np.ndarray) -> Bank:
        """For many speakers, making it takes longer than scoring a test."""
        for known, bank in self._remembered[:]:
            if known is means:
                return bank
        bank = Bank.of(self.mixtures.world, means)
        if len(means) >= LEAST_REMEMBERED:
            self._remembered[:] = [(means, bank)]
        return bank


@dataclass(frozen=True, eq=False)
class SequenceMatcher(Matcher):
    """An SVM in each speaker's score space. The `settings` are those of train-sequence-svm."""

    mixtures: Mixtures
    settings: SequenceSvmSettings

    def train(self, job: Job, speakers: list[list[Spoken]]) -> Arrays:
        return stacked(list(job.map(self._trained, self._negatives, speakers, local=True)))

    def stored(self, job: Job, find: Find) -> Arrays:
        archive = find(*self.sources)
        if (svms := StoredSvms.open(archive)).settings != self.settings:
            raise UserError(f"{archive.path}: the cohort's SVMs have other settings than the speakers'. Use the same.")
        return self.mixtures.stored(archive) | stacked([self._row(svms.read(row)) for row in range(len(svms.lifts))])

    def compare(self, models: Arrays, tests: Sequence[Arrays]) -> np.ndarray:
        speech, everyone = end_to_end([self.tested.of(test).rows for test in tests]), np.arange(len(tests))
        clients = ((gmm, [self._svm(models, row, gmm)], everyone) for row, gmm in enumerate(self.mixtures.each(models)))
        return svm_scores([self.settings], self.mixtures.world, *speech, clients).reshape(-1, len(tests))

    @property
    def sources(self) -> list[Lineage]:
        return [self.lineage.one("svms")]

    @property
    def most_tests(self) -> int:
        return utterances_per_task(self._size(self.mixtures.gaussians))

    @cached_property
    def _negatives(self) -> Mapper:
        """Only enrolment needs the background. Its vectors stay in memory, since a loaded bundle writes no files."""
        background = Features.open(self.sources[0].one("background"))
        speech = background.select(np.flatnonzero(background.frame_counts))
        return Mapper.of(self.settings, self.mixtures.world, speech, spills=False)

    def _trained(self, negatives: Mapper, recordings: list[Spoken]) -> Arrays:
        mixture = self.mixtures.train(recordings)
        (client,), usable = self.mixtures.each(mixture), np.ones(len(negatives), bool)
        (trained,) = train_client([self.settings], client, self.mixtures.speech(recordings), negatives, usable)
        return mixture | self._row(trained.svm)

    def _size(self, gaussians: int) -> int:
        return self.settings.score_space(self.mixtures.world).size(gaussians)

    def _row(self, svm: SequenceSvm) -> Arrays:
        vectors = np.array([svm.whitening.centre, svm.whitening.scale, svm.weights])
        padded = np.pad(vectors, [(0, 0), (0, self._size(self.mixtures.gaussians) - len(svm.weights))])
        return {"svm": padded[None], "lift": np.array([svm.lift], float), "bias": np.array([svm.bias], float)}

    def _svm(self, models: Arrays, row: int, client: GMM) -> SequenceSvm:
        centre, scale, weights = np.require(models["svm"][row], requirements="W")[:, : self._size(len(client))]
        return SequenceSvm(Whitening(centre, scale), weights, models["lift"][row], models["bias"][row])


def _padded(values: Any, size: int) -> np.ndarray:
    row = np.zeros((1, size, *values.shape[1:]))
    row[0, : len(values)] = values
    return row
