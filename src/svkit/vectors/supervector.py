"""GMM supervectors: how far MAP adaptation moves every mean of the UBM."""

from dataclasses import dataclass

import numpy as np

from svkit.gmm.adaptation import supervector
from svkit.gmm.model import GMM
from svkit.gmm.statistics import utterance_statistics


@dataclass(frozen=True)
class SupervectorSpace:
    ubm: GMM
    relevance: float

    def __call__(self, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """A row for each utterance, frames[offsets[u] : offsets[u + 1]]; zeros for one without frames."""
        stats = utterance_statistics(self.ubm, frames, offsets, second=False)
        return supervector(self.ubm, stats, self.relevance) * (stats.frames > 0)[:, None]
