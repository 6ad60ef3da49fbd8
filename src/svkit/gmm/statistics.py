"""Sufficient statistics: posterior-weighted sums of 1, x and x², in float64."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.gmm.alignment import BEAM, align
from svkit.gmm.memory import aligned_zeros, padded
from svkit.gmm.model import Gmm
from svkit.jit import compiled

STEP = 4096  # frames aligned at a time


@dataclass(frozen=True)
class Statistics:
    """The statistics of some frames, or with one more axis in front, of each of several utterances."""

    sums: np.ndarray  # G × [1, x, x², padding]
    log_likelihood: np.ndarray  # summed over the frames
    frames: np.ndarray
    dimension: int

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


def statistics(gmm: Gmm, frames: np.ndarray, *, second: bool = True, beam: float = BEAM) -> Statistics:
    return utterance_statistics(gmm, frames, np.array([0, len(frames)]), second=second, beam=beam)[0]


def utterance_statistics(
    gmm: Gmm, frames: np.ndarray, offsets: np.ndarray, *, second: bool = True, beam: float = BEAM
) -> Statistics:
    """The statistics of frames[offsets[u] : offsets[u + 1]] for each u; those of x² only if `second`."""
    frames = np.ascontiguousarray(frames, np.float32)
    counts = np.diff(offsets)
    width = padded(1 + gmm.dimension * (1 + second), np.float64)
    sums, log_likelihood = aligned_zeros((len(counts), len(gmm), width), np.float64), np.zeros(len(counts))
    powers = aligned_zeros((width,), np.float64)
    owners = np.repeat(np.arange(len(counts)), counts)
    for start in range(0, len(frames), STEP):
        part = slice(start, start + STEP)
        _accumulate(frames[part], owners[part], *align(gmm, frames[part], beam), second, powers, sums, log_likelihood)
    return Statistics(sums, log_likelihood, counts, gmm.dimension)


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
    dimension, width = frames.shape[1], sums.shape[2]
    powers[0] = 1
    linear, squares = powers[1:], powers[1 + dimension :]
    for t in range(len(frames)):
        for d in range(dimension):
            linear[d] = frames[t, d]
        for d in range(dimension if second else 0):
            squares[d] = linear[d] ** 2
        log_likelihood[owners[t]] += frame_log_likelihoods[t]
        own = sums[owners[t]]
        for entry in range(offsets[t], offsets[t + 1]):
            gaussian, posterior = np.uint32(gaussians[entry]), np.float64(posteriors[entry])
            for d in range(width):
                own[gaussian, d] += posterior * powers[d]
