"""The trials that a calibration learns from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from svkit.backend.calibration.logistic import CrossEntropy

SAMPLE_SEED = 0


@dataclass(frozen=True)
class Labelled:
    """A row per trial."""

    scores: np.ndarray  # trials × systems, all finite
    is_target: np.ndarray
    speakers: np.ndarray  # trials × 2: numbers for the model's speaker and for the test's
    amounts: np.ndarray | None  # trials × amounts of speech
    prior: float  # the share of targets at which the fit is to be best

    def __getitem__(self, rows: np.ndarray) -> Self:
        amounts = None if self.amounts is None else self.amounts[rows]
        return type(self)(self.scores[rows], self.is_target[rows], self.speakers[rows], amounts, self.prior)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.is_target.any() and not self.is_target.all())

    @cached_property
    def cost(self) -> CrossEntropy:
        return CrossEntropy(self.is_target, self.prior)

    @cached_property
    def clients(self) -> int:
        """The number of speakers who have target trials."""
        return len(np.unique(self.speakers[self.is_target, 0]))

    @cached_property
    def pairs(self) -> int:
        """The number of pairs of speakers who meet in a non-target trial."""
        models, tests = self.speakers[~self.is_target].astype(np.int64).T
        return len(np.unique(np.minimum(models, tests) << 32 | np.maximum(models, tests)))

    def sample(self, most: int) -> Self:
        """At `most` so many trials of each class."""
        rng, classes = np.random.default_rng(SAMPLE_SEED), map(np.flatnonzero, (self.is_target, ~self.is_target))
        kept = [rows if len(rows) <= most else rng.choice(rows, most, replace=False) for rows in classes]
        return self[np.sort(np.concatenate(kept))]

    def agreement(self, values: np.ndarray) -> float:
        """The sum of a value per trial, in standard errors. The samples are speakers, not trials."""
        numbers = np.unique(self.speakers, return_inverse=True)[1].ravel()
        totals = np.bincount(numbers, np.repeat(values, 2))
        error = np.sqrt(len(totals)) * totals.std()
        return float(totals.sum() / error) if error else 0.0
