"""Normalising each utterance by its own statistics."""

import numpy as np

from svkit.frontend.batch import Batch

METHODS = ("none", "mean", "mean-variance", "sliding-mean", "sliding-mean-variance", "warp", "heq")
LEAST_DEVIATION = 1e-3  # a constant dimension stays at 0


def normalise(batch: Batch, method: str, window: int) -> Batch:
    """One of METHODS, in place where it can be. Only the sliding ones and `warp` use the window, in frames."""
    if method in ("mean", "mean-variance"):
        for frames, mean in zip(batch.utterances(), batch.means(), strict=True):
            frames -= mean
            if method == "mean-variance":
                variance = np.einsum("td,td->d", frames, frames, dtype=np.float64) / len(frames)
                frames /= np.maximum(np.sqrt(variance), LEAST_DEVIATION).astype(frames.dtype)
    if method in ("none", "mean", "mean-variance"):
        return batch

    from svkit.frontend import ranks, sliding  # numba is slow to start

    if method == "heq":
        return batch.each(ranks.equalise)
    if method == "warp":
        return batch.each(lambda frames: ranks.warp(frames, window))
    return batch.each(lambda frames: sliding.standardise(frames, window, method != "sliding-mean", LEAST_DEVIATION))
