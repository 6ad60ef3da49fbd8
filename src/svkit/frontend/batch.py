"""Frames of several utterances, end to end, so that short utterances cost no more per frame than long ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from svkit.threads import spread

BLOCK = 512  # rows whose temporaries stay in the cache
PIECE = 1 << 15  # frames of a long utterance that one thread takes at a time

# glibc keeps freed memory up to the size of the largest block freed so far. Without this one, every batch's arrays
# go back to the system, and faulting them in again takes as long as the arithmetic.
np.empty(31 << 20, np.uint8)


@dataclass(frozen=True)
class Batch:
    frames: np.ndarray
    counts: np.ndarray  # of each utterance, and possibly 0

    @property
    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.counts)])

    def with_frames(self, frames: np.ndarray) -> Self:
        return type(self)(frames, self.counts)

    def select(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        frames = np.empty((len(rows), *self.frames.shape[1:]), self.frames.dtype)
        parts = (slice(start, start + PIECE) for start in range(0, len(rows), PIECE))
        list(spread(lambda part: self.frames.take(rows[part], 0, frames[part], "clip"), parts))  # "raise" would copy
        return type(self)(frames, self.counts_of(rows))

    def counts_of(self, rows: np.ndarray) -> np.ndarray:
        """How many of these rows, in rising order, each utterance has."""
        return np.diff(np.searchsorted(rows, self.offsets))

    def utterances(self) -> Iterator[np.ndarray]:
        """Views of those that have frames."""
        return (self.frames[start:stop] for start, stop in pairwise(self.offsets.tolist()) if stop > start)

    def each(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """Apply a function that keeps the shape to each utterance."""
        return self.with_frames(np.concatenate([self.frames[:0], *map(function, self.utterances())]))

    def means(self) -> np.ndarray:
        """The mean frame of each utterance that has frames."""
        means = [np.einsum("td->d", frames, dtype=np.float64) / len(frames) for frames in self.utterances()]
        return np.array(means, self.frames.dtype).reshape(-1, self.frames.shape[1])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a row for each utterance that has frames, a row for each frame."""
        return np.repeat(values, self.counts[self.counts > 0], axis=0)

    def quantiles(self, *fractions: float) -> list[np.ndarray]:
        """For each fraction, the nearest order statistic of each utterance that has frames."""
        ordered = self.each(lambda frames: np.sort(frames, axis=0)).frames
        counts, starts = self.counts[self.counts > 0], self.offsets[:-1][self.counts > 0]
        return [ordered[starts + np.rint(fraction * (counts - 1)).astype(int)] for fraction in fractions]


def blockwise(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int = BLOCK) -> np.ndarray:
    """A function of each row, computed on blocks of one size, whose temporaries stay in the cache."""
    whole = len(rows) - len(rows) % size
    last = np.zeros((size, *rows.shape[1:]), rows.dtype)
    last[: len(rows) - whole] = rows[whole:]
    tail = function(last)
    result = np.empty((len(rows), *tail.shape[1:]), tail.dtype)
    result[whole:] = tail[: len(rows) - whole]
    for start in range(0, whole, size):
        result[start : start + size] = function(rows[start : start + size])
    return result


def in_pieces(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int = 0) -> np.ndarray:
    """A `function` of each of the `rows`. If there are many, idle threads take `size` at a time, or a `PIECE`."""
    size = size or PIECE
    if len(rows) <= 2 * size:
        return function(rows)
    return np.concatenate([*spread(function, (rows[start : start + size] for start in range(0, len(rows), size)))])
