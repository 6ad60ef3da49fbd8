"""Ratios no bolder than the number of speakers behind them supports."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.calibration.labelled import Labelled

PRIOR_SPEAKERS = 2  # the belief that scores say nothing is worth so many speakers
DOUBT = 3.0  # in squared standard errors: what a threshold must gain over the midpoint to count at all


@dataclass(frozen=True)
class Caution:
    """A ratio r becomes scale × (r − shift), and grows only logarithmically outside `low` to `high`."""

    speakers: int
    scale: float
    shift: float
    low: float
    high: float

    def __call__(self, ratios: np.ndarray) -> np.ndarray:
        ratios = self.scale * (ratios - self.shift)
        within = np.clip(ratios, self.low, self.high)
        return np.asarray(within + np.sign(ratios - within) * np.log1p(np.abs(ratios - within)))

    @classmethod
    def of(cls, trials: Labelled, shift: float = 0.0) -> Self:
        """n speakers cannot vouch for a miss rate below 1 / (n + 1). Likewise pairs of speakers, and false alarms.

        Args:
            trials: what the calibration learnt from.
            shift: from `steadying_shift`.
        """
        scale = trials.clients / (trials.clients + PRIOR_SPEAKERS)
        return cls(trials.clients, scale, shift, -float(np.log1p(trials.clients)), float(np.log1p(trials.pairs)))


def steadying_shift(ratios: np.ndarray, trials: Labelled) -> float:
    """How far to move the threshold towards the midpoint of the classes' means: all the way, unless speakers agree.

    A regression's threshold rests on a few hard speakers. Groups that get different thresholds then rank worse
    together than their scores did. The midpoint rests on all the speakers.

    Args:
        ratios: a calibration's, on the trials.
        trials: what it learnt from.
    """
    midpoint = (ratios[trials.is_target].mean() + ratios[~trials.is_target].mean()) / 2
    evidence = trials.agreement(trials.cost.derivatives(ratios - midpoint)[0]) ** 2
    return float(midpoint * DOUBT / max(evidence, DOUBT))
