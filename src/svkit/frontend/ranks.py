"""Giving each dimension a standard normal distribution, by rank. Equal values share their mean rank."""

import numpy as np
from scipy.special import ndtri

from svkit.frontend.sliding import window_starts
from svkit.jit import kernel


def normal_scores(count: int) -> np.ndarray:
    """Φ⁻¹((rank − ½) / count), indexed by the number of smaller values plus the number that are not larger."""
    return ndtri(np.arange(2 * count) / (2 * count)).astype(np.float32)


def equalise(frames: np.ndarray) -> np.ndarray:
    """Histogram equalisation: ranks within the whole utterance."""
    columns = frames.T.copy()
    _score_ranks(columns, np.argsort(columns), normal_scores(len(frames)))
    return columns.T


def warp(frames: np.ndarray, window: int) -> np.ndarray:
    """Feature warping (Pelecanos and Sridharan 2001): ranks within a sliding window."""
    scores = normal_scores(min(window, len(frames)))
    return _score_windows(frames.T.copy(), window_starts(len(frames), window), scores).T


@kernel
def _score_ranks(columns: np.ndarray, orders: np.ndarray, scores: np.ndarray) -> None:
    for d in range(len(columns)):
        values, order = columns[d], orders[d]
        first = 0
        while first < len(order):
            end = first + 1
            while end < len(order) and values[order[end]] == values[order[first]]:
                end += 1
            for tied in range(first, end):
                values[order[tied]] = scores[first + end]
            first = end


@kernel
def _score_windows(columns: np.ndarray, starts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    result = np.empty_like(columns)
    for d in range(len(columns)):
        for t in range(len(starts)):
            value, window = columns[d, t], columns[d, starts[t] : starts[t] + len(scores) // 2]
            rank = np.float32(0)  # as wide as the values, which doubles the vector length
            for other in range(len(window)):
                rank += np.float32(window[other] < value) + np.float32(window[other] <= value)
            result[d, t] = scores[int(rank)]
    return result
