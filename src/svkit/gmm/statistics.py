"""Sufficient statistics: posterior-weighted sums of 1, x and x², in float64."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.gmm.alignment import BEAM, Alignment, alignments
from svkit.gmm.checks import require_columns, require_offsets
from svkit.gmm.memory import aligned_zeros
from svkit.gmm.model import GMM
from svkit.jit import compiled, helper
from svkit.jit.simd import LANES, doubles, load, store


@dataclass(frozen=True)
class Statistics:
    """The statistics of some frames, or with one more axis in front, of each of several utterances."""

    sums: np.ndarray  # G × [1, x, padding], and then the same for the squares
    log_likelihood: np.ndarray  # summed over the frames
    frames: np.ndarray
    dimension: int

    @classmethod
    def empty(cls, gmm: GMM, counts: np.ndarray, second: bool) -> Self:
        """Zeros for utterances with these `counts` of frames, and with room for x² if `second`."""
        sums = aligned_zeros((len(counts), len(gmm), _width(gmm.dimension) * (1 + second)), np.float64)
        return cls(sums, np.zeros(len(counts)), counts, gmm.dimension)

    def accumulate(self, frames: np.ndarray, bounds: np.ndarray, alignment: Alignment, second: bool) -> None:
        """Add aligned frames. Those from bounds[i] to bounds[i + 1] belong to utterance i."""
        rows = aligned_zeros((len(frames), _width(self.dimension)), np.float32)
        rows[:, 0], rows[:, 1 : 1 + self.dimension] = 1, frames
        _accumulate(rows, bounds, *alignment[:3], second, self.sums)
        np.add.at(
            self.log_likelihood, np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), alignment.log_likelihoods
        )

    @property
    def zeroth(self) -> np.ndarray:
        return self.sums[..., 0]

    @property
    def first(self) -> np.ndarray:
        return self.sums[..., 1 : 1 + self.dimension]

    @property
    def second(self) -> np.ndarray:
        return self.sums[..., _width(self.dimension) :][..., 1 : 1 + self.dimension]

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
    offsets = require_offsets(offsets, len(frames))
    stats = Statistics.empty(gmm, np.diff(offsets), second)
    for part, alignment in alignments(gmm, frames, beam):
        stats.accumulate(frames[part], offsets.clip(part.start, part.stop) - part.start, alignment, second)
    return stats


def _width(dimension: int) -> int:
    return math.ceil((1 + dimension) / LANES) * LANES


@compiled
def _accumulate(
    rows: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    gaussians: np.ndarray,
    posteriors: np.ndarray,
    second: bool,
    sums: np.ndarray,
) -> None:
    """An utterance's entries are sorted by Gaussian, since the sums of a large model do not fit in the cache.

    Each sum still takes its terms one by one, so it does not matter where the frames were cut.
    """
    (_, size, width), ends = sums.shape, np.empty(sums.shape[1] + 1, np.uint32)
    times, weights = np.empty(len(gaussians), np.uint32), np.empty_like(posteriors)
    for utterance in range(len(sums)):
        if bounds[utterance] < bounds[utterance + 1]:
            _sort(bounds[utterance], bounds[utterance + 1], offsets, gaussians, posteriors, ends, times, weights)
            start = 0
            for gaussian in range(size):
                if start < ends[gaussian]:
                    place = (utterance * size + gaussian) * width
                    _add_rows(rows, times, weights, start, ends[gaussian], second, sums, place)
                start = ends[gaussian]


@helper
def _sort(
    first: int,
    end: int,
    offsets: np.ndarray,
    gaussians: np.ndarray,
    posteriors: np.ndarray,
    ends: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
) -> None:
    """A counting sort of some frames' entries. Each gets its frame among the times, and its posterior as a weight."""
    for gaussian in range(len(ends)):
        ends[gaussian] = 0
    for entry in range(np.uint64(offsets[first]), np.uint64(offsets[end])):
        ends[np.uint32(gaussians[entry] + 1)] += 1
    for gaussian in range(len(ends) - 1):
        ends[gaussian + 1] += ends[gaussian]
    for t in range(first, end):
        for entry in range(np.uint64(offsets[t]), np.uint64(offsets[t + 1])):
            place = ends[np.uint32(gaussians[entry])]
            ends[np.uint32(gaussians[entry])] = place + 1
            times[place], weights[place] = t, posteriors[entry]


@helper
def _add_rows(
    rows: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
    start: int,
    end: int,
    second: bool,
    sums: np.ndarray,
    place: int,
) -> None:
    """Add the weighted rows of some entries to the sums at a place, and perhaps their squares to those that follow."""
    width = rows.shape[1]
    for d in range(0, width, LANES):
        plain, squared = load(sums, place + d), load(sums, place + second * width + d)
        for entry in range(np.uint64(start), np.uint64(end)):
            x = doubles(load(rows, times[entry] * width + d))
            plain, squared = plain + x * weights[entry], squared + x * x * weights[entry]
        store(sums, place + d, plain)
        if second:
            store(sums, place + width + d, squared)
