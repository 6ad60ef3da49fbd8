"""Giving each dimension a standard normal distribution, by rank. Equal values share their mean rank."""

import numpy as np
from scipy.special import ndtri

from svkit.jit import compiled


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
    columns = frames.T.copy()
    _score_windows(columns, normal_scores(min(window, len(frames))))
    return columns.T


@compiled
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


@compiled
def _score_windows(columns: np.ndarray, scores: np.ndarray) -> None:
    """The frames near each end share one window. The loops run over frames, which makes long vectors."""
    size, count = len(scores) // 2, columns.shape[1]
    ranks = np.empty(count, np.int32)
    for d in range(len(columns)):
        values = columns[d]
        ranks[:] = 0
        middle, end = size // 2, count - size + size // 2
        for other in range(size):
            _count_below(values[:middle], values[other], ranks)
            _count_below(values[end:], values[count - size + other], ranks[end:])
            own, others, own_ranks = values[middle:end], values[other:], ranks[middle:]
            for t in range(len(own)):
                own_ranks[t] += np.int32(others[t] < own[t]) + np.int32(others[t] <= own[t])
        for t in range(count):
            values[t] = scores[ranks[t]]


@compiled
def _count_below(values: np.ndarray, other: float, ranks: np.ndarray) -> None:
    for t in range(len(values)):
        ranks[t] += np.int32(other < values[t]) + np.int32(other <= values[t])
