"""Derivatives along time."""

from itertools import pairwise

import numpy as np

from svkit.frontend.batch import PIECE, Batch
from svkit.jit import compiled
from svkit.jit.simd import LANES, load, store
from svkit.threads import spread


def delta(batch: Batch, width: int) -> Batch:
    """The slope Σ k (x[t + k] − x[t − k]) / 2 Σ k². An utterance's ends are repeated.

    Args:
        batch: the frames x.
        width: the largest k.
    """
    slopes = np.empty(batch.frames.shape, batch.frames.dtype)
    _slopes(batch.frames, batch.offsets, _weights(width), slopes)
    return batch.with_frames(slopes)


def with_deltas(batch: Batch, order: int, width: int, keep: np.ndarray) -> Batch:
    """Some of the frames, each followed by its derivatives, which see the other frames too.

    Args:
        batch: all the frames.
        order: the highest derivative.
        width: the frames on each side that a derivative uses.
        keep: for each frame, whether it is wanted.
    """
    if len(keep) <= 2 * PIECE:
        return _with_deltas(batch, order, width, keep)
    rows, reach = np.flatnonzero(keep), order * width
    frames = np.empty((len(rows), (order + 1) * batch.frames.shape[1]), np.float32)

    def fill(first: int) -> None:
        start, stop = max(0, first - reach), min(first + PIECE + reach, len(keep))
        own, wanted = slice(*np.searchsorted(rows, [first, first + PIECE])), np.zeros(stop - start, bool)
        wanted[rows[own] - start] = True
        piece = Batch(batch.frames[start:stop], np.diff(batch.offsets.clip(start, stop)))
        frames[own] = _with_deltas(piece, order, width, wanted).frames

    list(spread(fill, range(0, len(keep), PIECE)))
    return Batch(frames, batch.counts_of(rows))


def _with_deltas(batch: Batch, order: int, width: int, keep: np.ndarray) -> Batch:
    rows = np.flatnonzero(keep)
    parts = np.empty((order + 1, len(batch.frames) + LANES, batch.frames.shape[1]), np.float32)
    parts[0, :-LANES] = batch.frames
    for lower, higher in pairwise(parts):
        _slopes(lower, batch.offsets, _weights(width), higher)
    frames = np.empty((len(rows) + LANES, len(parts) * parts.shape[2]), np.float32)
    _gather(parts, rows, frames)
    return Batch(frames[:-LANES], batch.counts_of(rows))


def _weights(width: int) -> np.ndarray:
    steps = np.arange(width + 1)
    return (steps / (2 * steps @ steps)).astype(np.float32)


@compiled
def _slopes(frames: np.ndarray, offsets: np.ndarray, weights: np.ndarray, slopes: np.ndarray) -> None:
    dimension = frames.shape[1]
    for utterance in range(len(offsets) - 1):
        first, end = offsets[utterance], offsets[utterance + 1]
        slopes[first:end].ravel()[:] = 0
        for k in range(1, len(weights)):
            t = first
            while t < end:
                run = end - k - t if first + k <= t < end - k else 1  # away from the ends, one long vector
                later = frames[min(t + k, end - 1) :].ravel()
                earlier, out = frames[max(t - k, first) :].ravel(), slopes[t:].ravel()
                for i in range(run * dimension):
                    out[i] += weights[k] * (later[i] - earlier[i])
                t += run


@compiled
def _gather(parts: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """In whole vectors, each of which overwrites what the one before it spilt."""
    count, length, dimension = parts.shape
    for index in range(len(rows)):
        for part in range(count):
            source, target = (part * length + rows[index]) * dimension, (index * count + part) * dimension
            for d in range(0, dimension, LANES):
                store(out, target + d, load(parts, source + d))
