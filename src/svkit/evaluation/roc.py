"""The errors at every threshold. A trial is accepted when its score is at or above the threshold."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from svkit.errors import UserError

STEPS = 600  # points along each axis of a plot


@dataclass(frozen=True)
class Roc:
    """Error counts along the last axis, from accepting all trials to rejecting all. Any axis before it is resamples."""

    thresholds: np.ndarray
    misses: np.ndarray
    false_alarms: np.ndarray

    def __getitem__(self, points: Any) -> Self:
        return type(self)(self.thresholds[points], self.misses[..., points], self.false_alarms[..., points])

    @cached_property
    def p_miss(self) -> np.ndarray:
        return self.misses / self.misses[..., -1:]

    @cached_property
    def p_fa(self) -> np.ndarray:
        return self.false_alarms / self.false_alarms[..., :1]

    def same_as(self, other: "Roc") -> bool:
        return np.array_equal(self.misses, other.misses) and np.array_equal(self.false_alarms, other.false_alarms)

    def outer_corners(self) -> Self:
        """Without the points that a neighbour beats on one kind of error and equals on the other."""
        beaten = (np.diff(self.misses)[1:] == 0) | (np.diff(self.false_alarms)[:-1] == 0)
        return self[np.concatenate([[True], ~beaten, [True]])]

    def thinned(self) -> Self:
        """No more points than a DET plot can show. The hull stays, and with it the EER and every minimum DCF."""
        if len(self.thresholds) <= 2 * STEPS:
            return self
        rates = np.array([NormalDist().cdf(z) for z in np.linspace(-5, 5, STEPS)])
        after = np.append(np.searchsorted(self.p_miss, rates), np.searchsorted(-self.p_fa, -rates))
        return self[np.unique([*after, *(after - 1), *np.searchsorted(self.thresholds, self.hull().thresholds)])]

    def hull(self) -> Self:
        """The vertices of the convex hull: pool adjacent violators, all at once, until none is left."""
        curve = self.outer_corners()
        while True:
            targets, nontargets = np.diff(curve.misses), -np.diff(curve.false_alarms)
            rising = targets[:-1] * nontargets[1:] < targets[1:] * nontargets[:-1]
            if rising.all():
                return curve
            curve = curve[np.concatenate([[True], rising, [True]])]


def roc(targets: np.ndarray, nontargets: np.ndarray) -> Roc:
    """The curve of the scores of `targets` and of `nontargets`, in any order. Tied trials move together.

    It has every corner, and these lie at and just above each target score.
    """
    targets, nontargets = _sorted(targets, "targets"), _sorted(nontargets, "nontargets")
    starts = np.flatnonzero(np.concatenate([[True], targets[1:] != targets[:-1]]))
    scores = targets[starts]
    thresholds = np.concatenate([[-np.inf], np.column_stack([scores, np.nextafter(scores, np.inf)]).ravel(), [np.inf]])
    misses = np.repeat(np.append(starts, len(targets)), 2)
    false_alarms = len(nontargets) - np.searchsorted(nontargets, thresholds)
    distinct = np.concatenate([[True], (np.diff(misses) != 0) | (np.diff(false_alarms) != 0)])
    # Of equal points keep the last, whose threshold is a target's own score.
    return Roc(thresholds, misses, false_alarms)[np.roll(distinct, -1)]


def _sorted(scores: np.ndarray, name: str) -> np.ndarray:
    """NumPy takes as long over sorted scores as over any."""
    scores = np.asarray(scores, float)
    if scores.ndim != 1 or not len(scores):
        raise UserError(f"{name} must be a list of at least one score, but its shape is {scores.shape}.")
    scores = scores if (scores[1:] >= scores[:-1]).all() else np.sort(scores)
    if not scores[-1] < np.inf:  # NaN is sorted last
        raise UserError(f"{name} has a score of NaN or +inf. Only -inf, for no speech, is allowed.")
    return scores
