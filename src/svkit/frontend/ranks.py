"""Giving each dimension a standard normal distribution, by rank. Equal values share their mean rank."""

import numpy as np

from svkit.jit import compiled, helper
from svkit.jit.simd import LANES, at_least, count_lanes, load, spread

MOST_COMPARED = 256  # values with each one, on average; a column that needs more is sorted


def normal_scores(count: int) -> np.ndarray:
    """Φ⁻¹((rank − ½) / count), indexed by the number of smaller values plus the number that are not larger."""
    from scipy.special import ndtri

    return ndtri(np.arange(2 * count) / (2 * count)).astype(np.float32)


def equalise(frames: np.ndarray) -> np.ndarray:
    """Histogram equalisation: ranks within all the `frames` of an utterance."""
    columns, table = np.array(frames.T, np.float32, order="C"), normal_scores(len(frames))
    for column in np.flatnonzero(~_score_columns(columns, columns.min(axis=1), columns.max(axis=1), table)):
        values, ordered = columns[column], np.sort(columns[column])
        values[:] = table[np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")]
    return columns.T


def warp(frames: np.ndarray, window: int) -> np.ndarray:
    """Feature warping (Pelecanos and Sridharan 2001): ranks of an utterance's `frames` in a sliding `window`."""
    columns = frames.T.copy()
    _score_windows(columns, normal_scores(min(window, len(frames))))
    return columns.T


@compiled
def _score_columns(columns: np.ndarray, lows: np.ndarray, highs: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Rank without sorting: values fall into even buckets, and each is compared only with those of its own.

    Returns which columns are done. Many ties or a far outlier crowd a bucket, and such a column is left as it is.
    """
    count, done = columns.shape[1], np.zeros(len(columns), np.bool_)
    buckets, starts = np.empty(count, np.uint32), np.empty(count + 2, np.uint32)
    grouped = np.full(count + LANES, np.finfo(np.float32).max, np.float32)
    for column in range(len(columns)):
        values = columns[column]
        _choose_buckets(values, lows[column], highs[column], buckets)
        done[column] = _group(values, buckets, starts, grouped) <= MOST_COMPARED * count
        for t in range(count if done[column] else 0):
            value, place, end = spread(values, t), np.int64(starts[buckets[t]]), starts[buckets[t] + np.uint32(1)]
            rank = 2 * place
            while place < end:  # what lies past the end is larger, and adds nothing
                others, place = load(grouped, place), place + LANES
                rank += LANES - count_lanes(at_least(others, value)) + count_lanes(at_least(value, others))
            values[t] = table[min(np.uint64(rank), np.uint64(len(table) - 1))]
    return done


@helper
def _choose_buckets(values: np.ndarray, low: np.float32, high: np.float32, buckets: np.ndarray) -> None:
    scale = np.float32(len(values)) / max(high - low, np.float32(1e-30))
    for t in range(len(values)):
        buckets[t] = min(np.uint32(np.int32((values[t] - low) * scale)), np.uint32(len(values)))


@helper
def _group(values: np.ndarray, buckets: np.ndarray, starts: np.ndarray, grouped: np.ndarray) -> np.int64:
    """A counting sort by bucket. Returns how many pairs share one."""
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for t in range(len(values)):
        starts[buckets[t]] += 1
    pairs = total = np.int64(0)
    for bucket in range(len(starts)):
        size = np.int64(starts[bucket])
        pairs, total = pairs + size * size, total + size
        starts[bucket] = total
    for t in range(len(values)):
        starts[buckets[t]] = place = np.uint32(starts[buckets[t]] - 1)
        grouped[place] = values[t]
    return pairs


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
