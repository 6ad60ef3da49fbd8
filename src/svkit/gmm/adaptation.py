"""MAP adaptation of a UBM's means."""

import numpy as np

from svkit.gmm.model import Gmm
from svkit.gmm.statistics import Statistics


def adapt_means(ubm: Gmm, stats: Statistics, relevance: float) -> np.ndarray:
    """(Σ γx + r μ) / (Σ γ + r), for one set of statistics or for each of several."""
    return (stats.first + relevance * ubm.means) / (stats.zeroth + relevance)[..., None]
