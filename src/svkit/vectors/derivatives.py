"""Derivatives of an utterance's mean log-likelihood by a mixture's parameters.

Each Gaussian has 1 + 2D of them: its weight w, its means μ and its standard deviations σ. The weights count as free,
with no constraint on their sum. Below, γ is a frame's posterior and z = (x − μ) / σ.
"""

import numpy as np

from svkit.gmm.alignment import alignments
from svkit.gmm.checks import require_offsets, require_whole
from svkit.gmm.model import GMM
from svkit.gmm.statistics import utterance_statistics
from svkit.jit import compiled

STEP_VALUES = 1 << 17  # the statistics of a few utterances stay in the cache
ROUNDING = 1e-12  # all that a constant feature leaves of Σ γ (x − μ); whitening would scale it up to a dimension


def derivatives(gmm: GMM, frames: np.ndarray, offsets: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean log-likelihoods, and utterances × G × order × (1 + 2D) derivatives: first, then pure second.

    An utterance without frames gets zeros.

    Args:
        gmm: The mixture whose parameters vary.
        frames: Frames × dimensions.
        offsets: Where each utterance starts among the frames, and where the last one ends.
        order: 1, or 2 for the second derivatives too.
    """
    require_whole(order, "order", 2)
    offsets = require_offsets(offsets, len(frames))
    count, inverse_deviations = len(offsets) - 1, gmm.variances**-0.5
    values, result = np.empty(count), np.zeros((count, len(gmm), order, 1 + 2 * gmm.dimension), np.float32)
    step = max(1, STEP_VALUES // (2 * gmm.means.size))
    for start in range(0, count, step):
        rows, bounds = slice(start, start + step), offsets[start : start + step + 1]
        stats = utterance_statistics(gmm, frames[bounds[0] : bounds[-1]], bounds - bounds[0])
        shares = 1 / np.maximum(stats.frames, 1)
        values[rows] = stats.log_likelihood * shares
        _gradients(stats.sums, shares, gmm.weights, gmm.means, inverse_deviations, result[rows])
    for row in range(count if order == 2 else 0):
        result[row, :, 1] = hessian_diagonal(gmm, frames[offsets[row] : offsets[row + 1]])
    return values, result


def hessian_diagonal(gmm: GMM, frames: np.ndarray) -> np.ndarray:
    """G × (1 + 2D), for one utterance's `frames` under `gmm`. It needs γ², which the statistics do not hold."""
    sums, frames = np.zeros((len(gmm), 1 + 2 * gmm.dimension)), np.ascontiguousarray(frames, np.float32)
    for part, alignment in alignments(gmm, frames):
        _add_curvatures(frames[part], *alignment[:3], gmm.means, gmm.variances**-0.5, sums)
    return sums / np.column_stack([gmm.weights**2, gmm.variances, gmm.variances]) / max(len(frames), 1)


@compiled
def _gradients(
    sums: np.ndarray, shares: np.ndarray, weights: np.ndarray, means: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Equation 6: the means over the frames of γ / w, γ z / σ and γ (z² − 1) / σ."""
    dimension, half = means.shape[1], np.uint64(sums.shape[2] // 2)
    for u in range(len(sums)):
        for g in range(len(weights)):
            zeroth, share = sums[u, g, 0], shares[u]
            out[u, g, 0, 0] = share * zeroth / weights[g]
            for d in range(dimension if zeroth else 0):
                linear, square = np.uint64(1 + d), np.uint64(1 + dimension + d)
                mean, scale, first = means[g, d], scales[g, d], sums[u, g, linear]
                centred = first - zeroth * mean
                centred = centred if centred**2 > (ROUNDING * first) ** 2 else 0.0
                squares = sums[u, g, half + linear] - mean * (first + centred)
                out[u, g, 0, linear] = share * centred * scale * scale
                out[u, g, 0, square] = share * (squares * scale * scale - zeroth) * scale


@compiled
def _add_curvatures(
    frames: np.ndarray,
    offsets: np.ndarray,
    gaussians: np.ndarray,
    posteriors: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add −γ², γ(1 − γ) z² − γ and γ(1 − γ)(z² − 1)² + γ (1 − 3z²): second derivatives times w², σ² and σ²."""
    dimension = frames.shape[1]
    for t in range(len(frames)):
        for entry in range(offsets[t], offsets[t + 1]):
            g, posterior = gaussians[entry], np.float64(posteriors[entry])
            spread, by_mean, by_deviation = posterior * (1 - posterior), sums[g, 1:], sums[g, 1 + dimension :]
            sums[g, 0] -= posterior**2
            for d in range(dimension):
                square = ((frames[t, d] - means[g, d]) * scales[g, d]) ** 2
                by_mean[d] += spread * square - posterior
                by_deviation[d] += spread * (square - 1) ** 2 + posterior * (1 - 3 * square)
