"""Mapping each client's training utterances into its score space, once for all the SVMs that are trained there."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from svkit.backend import sequence_solver
from svkit.backend.sequence_parts import VectorPart
from svkit.backend.sequence_svm import SequenceSvm, Whitening, add_moments
from svkit.extraction.vectors import HELD_VALUES
from svkit.frontend.batch import Batch
from svkit.gmm.model import GMM
from svkit.io.features import Slice, whole_runs
from svkit.io.scratch import ScratchMatrix
from svkit.training.settings import SequenceSvmSettings
from svkit.vectors.score_space import ScoreSpace

WORLD_BYTES = 320 << 20  # the most of the world's part that stays in memory, once in each process
CLIENT_BYTES = 96 << 20  # and of a client's part, in each thread
BLOCK_VALUES = 1 << 21  # mapped at a time
LEAST_SHARED_WIDTH = 4  # world columns per negative; with fewer, an estimated Gram matrix is too coarse to pay

_mapping_background = threading.Lock()


class Trained(NamedTuple):
    svm: SequenceSvm
    converged: bool


class _Mapped(NamedTuple):
    """Some utterances under one mixture."""

    values: np.ndarray  # the mean log-likelihoods
    matrix: ScratchMatrix  # their derivatives
    sums: np.ndarray  # of each column, and of its squares


@dataclass(frozen=True)
class Mapper:
    """Some utterances, to be mapped into any client's space. The world's part of them is computed once."""

    space: ScoreSpace
    speech: Slice | Batch
    floor: float  # of the whitening
    spills: bool  # into TMPDIR, if the vectors are many

    @classmethod
    def of(cls, settings: SequenceSvmSettings, world: GMM, speech: Slice, spills: bool = True) -> Self:
        """For the negatives. Their `speech` is read again for each client, so it is held in memory if it is small."""
        small = speech.offsets[-1] * world.dimension <= HELD_VALUES
        held = Batch(speech.read(), np.diff(speech.offsets)) if small else speech
        return cls(settings.score_space(world), held, settings.whitening_floor, spills)

    def __len__(self) -> int:
        return len(self.speech.offsets) - 1

    def mapped(self, client: GMM | None) -> _Mapped:
        """The client's part, or for None the world's."""
        size, offsets = len(client or self.space.world) * self.space.per_gaussian, self.speech.offsets
        values, sums = np.zeros(len(self)), np.zeros((2, size))
        room = CLIENT_BYTES if client else WORLD_BYTES
        matrix = ScratchMatrix(len(self), size, room if self.spills else math.inf)
        for own in whole_runs(np.diff(offsets), max(1, BLOCK_VALUES // size)):
            bounds, held = offsets[own.start : own.stop + 1], self.speech
            frames = held.frames[bounds[0] : bounds[-1]] if isinstance(held, Batch) else held[own].read()
            speech = frames, bounds - bounds[0]
            values[own], vectors = self.space.client_part(client, *speech) if client else self.space.world_part(*speech)
            add_moments(vectors, sums)
            matrix.append(vectors)
        return _Mapped(values, matrix, sums)

    @cached_property
    def world(self) -> tuple[_Mapped, np.ndarray | None]:
        """The world's part, and its Gram matrix if that is worth sharing among the clients."""
        world, count = self.mapped(None), len(self)
        matrix = world.matrix
        if count > min(sequence_solver.CHUNK, matrix.values.shape[1] / LEAST_SHARED_WIDTH):
            return world, None
        alone = VectorPart(matrix.values[:0], matrix.values, self.whitening(world.sums / count), None, matrix.release)
        return world, alone.quick_gram

    def whitening(self, moments: np.ndarray) -> Whitening:
        variances = moments[1] - moments[0] ** 2
        return Whitening.of(moments[0], variances, self.floor**2 * self.space.block_means(variances))

    def part(self, own: _Mapped, others: _Mapped, shared_gram: np.ndarray | None = None) -> VectorPart:
        whitening = self.whitening((own.sums + others.sums) / (len(own.values) + len(others.values)))
        return VectorPart(own.matrix.values, others.matrix.values, whitening, shared_gram, others.matrix.release)

    def argument(self, values: np.ndarray) -> VectorPart:
        """From the argument of the positives, and then of these utterances."""
        column = values[:, None].astype(np.float32)
        whitening = self.whitening(np.mean([column, column.astype(float) ** 2], axis=1))
        return VectorPart(column[: -len(self)], column[-len(self) :], whitening)


def train_client(
    systems: Sequence[SequenceSvmSettings], client: GMM, speech: Slice | Batch, negatives: Mapper, usable: np.ndarray
) -> list[Trained]:
    """One client's SVM for each system.

    Args:
        systems: Their settings, which agree in `shared_work`.
        client: The client's mixture.
        speech: The client's utterances, which may be none.
        negatives: The background's.
        usable: A mask of the negatives that are of other speakers.
    """
    spaces = [system.score_space(negatives.space.world) for system in systems]
    if not len(positives := replace(negatives, speech=speech)):
        return [Trained(SequenceSvm.null(space.size(len(client))), True) for space in spaces]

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

    trained = []
    for system, space in zip(systems, spaces, strict=True):
        parts = space.arranged(arguments[space.ratio], by_client, by_world)
        found = sequence_solver.train(sequence_solver.Problem(parts, usable, system.sphere, system.margin()))
        trained.append(Trained(found.svm, found.converged))
    return trained
