"""Training by expectation-maximisation, from one Gaussian that is split until there are enough."""

from collections.abc import Callable

import numpy as np

from svkit.errors import UserError
from svkit.gmm.model import Gmm
from svkit.gmm.statistics import Statistics, statistics

MIN_OCCUPANCY = 2.0  # a Gaussian with fewer frames has no variance of its own, and counts as empty
SPLIT_DISTANCE = 1.0  # how far each half moves, in standard deviations
PASSES_PER_SPLIT = 4
FRAMES_PER_GAUSSIAN = 100  # while the model grows
LEAST_SAMPLE = 10_000

Gather = Callable[[Gmm, np.ndarray], Statistics]


def variance_floor(frames: np.ndarray, fraction: float) -> np.ndarray:
    """A fraction of each dimension's variance, and above zero for a constant one."""
    mean, variance = frames.mean(axis=0, dtype=np.float64), frames.var(axis=0, dtype=np.float64)
    return np.where(variance > 1e-12 * mean**2, fraction * variance, 1e-6 * (1 + mean**2))


def maximise(stats: Statistics, floor: np.ndarray, rng: np.random.Generator) -> Gmm:
    """The M step. Empty Gaussians are dropped, and the heaviest are split to take their places."""
    alive = stats.zeroth >= min(MIN_OCCUPANCY, stats.zeroth.max())
    occupancy = stats.zeroth[alive, None]
    means = stats.first[alive] / occupancy
    variances = np.maximum(stats.second[alive] / occupancy - means**2, floor)
    gmm = Gmm(occupancy[:, 0] / occupancy.sum(), means, variances)
    while len(gmm) < len(alive):
        gmm = split(gmm, len(alive), rng)
    return gmm


def split(gmm: Gmm, size: int, rng: np.random.Generator) -> Gmm:
    """Halve the heaviest Gaussians, each along a random direction, to reach `size` or else to double."""
    chosen = np.argsort(-gmm.weights, kind="stable")[: size - len(gmm)]
    directions = rng.choice([-1.0, 1.0], (len(chosen), gmm.dimension)) / np.sqrt(gmm.dimension)
    steps = SPLIT_DISTANCE * directions * np.sqrt(gmm.variances[chosen])
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[chosen] /= 2
    means[chosen] -= steps
    return Gmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, gmm.means[chosen] + steps]),
        np.concatenate([gmm.variances, gmm.variances[chosen]]),
    )


def sample_size(gaussians: int) -> int:
    """How many frames `grow` uses for a model of this size."""
    return max(LEAST_SAMPLE, FRAMES_PER_GAUSSIAN * gaussians)


def require_frames(frames: int, gaussians: int, source: object) -> None:
    if frames < MIN_OCCUPANCY * gaussians:
        raise UserError(
            f"{source}: {frames:,} frames of speech cannot train {gaussians:,} Gaussians, which need at least "
            f"{MIN_OCCUPANCY:.0f} each and do well with 100. Use fewer Gaussians or more speech."
        )


def grow(
    frames: np.ndarray, gaussians: int, floor: np.ndarray, rng: np.random.Generator, gather: Gather = statistics
) -> Gmm:
    """A start for EM: double the model, with a few passes at each size over a sample that grows with it."""
    sample = frames[rng.permutation(len(frames))[: sample_size(gaussians)]]
    mean, variance = sample.mean(axis=0, dtype=np.float64), sample.var(axis=0, dtype=np.float64)
    gmm = Gmm(np.ones(1), mean[None], np.maximum(variance, floor)[None])
    while len(gmm) < gaussians:
        gmm = split(gmm, gaussians, rng)
        for _ in range(PASSES_PER_SPLIT):
            gmm = maximise(gather(gmm, sample[: sample_size(len(gmm))]), floor, rng)
    return gmm


def fit(frames: np.ndarray, gaussians: int, floor_fraction: float, passes: int, rng: np.random.Generator) -> Gmm:
    """A model of frames that fit in memory."""
    floor = variance_floor(frames, floor_fraction)
    gmm = grow(frames, gaussians, floor, rng)
    for _ in range(passes):
        gmm = maximise(statistics(gmm, frames), floor, rng)
    return gmm
