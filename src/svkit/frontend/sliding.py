"""Mean and variance normalisation over a sliding window."""

import numpy as np

from svkit.jit import kernel


def window_starts(frames: int, window: int) -> np.ndarray:
    """The window is centred on each frame, and moved inwards at the ends, as in Kaldi."""
    return (np.arange(frames) - window // 2).clip(0, max(frames - window, 0))


def standardise(frames: np.ndarray, window: int, variance: bool, least_deviation: float) -> np.ndarray:
    return _standardise(frames, window_starts(len(frames), window), min(window, len(frames)), variance, least_deviation)


@kernel
def _standardise(frames: np.ndarray, starts: np.ndarray, window: int, variance: bool, least: float) -> np.ndarray:
    dimension = frames.shape[1]
    result, sums, squares = np.empty_like(frames), np.zeros(dimension), np.zeros(dimension)
    added = 0
    for t in range(len(frames)):
        while added < starts[t] + window:
            for d in range(dimension):
                new, old = np.float64(frames[added, d]), np.float64(frames[added - window, d] if added >= window else 0)
                sums[d] += new - old
                squares[d] += new * new - old * old
            added += 1
        for d in range(dimension):
            mean = sums[d] / window
            deviation = np.sqrt(max(squares[d] / window - mean * mean, least * least)) if variance else 1.0
            result[t, d] = (frames[t, d] - mean) / deviation
    return result
