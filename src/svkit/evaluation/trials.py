"""Scored trials with their truth: what every figure is computed from."""

from dataclasses import dataclass, fields, replace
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
    partitions: np.ndarray | None = None  # numbers for the sets of trials that weigh the same in NIST's primary cost
    same_session: np.ndarray | None = None  # marks the target trials whose two sides share a session

    def __getitem__(self, rows: np.ndarray) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # a mask would be scanned once for each array
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return type(self)(**{name: array.take(rows, axis=-1) for name, array in arrays.items() if array is not None})

    def by_session(self) -> dict[str, Self]:
        """The target trials across sessions and those within one, where there are any. Both get all the non-targets."""
        assert self.same_session is not None
        targets = {"other": self.is_target & ~self.same_session, "same": self.same_session}
        return {name: self[own | ~self.is_target] for name, own in targets.items() if own.any()}

    def with_scores(self, scores: np.ndarray) -> Self:
        return replace(self, scores=scores, accepted=None)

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
