"""Scored trials with their truth: what every figure is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from svkit.evaluation.roc import Roc, roc


@dataclass(frozen=True)
class Scored:
    """A row per trial. The optional arrays need to know the speakers."""

    scores: np.ndarray
    is_target: np.ndarray
    speakers: np.ndarray | None = None  # 2 × trials: numbers for the model's speaker and for the test's
    accepted: np.ndarray | None = None  # the decisions at thresholds from the other client group

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.scores[rows],
            self.is_target[rows],
            None if self.speakers is None else self.speakers[:, rows],
            None if self.accepted is None else self.accepted[rows],
        )

    def with_scores(self, scores: np.ndarray) -> Self:
        return type(self)(scores, self.is_target, self.speakers)

    @cached_property
    def targets(self) -> np.ndarray:
        return np.sort(self.scores[self.is_target])

    @cached_property
    def nontargets(self) -> np.ndarray:
        return np.sort(self.scores[~self.is_target])

    @cached_property
    def curve(self) -> Roc:
        return roc(self.targets, self.nontargets)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.is_target.any() and not self.is_target.all())
