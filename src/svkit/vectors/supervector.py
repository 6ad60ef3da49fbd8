"""GMM supervectors: how far MAP adaptation moves every mean of the UBM."""

from dataclasses import dataclass

import numpy as np

from svkit.gmm.adaptation import adapt_means
from svkit.gmm.model import Gmm
from svkit.gmm.statistics import utterance_statistics


@dataclass(frozen=True)
class SupervectorSpace:
    ubm: Gmm
    relevance: float

    def __call__(self, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """√w (m − μ) / σ of every Gaussian, end to end: half their squared distance bounds the KL divergence."""
        stats = utterance_statistics(self.ubm, frames, offsets, second=False)
        moves = adapt_means(self.ubm, stats, self.relevance) - self.ubm.means
        moves *= np.sqrt(self.ubm.weights[:, None] / self.ubm.variances)
        return moves.reshape(len(moves), -1) * (stats.frames > 0)[:, None]
