"""Derivatives along time."""

import numpy as np

from svkit.frontend.batch import Batch


def delta(batch: Batch, width: int) -> Batch:
    """The slope Σ k (x[t + k] − x[t − k]) / 2 Σ k² over k up to `width`; an utterance's ends are repeated."""
    frames, offsets = batch.frames, batch.offsets
    steps = range(1, width + 1)
    slope = np.zeros_like(frames)
    for k in steps:
        slope[k:-k] += k * (frames[2 * k :] - frames[: -2 * k])

    # The few frames that reached into a neighbour are done again.
    first, last = (ends[batch.counts > 0, None] for ends in (offsets[:-1], offsets[1:] - 1))
    edges = np.hstack([first + np.arange(width), last - np.arange(width)]).clip(first, last)
    slope[edges] = sum(k * (frames[np.minimum(edges + k, last)] - frames[np.maximum(edges - k, first)]) for k in steps)
    slope /= 2 * sum(k * k for k in steps)
    return batch.with_frames(slope)


def with_deltas(batch: Batch, order: int, width: int, keep: np.ndarray) -> Batch:
    """The frames to `keep`, each followed by its derivatives up to `order`, which see the other frames too."""
    parts = [batch.select(keep)]
    for _ in range(order):
        batch = delta(batch, width)
        parts.append(batch.select(keep))
    return parts[0].with_frames(np.hstack([part.frames for part in parts]))
