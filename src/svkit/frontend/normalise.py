"""Normalising each utterance by its own statistics.

A sliding window is centred on its frame, and moves inwards at the utterance's ends, as in Kaldi.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from svkit.errors import UserError
from svkit.frontend import ranks
from svkit.frontend.batch import PIECE, Batch, in_pieces
from svkit.jit import compiled, helper

LEAST_DEVIATION = 1e-3  # a constant dimension stays at 0


def normalise(batch: Batch, method: str, window: int) -> Batch:
    """Normalise each dimension of each utterance.

    Args:
        batch: the frames.
        method: none, mean, mean-variance, sliding-mean, sliding-mean-variance, warp or heq.
        window: its length in frames, for warp and the sliding methods.
    """
    if method == "none":
        return batch
    if method == "heq":
        return batch.each(partial(_by_columns, ranks.equalise))
    if method == "warp":
        return batch.each(partial(_by_columns, partial(ranks.warp, window=window)))
    if method.removeprefix("sliding-") not in ("mean", "mean-variance"):
        raise UserError(f"'{method}' is no method of normalisation. Give one such as mean-variance, warp or heq.")
    window = window if method.startswith("sliding") else len(batch.frames)
    return batch.with_frames(_standardise(batch.frames, batch.offsets, window, method.endswith("variance")))


def _by_columns(function: Callable[[np.ndarray], np.ndarray], frames: np.ndarray) -> np.ndarray:
    """Ranks are slow, so the dimensions of a long utterance are shared among the threads."""
    if len(frames) <= PIECE:
        return function(frames)
    return in_pieces(lambda columns: function(columns.T).T, frames.T, 4).T


@compiled
def _standardise(frames: np.ndarray, offsets: np.ndarray, window: int, variance: bool) -> np.ndarray:
    dimension = frames.shape[1]
    result = np.empty_like(frames)
    mean, scale = np.empty(dimension, np.float32), np.ones(dimension, np.float32)
    for utterance in range(len(offsets) - 1):
        first, end = offsets[utterance], offsets[utterance + 1]
        size, moments = min(window, end - first), np.zeros((2, dimension))
        for t in range(first, first + size):
            _accumulate(frames, t, 1.0, moments)
        for t in range(first, end):
            start = t - size // 2
            moved = first < start <= end - size
            if moved:
                _accumulate(frames, start + size - 1, 1.0, moments)
                _accumulate(frames, start - 1, -1.0, moments)
            for d in range(dimension if moved or t == first else 0):
                centre = moments[0, d] / size
                mean[d] = centre
                if variance:
                    scale[d] = 1 / np.sqrt(max(moments[1, d] / size - centre**2, LEAST_DEVIATION**2))
            for d in range(dimension):
                result[t, d] = (frames[t, d] - mean[d]) * scale[d]
    return result


@helper
def _accumulate(frames: np.ndarray, t: int, sign: float, moments: np.ndarray) -> None:
    for d in range(frames.shape[1]):
        moments[0, d] += sign * frames[t, d]
        moments[1, d] += sign * frames[t, d] * frames[t, d]
