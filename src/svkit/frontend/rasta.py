"""The RASTA filter (Hermansky and Morgan 1994), which removes what changes slowly in each band's log energy."""

import numpy as np

from svkit.frontend.batch import Batch
from svkit.frontend.deltas import delta
from svkit.jit import compiled

POLE = 0.98


def rasta(logs: Batch) -> Batch:
    """H(z) = 0.1 (2z² + z − z⁻¹ − 2z⁻²) / (1 − 0.98 z⁻¹) along time: a delta, then a leaky sum.

    The filter starts as if the utterance's mean had gone before, so a fixed channel leaves no transient.
    """
    slopes = delta(logs, 2)
    starts = logs.offsets[:-1][logs.counts > 0]
    slopes.frames[starts] += POLE * (logs.frames[starts] - logs.means())
    _leaky_sum(slopes.frames, slopes.offsets)
    return slopes


@compiled
def _leaky_sum(frames: np.ndarray, offsets: np.ndarray) -> None:
    for utterance in range(len(offsets) - 1):
        for t in range(offsets[utterance] + 1, offsets[utterance + 1]):
            for band in range(frames.shape[1]):
                value = frames[t, band] + np.float32(POLE) * frames[t - 1, band]
                frames[t, band] = value if abs(value) > 1e-20 else 0  # denormals are slow
