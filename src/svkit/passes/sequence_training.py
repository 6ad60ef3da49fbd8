"""Mapping one client's training utterances into its score space, and training its SVM there."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from svkit.backend.sequence_solver import CHUNK, Problem, SharedColumns, train
from svkit.backend.sequence_svm import SequenceSvm, Whitening
from svkit.backend.svm import Margin
from svkit.gmm.model import Gmm
from svkit.io.features import Features
from svkit.io.scratch import ScratchMatrix, stacked_panels
from svkit.passes.pooling import utterances_per_task, whole_runs
from svkit.vectors.score_space import ScoreSpace

PANEL_VALUES = 1 << 22
MAX_PANEL_WIDTH = 4096
LEAST_SHARED_WIDTH = 4  # world columns per negative; with fewer, an estimated Gram matrix is too coarse to pay

_mapping_background = threading.Lock()


@dataclass(frozen=True)
class Utterances:
    """Some rows of a feature archive, as vectors on disk. Their world part is mapped once in each process."""

    space: ScoreSpace
    features: Features
    rows: np.ndarray
    width: int  # of a panel
    floor: float  # of the whitening

    @cached_property
    def world_part(self) -> tuple[np.ndarray, ScratchMatrix]:
        terms, matrix = np.zeros(len(self.rows)), ScratchMatrix(len(self.rows), self.space.world_size, self.width)
        for own, frames, offsets in self._blocks(self.space.world_size) if self.space.ratio else ():
            terms[own], vectors = self.space.world_part(frames, offsets)
            matrix.append(vectors)
        return terms, matrix

    @cached_property
    def shared_columns(self) -> SharedColumns | None:
        matrix, count = self.world_part[1], len(self.rows)
        if count > min(CHUNK, self.space.world_size / LEAST_SHARED_WIDTH):
            return None
        return SharedColumns.of(stacked_panels([matrix]), count, self.whitening([[matrix]]))

    def whitening(self, parts: Sequence[Sequence[ScratchMatrix]]) -> Whitening:
        """Of parts that stand side by side, each a stack of matrices."""
        moments = []
        for stack in parts:
            means, squares = np.sum([matrix.sums for matrix in stack], axis=0) / sum(matrix.rows for matrix in stack)
            variances = squares - means**2
            moments.append([means, variances, self.floor**2 * self.space.block_means(variances)])
        return Whitening.of(*np.hstack(moments))

    def client_part(self, client: Gmm) -> ScratchMatrix:
        size, terms = self.space.client_size(client), self.world_part[0]
        matrix = ScratchMatrix(len(self.rows), size, self.width)
        for own, frames, offsets in self._blocks(size):
            matrix.append(self.space.client_part(client, frames, offsets, terms[own]))
        return matrix

    def _blocks(self, size: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        for own in whole_runs(self.features.frame_counts[self.rows], utterances_per_task(size)):
            part = self.features.select(self.rows[own])
            yield own, part.read(), part.offsets


def panel_width(rows: int) -> int:
    return min(MAX_PANEL_WIDTH, max(64, PANEL_VALUES // rows))


def train_client(
    client: Gmm, positives: Utterances, negatives: Utterances, usable: np.ndarray, d: float | None, margin: Margin
) -> tuple[SequenceSvm, bool]:
    with _mapping_background:
        world, shared = negatives.world_part[1], negatives.shared_columns
    parts = [(positives.client_part(client), negatives.client_part(client)), (positives.world_part[1], world)]
    count, whitening = len(positives.rows), negatives.whitening(parts)
    found = train(Problem(lambda: chain(*map(stacked_panels, parts)), count, usable, whitening, d, margin), shared)
    return found.svm, found.converged
