"""Normalising each utterance by its own statistics."""

import numpy as np

from svkit.frontend.batch import Batch

LEAST_DEVIATION = 1e-3  # a constant dimension stays at 0


def normalise(batch: Batch, method: str) -> Batch:
    if method == "none":
        return batch
    centred = batch.frames - batch.means()
    if method == "mean-variance":
        centred /= np.maximum(np.sqrt(batch.with_frames(centred**2).means()), LEAST_DEVIATION)
    return batch.with_frames(centred)
