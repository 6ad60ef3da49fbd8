"""A client's own mixture: trained by EM on its speech alone, or adapted from the world model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svkit.gmm import em
from svkit.gmm.alignment import log_likelihoods
from svkit.gmm.checks import require_offsets, require_positive, require_whole
from svkit.gmm.model import GMM, MAX_GAUSSIANS
from svkit.gmm.statistics import statistics

LEAST_FRAMES = 20  # per Gaussian; a client with less speech gets a smaller model


def client_size(frames: int, gaussians: int) -> int:
    """The size of a model of so many `frames`, where `gaussians` are wanted."""
    return max(1, min(gaussians, frames // LEAST_FRAMES))


@dataclass(frozen=True)
class EmTrainer:
    """Every client starts from the same seed, so its model depends on nothing but its own speech."""

    world: GMM
    gaussians: int
    variance_floor: float  # a fraction of the world's variance, since a short enrolment has none to speak of
    passes: int
    seed: int

    def __post_init__(self) -> None:
        require_whole(self.gaussians, "gaussians", MAX_GAUSSIANS)
        require_positive(self.variance_floor, "variance_floor", 1)
        require_whole(self.passes, "passes")

    def __call__(self, frames: np.ndarray) -> GMM:
        """The mixture of one client's `frames`."""
        mean, variance = self.world.moments()
        if not len(frames):
            return GMM.fitted(np.ones(1), mean[None], variance[None])
        floor, rng = self.variance_floor * variance, np.random.default_rng(self.seed)
        gmm = em.grow(frames, client_size(len(frames), self.gaussians), floor, rng)
        return em.refine(gmm, partial(statistics, frames=frames), floor, self.passes, rng)[0]


def mean_log_likelihoods(gmm: GMM, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Equation 1, (1/N) Σ log p(x | M), for each utterance; zero for one without frames.

    Args:
        gmm: The model M.
        frames: Frames × dimensions.
        offsets: Where each utterance starts among the frames, and where the last one ends.
    """
    counts = np.diff(require_offsets(offsets, len(frames)))
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.bincount(owners, log_likelihoods(gmm, frames), len(counts)) / np.maximum(counts, 1)


def pick_utterances(frames: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `frames` and `offsets` of the utterances in `rows`, which ascend."""
    if len(rows) == len(offsets) - 1:
        return frames, offsets
    picked = np.concatenate([frames[offsets[row] : offsets[row + 1]] for row in rows])
    return picked, np.concatenate([[0], np.cumsum(np.diff(offsets)[rows])])
