"""Score normalisation: a score in standard deviations above those that impostors get."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.errors import UserError
from svkit.gmm.checks import require_positive, require_whole

LEAST_KEPT = 20  # a share keeps at least this many scores, or their deviation would be noise
LEAST_DEVIATION = 1e-9  # relative to the mean; below it, the scores differ by rounding alone
TILE_VALUES = 1 << 21  # cohort scores that exist at one time
LEAST_TILE_ROWS = 64  # with fewer, the matrix product waits for memory


@dataclass(frozen=True)
class Top:
    """Which cohort scores adaptive normalisation keeps: the `count` highest, or that `share`. By default, all."""

    count: int = 0
    share: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self.share, "share", 1)
        if self.count != 0:
            require_whole(self.count, "top")
            if self.count == 1:
                raise UserError("One cohort score has no deviation. Set top to 2 or more, or to 0 for all.")
            if self.share < 1:
                raise UserError("top and top-share both say how much of the cohort to use. Set only one of them.")

    def of(self, sizes: np.ndarray | int) -> np.ndarray:
        """How many scores are kept from cohorts of these `sizes`."""
        return np.minimum(sizes, self.count or np.maximum(np.round(self.share * sizes), LEAST_KEPT)).astype(int)


ALL = Top()


@dataclass(frozen=True)
class CohortMoments:
    """Of each model's (Z) or each test utterance's (T) cohort scores."""

    means: np.ndarray
    deviations: np.ndarray

    @property
    def flat(self) -> np.ndarray:
        """Whose scores do not vary."""
        return np.asarray(self.deviations <= LEAST_DEVIATION * np.abs(self.means))

    def standardise(self, scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """(s − μ) / σ for the `scores`, each with the moments of its row in `owners`. S-norm averages both sides."""
        return (scores - self.means[owners]) / self.deviations[owners]


def cohort_moments(scores: np.ndarray, owners: np.ndarray, size: int, top: Top = ALL) -> CohortMoments:
    """The moments of each owner's `top` scores, from a list of cohort `scores`.

    `owners` says whose each score is, by a number below `size`.
    """
    if top != ALL:
        order, counts = np.lexsort((-scores, owners)), np.bincount(owners)
        ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        kept = order[ranks < np.repeat(top.of(counts), counts)]
        scores, owners = scores[kept], owners[kept]
    counts = np.maximum(np.bincount(owners, minlength=size), 1)
    means = np.bincount(owners, scores, size) / counts
    return CohortMoments(means, np.sqrt(np.bincount(owners, (scores - means[owners]) ** 2, size) / counts))


@dataclass(frozen=True)
class Cohort:
    """The terms of a cohort's members, less their mean. What is left is small, so float32 keeps its digits."""

    centre: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, terms: np.ndarray, precision: type[np.floating] = np.float32) -> Self:
        """From a row of `terms` for each member. Their products are computed in the type `precision`."""
        centre = terms.mean(axis=0, dtype=np.float64)
        return cls(centre, np.subtract(terms, centre, out=np.empty(terms.shape, precision)))

    def moments(
        self, terms: np.ndarray, top: Top = ALL, from_dots: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> CohortMoments:
        """The moments of the `top` scores of each row of `terms` against the members, a tile of rows at a time.

        `from_dots` turns dot products into scores, and must keep their order.
        """
        size = len(self.members)
        dropped, step = size - int(top.of(size)), max(LEAST_TILE_ROWS, TILE_VALUES // size)
        tile = np.empty((min(step, len(terms)), size), self.members.dtype)
        means, deviations = np.empty((2, len(terms)))
        for rows in (slice(start, start + step) for start in range(0, len(terms), step)):
            own = terms[rows]
            dots = np.matmul(own.astype(tile.dtype), self.members.T, out=tile[: len(own)])
            if dropped:
                dots.partition(dropped, axis=1)
            scores = from_dots(dots[:, dropped:] + (own @ self.centre)[:, None])
            means[rows] = scores.mean(axis=1)
            scores -= means[rows, None]
            deviations[rows] = np.sqrt(np.vecdot(scores, scores) / scores.shape[1])
        return CohortMoments(means, deviations)
