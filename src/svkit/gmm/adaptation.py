"""MAP adaptation of a UBM's means."""

import numpy as np

from svkit.gmm.checks import require_positive
from svkit.gmm.model import GMM
from svkit.gmm.statistics import Statistics


def adapt_means(ubm: GMM, stats: Statistics, relevance: float) -> np.ndarray:
    """(Σ γx + r μ) / (Σ γ + r).

    Args:
        ubm: The model whose means μ are adapted.
        stats: The statistics of some frames under it, or those of each of several utterances.
        relevance: r, the frames that move a Gaussian halfway to their mean.
    """
    require_positive(relevance, "relevance")
    return (stats.first + relevance * ubm.means) / (stats.zeroth + relevance)[..., None]


def supervector(ubm: GMM, stats: Statistics, relevance: float) -> np.ndarray:
    """√w (m − μ) / σ of every Gaussian, end to end, where m is its adapted mean.

    Half the squared distance of two supervectors bounds the KL divergence of their models. The parameters are those
    of `adapt_means`.
    """
    moves = adapt_means(ubm, stats, relevance) - ubm.means
    moves *= np.sqrt(ubm.weights[:, None] / ubm.variances)
    return moves.reshape(*moves.shape[:-2], ubm.means.size)
