"""Sufficient statistics: posterior-weighted sums of 1, x and x², in float64."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.gmm.alignment import BEAM, Alignment, alignments
from svkit.gmm.checks import require_columns, require_offsets
from svkit.gmm.memory import aligned_zeros
from svkit.gmm.model import GMM
from svkit.jit import compiled
from svkit.jit.simd import LANES, load, store


@dataclass(frozen=True)
class Statistics:
    """The statistics of some frames, or with one more axis in front, of each of several utterances."""

    sums: np.ndarray  # G × [1, x, x², padding]
    log_likelihood: np.ndarray  # summed over the frames
    frames: np.ndarray
    dimension: int

    @classmethod
    def empty(cls, gmm: GMM, counts: np.ndarray, second: bool) -> Self:
        """Zeros for utterances with these `counts` of frames, and with room for x² if `second`."""
        width = math.ceil((1 + gmm.dimension * (1 + second)) / LANES) * LANES
        sums = aligned_zeros((len(counts), len(gmm), width), np.float64)
        return cls(sums, np.zeros(len(counts)), counts, gmm.dimension)

    def accumulate(self, frames: np.ndarray, owners: np.ndarray, alignment: Alignment, second: bool) -> None:
        """Add aligned frames to the utterances that are their `owners`."""
        powers = aligned_zeros(self.sums.shape[2:], np.float64)
        _accumulate(frames, owners, *alignment, second, powers, self.sums, self.log_likelihood)

    @property
    def zeroth(self) -> np.ndarray:
        return self.sums[..., 0]

    @property
    def first(self) -> np.ndarray:
        return self.sums[..., 1 : 1 + self.dimension]

    @property
    def second(self) -> np.ndarray:
        return self.sums[..., 1 + self.dimension : 1 + 2 * self.dimension]

    def __getitem__(self, utterance: int | slice) -> Self:
        return type(self)(self.sums[utterance], self.log_likelihood[utterance], self.frames[utterance], self.dimension)

    def __add__(self, other: Self) -> Self:
        log_likelihood = self.log_likelihood + other.log_likelihood
        return type(self)(self.sums + other.sums, log_likelihood, self.frames + other.frames, self.dimension)


def statistics(gmm: GMM, frames: np.ndarray, *, second: bool = True, beam: float = BEAM) -> Statistics:
    """The statistics of all the frames together. The parameters are those of `utterance_statistics`."""
    return utterance_statistics(gmm, frames, np.array([0, len(frames)]), second=second, beam=beam)[0]


def utterance_statistics(
    gmm: GMM, frames: np.ndarray, offsets: np.ndarray, *, second: bool = True, beam: float = BEAM
) -> Statistics:
    """The statistics of each utterance.

    Args:
        gmm: The model that the frames are aligned with.
        frames: Frames × dimensions.
        offsets: Where each utterance starts among the frames, and where the last one ends.
        second: Whether to sum x² too.
        beam: A frame adds to the Gaussians within so many nats of its best.
    """
    frames = require_columns(frames, "frames", gmm.dimension)
    counts = np.diff(require_offsets(offsets, len(frames)))
    stats, owners = Statistics.empty(gmm, counts, second), np.repeat(np.arange(len(counts)), counts)
    for part, alignment in alignments(gmm, frames, beam):
        stats.accumulate(frames[part], owners[part], alignment, second)
    return stats


@compiled
def _accumulate(
    frames: np.ndarray,
    owners: np.ndarray,
    offsets: np.ndarray,
    gaussians: np.ndarray,
    posteriors: np.ndarray,
    frame_log_likelihoods: np.ndarray,
    second: bool,
    powers: np.ndarray,
    sums: np.ndarray,
    log_likelihood: np.ndarray,
) -> None:
    dimension, (_, size, width) = frames.shape[1], sums.shape
    powers[0] = 1
    for t in range(len(frames)):
        for d in range(dimension):
            powers[1 + d] = frames[t, d]
        for d in range(dimension if second else 0):
            powers[np.uint64(1 + dimension + d)] = np.float64(frames[t, d]) ** 2
        log_likelihood[owners[t]] += frame_log_likelihoods[t]
        for entry in range(offsets[t], offsets[t + 1]):
            row, posterior = (owners[t] * size + gaussians[entry]) * width, posteriors[entry]
            for d in range(0, width, LANES):
                store(sums, row + d, load(sums, row + d) + posterior * load(powers, d))
