"""Location vectors: where an utterance lies among the anchor speakers."""

from dataclasses import dataclass

import numpy as np

from svkit.gmm.bank import Bank, mean_log_ratios


@dataclass(frozen=True)
class AnchorSpace:
    anchors: Bank
    top: int

    def __call__(self, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Equations 1 and 2: for each utterance, its mean log-likelihood ratio of every anchor to the UBM.

        Utterance u is frames[offsets[u] : offsets[u + 1]].
        """
        return mean_log_ratios(self.anchors, frames, offsets, self.top)
