"""Score normalisation: a score in standard deviations above those that impostors get."""

from dataclasses import dataclass

import numpy as np

LEAST_KEPT = 20  # adaptive normalisation keeps at least this many scores, or their deviation would be noise


@dataclass(frozen=True)
class CohortMoments:
    """Of each model's (Z) or each test utterance's (T) cohort scores."""

    means: np.ndarray
    deviations: np.ndarray

    def standardise(self, scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """(s − μ) / σ. S-norm is the mean of this over the two sides."""
        return (scores - self.means[owners]) / self.deviations[owners]


def cohort_moments(scores: np.ndarray, owners: np.ndarray, size: int, share: float = 1.0) -> CohortMoments:
    """The moments of the highest `share` of each owner's scores. Owners are numbers below `size`."""
    if share < 1:
        kept = _highest(scores, owners, share)
        scores, owners = scores[kept], owners[kept]
    counts = np.maximum(np.bincount(owners, minlength=size), 1)
    means = np.bincount(owners, scores, size) / counts
    return CohortMoments(means, np.sqrt(np.bincount(owners, (scores - means[owners]) ** 2, size) / counts))


def _highest(scores: np.ndarray, owners: np.ndarray, share: float) -> np.ndarray:
    order, counts = np.lexsort((-scores, owners)), np.bincount(owners)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[ranks < np.repeat(np.maximum(np.round(share * counts), LEAST_KEPT), counts)]
