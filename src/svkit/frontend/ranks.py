"""Giving each dimension a standard normal distribution, by rank. Equal values share their mean rank."""

import numpy as np

from svkit.jit import compiled

GROUP = 4  # dimensions whose keys stay in the cache


def normal_scores(count: int) -> np.ndarray:
    """Φ⁻¹((rank − ½) / count), indexed by the number of smaller values plus the number that are not larger."""
    from scipy.special import ndtri

    return ndtri(np.arange(2 * count) / (2 * count)).astype(np.float32)


def equalise(frames: np.ndarray) -> np.ndarray:
    """Histogram equalisation: ranks within all the `frames` of an utterance."""
    # A value and its row make one integer, since NumPy sorts those several times faster than it finds an order.
    keys, scores = np.empty((GROUP, len(frames)), np.int64), np.empty((frames.shape[1], len(frames)), np.float32)
    bits, table = np.add(frames.T, np.float32(0), order="C").view(np.int32), normal_scores(len(frames))  # no −0
    for first in range(0, len(scores), GROUP):
        own = keys[: len(scores) - first]
        _pack(bits[first:], own)
        own.sort()
        _score_ranks(own, table, scores[first:])
    return scores.T


def warp(frames: np.ndarray, window: int) -> np.ndarray:
    """Feature warping (Pelecanos and Sridharan 2001): ranks of an utterance's `frames` in a sliding `window`."""
    columns = frames.T.copy()
    _score_windows(columns, normal_scores(min(window, len(frames))))
    return columns.T


@compiled
def _pack(bits: np.ndarray, keys: np.ndarray) -> None:
    """The high half of a key rises with the float that has these bits, and the low half is its place."""
    for d in range(len(keys)):
        for t in range(keys.shape[1]):
            value = np.int64(bits[d, t])
            keys[d, t] = (value ^ (value >> 31 & 0x7FFF_FFFF)) << 32 | t


@compiled
def _score_ranks(keys: np.ndarray, table: np.ndarray, scores: np.ndarray) -> None:
    for d in range(len(keys)):
        own, first = keys[d], 0
        while first < len(own):
            end = first + 1
            while end < len(own) and own[end] >> 32 == own[first] >> 32:
                end += 1
            for tied in range(first, end):
                scores[d, np.uint32(own[tied])] = table[first + end]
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
