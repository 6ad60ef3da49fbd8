"""Training by expectation-maximisation, from one Gaussian that is split until there are enough."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from svkit.errors import UserError
from svkit.gmm.checks import require_matrix, require_positive, require_whole
from svkit.gmm.model import GMM, MAX_GAUSSIANS
from svkit.gmm.statistics import Statistics, statistics

MIN_OCCUPANCY = 2.0  # a Gaussian with fewer frames has no variance of its own, and counts as empty
SPLIT_DISTANCE = 1.0  # how far each half moves, in standard deviations
PASSES_PER_SPLIT = 4
FRAMES_PER_GAUSSIAN = 100  # while the model grows
LEAST_SAMPLE = 10_000
BLOCK = 1024  # frames whose temporaries stay in the cache

Gather = Callable[..., Statistics]  # of a model and its `frames`


def variance_floor(frames: np.ndarray, fraction: float) -> np.ndarray:
    """A `fraction` of the variance of the `frames` in each dimension, and above zero for a constant one."""
    mean, variance = _moments(frames)
    return np.where(variance > 1e-12 * mean**2, fraction * variance, 1e-6 * (1 + mean**2))


def _moments(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance. NumPy's `var` would copy all the frames as float64."""
    mean = np.einsum("td->d", frames, dtype=np.float64) / len(frames)
    blocks = (frames[start : start + BLOCK] - mean for start in range(0, len(frames), BLOCK))
    return mean, np.sum([np.einsum("td,td->d", block, block) for block in blocks], axis=0) / len(frames)


def maximise(stats: Statistics, floor: np.ndarray, rng: np.random.Generator) -> GMM:
    """The M step. Empty Gaussians are dropped, and the heaviest are split to take their places.

    Args:
        stats: From the E step.
        floor: The least variance of each dimension.
        rng: Chooses the directions of the splits.
    """
    alive = stats.zeroth >= min(MIN_OCCUPANCY, stats.zeroth.max())
    occupancy = stats.zeroth[alive, None]
    means = stats.first[alive] / occupancy
    variances = np.maximum(stats.second[alive] / occupancy - means**2, floor)
    gmm = GMM.fitted(occupancy[:, 0] / occupancy.sum(), means, variances)
    while len(gmm) < len(alive):
        gmm = split(gmm, len(alive), rng)
    return gmm


def split(gmm: GMM, size: int, rng: np.random.Generator) -> GMM:
    """Halve the heaviest Gaussians of `gmm`, in directions that `rng` draws, to reach `size` or else to double."""
    chosen = np.argsort(-gmm.weights, kind="stable")[: size - len(gmm)]
    directions = rng.choice([-1.0, 1.0], (len(chosen), gmm.dimension)) / np.sqrt(gmm.dimension)
    steps = SPLIT_DISTANCE * directions * np.sqrt(gmm.variances[chosen])
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[chosen] /= 2
    means[chosen] -= steps
    return GMM.fitted(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, gmm.means[chosen] + steps]),
        np.concatenate([gmm.variances, gmm.variances[chosen]]),
    )


def sample_size(gaussians: int) -> int:
    """How many frames `grow` uses for a model of this size."""
    return max(LEAST_SAMPLE, FRAMES_PER_GAUSSIAN * gaussians)


def require_frames(frames: int, gaussians: int, source: object) -> None:
    """Refuse too few `frames` for so many `gaussians`. The message names their `source`."""
    if frames < MIN_OCCUPANCY * gaussians:
        raise UserError(
            f"{source}: {frames:,} frames of speech cannot train {gaussians:,} Gaussians, which need at least "
            f"{MIN_OCCUPANCY:.0f} each and do well with 100. Use fewer Gaussians or more speech."
        )


def refine(
    gmm: GMM, gather: Callable[[GMM], Statistics], floor: np.ndarray, passes: int, rng: np.random.Generator
) -> tuple[GMM, float]:
    """The EM loop. It returns the model, and the log-likelihood per frame before the last update.

    Args:
        gmm: The model to start from.
        gather: The E step: the statistics of all the frames under a model.
        floor: The least variance of each dimension.
        passes: How many times to gather and maximise; at least one.
        rng: Chooses how to split a Gaussian, when another is empty.
    """
    for _ in range(passes):
        stats = gather(gmm)
        gmm = maximise(stats, floor, rng)
    return gmm, float(stats.log_likelihood / stats.frames)


def grow(
    frames: np.ndarray, gaussians: int, floor: np.ndarray, rng: np.random.Generator, gather: Gather = statistics
) -> GMM:
    """A start for EM: double the model, with a few passes at each size over a sample that grows with it.

    Args:
        frames: Frames × dimensions.
        gaussians: The size to reach.
        floor: The least variance of each dimension.
        rng: Draws the sample and the splits.
        gather: Computes the statistics of a sample, perhaps on several threads.
    """
    sample = frames[rng.permutation(len(frames))[: sample_size(gaussians)]]
    mean, variance = _moments(sample)
    gmm = GMM.fitted(np.ones(1), mean[None], np.maximum(variance, floor)[None])
    while len(gmm) < gaussians:
        gmm = split(gmm, gaussians, rng)
        gmm, _ = refine(gmm, partial(gather, frames=sample[: sample_size(len(gmm))]), floor, PASSES_PER_SPLIT, rng)
    return gmm


def fit(
    frames: ArrayLike,
    gaussians: int,
    floor_fraction: float = 0.01,
    passes: int = 8,
    rng: np.random.Generator | int = 0,
) -> GMM:
    """Train a mixture on frames that fit in memory.

    Args:
        frames: Frames × dimensions, with at least two frames for each Gaussian.
        gaussians: The size of the model.
        floor_fraction: The least variance, as a fraction of the frames' own.
        passes: EM passes over all the frames, after the model has grown to its size.
        rng: A seed or a generator, for the sample and the splits.
    """
    frames = require_matrix(frames, "frames")
    require_whole(gaussians, "gaussians", MAX_GAUSSIANS)
    require_whole(passes, "passes")
    require_positive(floor_fraction, "floor_fraction", 1)
    require_frames(len(frames), gaussians, "frames")
    floor, rng = variance_floor(frames, floor_fraction), np.random.default_rng(rng)
    return refine(grow(frames, gaussians, floor, rng), partial(statistics, frames=frames), floor, passes, rng)[0]
