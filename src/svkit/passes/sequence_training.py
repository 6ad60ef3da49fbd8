"""Mapping each client's training utterances into its score space, once for all the SVMs that are trained there."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svkit.backend import sequence_solver
from svkit.backend.sequence_parts import Part
from svkit.backend.sequence_svm import SequenceSvm, Whitening, add_moments
from svkit.engine.job import Job
from svkit.gmm.model import Gmm
from svkit.io.clients import Clients
from svkit.io.features import Features
from svkit.io.scratch import ScratchMatrix
from svkit.passes.model_settings import SequenceSvmSettings
from svkit.passes.pooling import held_if_small, whole_runs
from svkit.passes.remembered import remembered
from svkit.vectors.score_space import ScoreSpace

WORLD_BYTES = 320 << 20  # the most of the world's part that stays in memory, once in each process
CLIENT_BYTES = 96 << 20  # and of a client's part, in each thread
BLOCK_VALUES = 1 << 21  # mapped at a time
LEAST_SHARED_WIDTH = 4  # world columns per negative; with fewer, an estimated Gram matrix is too coarse to pay

_mapping_background = threading.Lock()


class Trained(NamedTuple):
    svm: SequenceSvm
    converged: bool


def train_svms(
    job: Job,
    systems: Sequence[SequenceSvmSettings],
    clients: Clients,
    positives: tuple[Features, list[np.ndarray]],
    negatives: tuple[Features, np.ndarray],
) -> Iterator[tuple[Gmm, list[Trained]]]:
    """For each client, its mixture and an SVM for each system.

    Args:
        job: Runs the clients side by side.
        systems: Their settings, which agree in `shared_work`.
        clients: The mixtures.
        positives: The enrolment features, and each client's rows of them.
        negatives: The background features, and the rows to use.
    """
    (enrolled, own_rows), (background, rows), first = positives, negatives, systems[0]
    space, floor = first.score_space(clients.world), first.whitening_floor

    def prepared() -> _Utterances:
        held = replace(background, archive=held_if_small(background.archive, "frames"))
        return _Utterances(space, held, rows, floor, spills=background.archive.memory is None)

    world = b"".join(values.tobytes() for values in astuple(clients.world))
    others = remembered(background.archive, ("score space", first.shared_work, world), prepared)
    return job.map(_train, (systems, clients, enrolled, others), list(enumerate(own_rows)), "training")


class _Mapped(NamedTuple):
    """Some utterances under one mixture."""

    values: np.ndarray  # the mean log-likelihoods
    matrix: ScratchMatrix  # their derivatives
    sums: np.ndarray  # of each column, and of its squares


@dataclass(frozen=True)
class _Utterances:
    space: ScoreSpace
    features: Features
    rows: np.ndarray
    floor: float  # of the whitening
    spills: bool  # into TMPDIR, if the vectors are many; a loaded bundle writes no files

    def mapped(self, client: Gmm | None) -> _Mapped:
        """The client's part, or for None the world's."""
        size = len(client or self.space.world) * self.space.per_gaussian
        values, sums = np.zeros(len(self.rows)), np.zeros((2, size))
        room = CLIENT_BYTES if client else WORLD_BYTES
        matrix = ScratchMatrix(len(self.rows), size, room if self.spills else math.inf)
        for own in whole_runs(self.features.frame_counts[self.rows], max(1, BLOCK_VALUES // size)):
            part = self.features.select(self.rows[own])
            speech = part.read(), part.offsets
            values[own], vectors = self.space.client_part(client, *speech) if client else self.space.world_part(*speech)
            add_moments(vectors, sums)
            matrix.append(vectors)
        return _Mapped(values, matrix, sums)

    @cached_property
    def world(self) -> tuple[_Mapped, np.ndarray | None]:
        """The world's part, and its Gram matrix if that is worth sharing among the clients."""
        world, count = self.mapped(None), len(self.rows)
        matrix = world.matrix
        if count > min(sequence_solver.CHUNK, matrix.values.shape[1] / LEAST_SHARED_WIDTH):
            return world, None
        alone = Part(matrix.values[:0], matrix.values, self.whitening(world.sums / count), None, matrix.release)
        return world, alone.quick_gram

    def whitening(self, moments: np.ndarray) -> Whitening:
        variances = moments[1] - moments[0] ** 2
        return Whitening.of(moments[0], variances, self.floor**2 * self.space.block_means(variances))

    def part(self, own: _Mapped, others: _Mapped, shared_gram: np.ndarray | None = None) -> Part:
        whitening = self.whitening((own.sums + others.sums) / (len(own.values) + len(others.values)))
        return Part(own.matrix.values, others.matrix.values, whitening, shared_gram, others.matrix.release)

    def argument(self, values: np.ndarray) -> Part:
        """From the argument of the positives, and then of these utterances."""
        column = values[:, None].astype(np.float32)
        whitening = self.whitening(np.mean([column, column.astype(float) ** 2], axis=1))
        return Part(column[: -len(self.rows)], column[-len(self.rows) :], whitening)


def _train(
    shared: tuple[Sequence[SequenceSvmSettings], Clients, Features, _Utterances], task: tuple[int, np.ndarray]
) -> tuple[Gmm, list[Trained]]:
    (systems, clients, enrolled, negatives), (model, rows) = shared, task
    (client,) = clients.models(np.array([model]))
    spaces = [system.score_space(clients.world) for system in systems]
    if not len(rows):
        return client, [Trained(SequenceSvm.null(space.size(client)), True) for space in spaces]

    positives = replace(negatives, features=enrolled, rows=rows)
    own, others = positives.mapped(client), negatives.mapped(client)
    by_client, by_world = negatives.part(own, others), None
    likelihoods = np.concatenate([own.values, others.values])
    arguments = {False: negatives.argument(likelihoods)}
    if any(space.ratio for space in spaces):
        own = positives.mapped(None)
        with _mapping_background:
            others, shared_gram = negatives.world
        by_world = negatives.part(own, others, shared_gram)
        arguments[True] = negatives.argument(likelihoods + np.concatenate([own.values, others.values]))

    usable = negatives.features.labels.speakers[negatives.rows] != clients.labels.speakers[model]
    trained = []
    for system, space in zip(systems, spaces, strict=True):
        parts = space.arranged(arguments[space.ratio], by_client, by_world)
        found = sequence_solver.train(sequence_solver.Problem(parts, usable, system.sphere, system.margin()))
        trained.append(Trained(found.svm, found.converged))
    return client, trained
