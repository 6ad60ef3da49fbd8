"""Shortlists: a small mixture cuts the space of frames into cells, and a frame meets only its cell's Gaussians.

For a model of 2,048 Gaussians that is a quarter of the arithmetic. A frame's list depends on nothing but the frame, so
the results do not depend on how the work is divided.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.errors import UserError
from svkit.gmm import em
from svkit.gmm.alignment import STEP, Candidates, align, alignments, best_gaussians
from svkit.gmm.checks import require_columns
from svkit.gmm.model import GMM
from svkit.gmm.statistics import Statistics

LEAST_GAUSSIANS = 1024  # a smaller model gains too little
CELLS = 128
LEAST_LENGTH = 384  # on speech, such lists hold 97% of the posterior mass of 2,048 Gaussians
FRAMES_PER_GAUSSIAN = 50  # in the sample that the lists are learnt from
FRAMES_PER_CELL = 300
FLATTENING = 0.3  # posteriors are raised to this power, so that frequent runners-up count beside the winners


def sample_size(gaussians: int) -> int:
    """How many frames `Shortlists.learn` needs for a model of this size."""
    return FRAMES_PER_GAUSSIAN * gaussians


@dataclass(frozen=True)
class Shortlists:
    cells: GMM
    lists: np.ndarray  # cells × Gaussians of the large model

    @classmethod
    def learn(cls, gmm: GMM, sample: np.ndarray, rng: np.random.Generator) -> Self:
        """List for each cell the Gaussians that its frames use most.

        Args:
            gmm: The large model.
            sample: Frames × dimensions, like those that the model will meet.
            rng: For training the small mixture.
        """
        cells = em.fit(sample[:: max(1, len(sample) // (FRAMES_PER_CELL * CELLS))], CELLS, passes=2, rng=rng)
        frames, use = np.vstack([sample, gmm.means], dtype=np.float32), np.zeros(CELLS * len(gmm))
        for part, (offsets, gaussians, posteriors, _) in alignments(gmm, frames):
            owners = np.repeat(best_gaussians(cells, frames[part], 1)[0], np.diff(offsets))
            np.add.at(use, owners * len(gmm) + gaussians, (posteriors**FLATTENING).astype(float))
        table = use.reshape(CELLS, -1)
        table[table.argmax(axis=0), np.arange(len(gmm))] *= 1e9  # a rare Gaussian still gets into one list
        length = min(max(LEAST_LENGTH, 3 * len(gmm) // 16), len(gmm)) // 4 * 4
        return cls(cells, np.sort(np.argsort(-table, kind="stable")[:, :length]).astype(np.int32))

    def best_gaussians(self, gmm: GMM, frames: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
        """As `alignment.best_gaussians`, among each frame's list."""
        order, candidates = self._by_cell(gmm, frames)
        found, places = best_gaussians(gmm, frames[order], top, candidates), np.argsort(order)
        return found[0][places], found[1][places]

    def statistics(self, gmm: GMM, frames: np.ndarray) -> Statistics:
        """As `statistics.statistics`, among each frame's list."""
        order, (bounds, lists) = self._by_cell(gmm, frames := require_columns(frames, "frames", gmm.dimension))
        stats = Statistics.empty(gmm, np.array([len(frames)]), second=True)
        for start in range(0, len(frames), STEP):
            part = frames[order[start : start + STEP]]
            alignment = align(gmm, part, candidates=Candidates((bounds - start).clip(0, len(part)), lists))
            stats.accumulate(part, np.array([0, len(part)]), alignment, second=True)
        return stats[0]

    def _by_cell(self, gmm: GMM, frames: np.ndarray) -> tuple[np.ndarray, Candidates]:
        """The order that brings each cell's frames together, and their candidates in that order."""
        if self.lists.shape != (len(self.cells), self.lists.shape[1] // 4 * 4) or not (
            0 <= self.lists.min() <= self.lists.max() < len(gmm)
        ):
            raise UserError(f"These shortlists are not those of a model of {len(gmm):,} Gaussians.")
        owners = best_gaussians(self.cells, frames, 1)[0][:, 0].astype(np.uint16)
        bounds = np.append(0, np.cumsum(np.bincount(owners, minlength=len(self.cells))))
        return np.argsort(owners, kind="stable"), Candidates(bounds, self.lists)
