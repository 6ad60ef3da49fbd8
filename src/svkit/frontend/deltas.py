"""Derivatives along time."""

import numpy as np

from svkit.frontend.batch import Batch
from svkit.jit import compiled


def delta(batch: Batch, width: int) -> Batch:
    """The slope Σ k (x[t + k] − x[t − k]) / 2 Σ k². An utterance's ends are repeated.

    Args:
        batch: the frames x.
        width: the largest k.
    """
    steps = np.arange(width + 1)
    weights = (steps / (2 * steps @ steps)).astype(np.float32)
    return batch.with_frames(_slopes(batch.frames, batch.offsets, weights))


def with_deltas(batch: Batch, order: int, width: int, keep: np.ndarray) -> Batch:
    """Some of the frames, each followed by its derivatives, which see the other frames too.

    Args:
        batch: all the frames.
        order: the highest derivative.
        width: the frames on each side that a derivative uses.
        keep: for each frame, whether it is wanted.
    """
    rows = np.flatnonzero(keep)
    frames = np.empty((len(rows), order + 1, batch.frames.shape[1]), np.float32)
    for derivative in range(order + 1):
        batch = delta(batch, width) if derivative else batch
        _gather(batch.frames, rows, frames, derivative)
    return Batch(frames.reshape(len(rows), (order + 1) * frames.shape[2]), batch.counts_of(rows))


@compiled
def _slopes(frames: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    slopes, dimension = np.zeros_like(frames), frames.shape[1]
    for utterance in range(len(offsets) - 1):
        first, end = offsets[utterance], offsets[utterance + 1]
        for k in range(1, len(weights)):
            t = first
            while t < end:
                run = end - k - t if first + k <= t < end - k else 1  # away from the ends, one long vector
                later = frames[min(t + k, end - 1) :].ravel()
                earlier, out = frames[max(t - k, first) :].ravel(), slopes[t:].ravel()
                for i in range(run * dimension):
                    out[i] += weights[k] * (later[i] - earlier[i])
                t += run
    return slopes


@compiled
def _gather(frames: np.ndarray, rows: np.ndarray, out: np.ndarray, part: int) -> None:
    for index in range(len(rows)):
        source, target = frames[rows[index]], out[index, part]
        for d in range(len(source)):
            target[d] = source[d]
