"""Confidence intervals and paired tests, by resampling speakers.

Trials that share a speaker are not independent. So speakers are drawn with replacement, and a trial counts once
for each draw of its speaker, or for each pairing of the draws of its two speakers.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from svkit.evaluation.costs import Costs
from svkit.evaluation.metrics import eer, min_dcf
from svkit.evaluation.roc import Roc
from svkit.evaluation.trials import Scored

LEVEL = 0.95
RESAMPLES = 1000
MIN_SPEAKERS = 5  # with target trials; fewer give no interval
FEW_SPEAKERS = 30  # below this, intervals are too narrow
MAX_THRESHOLDS = 1000
BLOCK_RESAMPLES = 250
BLOCK_VALUES = 1 << 22
MOST_THREADS = 4  # each holds a few blocks


@dataclass(frozen=True)
class Resampled:
    """A value per resample. Systems that share their trials and the seed share their resamples."""

    eer: np.ndarray
    min_dcf: np.ndarray


def target_speakers(trials: Scored) -> int:
    """How many speakers have a target trial among the `trials`."""
    return 0 if trials.speakers is None else int(np.count_nonzero(np.bincount(trials.speakers[0, trials.is_target])))


def resample(
    trials: Scored, costs: Costs, resamples: int = RESAMPLES, seed: int = 0, threads: int = 1
) -> Resampled | None:
    """The EER and minDCF under each draw of the speakers, or None where they are unknown or too few.

    Args:
        trials: With their speakers.
        costs: Those of minDCF.
        resamples: How many draws to make.
        seed: Systems that share it and their trials get the same draws.
        threads: They share the draws, and do not change the result.
    """
    if trials.speakers is None or not trials.has_both_classes or target_speakers(trials) < MIN_SPEAKERS:
        return None
    present = np.bincount(trials.speakers.ravel()) > 0
    speakers, count = (np.cumsum(present, dtype=np.int32) - 1)[trials.speakers], int(present.sum())
    thresholds = _thresholds(trials.curve)
    bins = np.searchsorted(thresholds, trials.scores, side="right") - 1
    targets, nontargets = (
        _Tally(bins[rows], speakers[:, rows], len(thresholds), count) for rows in (trials.is_target, ~trials.is_target)
    )

    def measured(draws: np.ndarray) -> list[np.ndarray]:
        misses, rejected = targets.below(draws), nontargets.below(draws)
        usable = (misses[:, -1] > 0) & (rejected[:, -1] > 0)
        curves = Roc(thresholds, misses[usable], (rejected[:, -1:] - rejected)[usable])
        return [eer(curves), min_dcf(curves, costs)]

    rng = np.random.default_rng(seed)
    values: list[list[np.ndarray]] = []
    block = int(np.clip(BLOCK_VALUES // max(len(targets.models), len(nontargets.models)), 1, BLOCK_RESAMPLES))
    with ThreadPoolExecutor(min(threads, MOST_THREADS)) as pool:
        for start in range(0, resamples, RESAMPLES):
            draws = rng.multinomial(count, np.full(count, 1 / count), min(RESAMPLES, resamples - start))
            values += pool.map(measured, np.split(draws, range(block, len(draws), block)))
    return Resampled(*_widened(np.concatenate(values, axis=1), target_speakers(trials)))


def interval(values: np.ndarray) -> tuple[float, float]:
    """The percentile interval of the resampled `values`."""
    low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def rate_interval(values: np.ndarray, measured: float, most: float) -> tuple[float, float]:
    """The interval of a rate that is read at the best threshold, and so flatters the system.

    Resamples flatter it once more, by about as much. The upper end is therefore raised by twice the shortfall
    of their `values` from the rate that was `measured`, but not above `most`.
    """
    low, high = interval(values)
    return max(low, 0.0), min(high + 2 * max(measured - float(values.mean()), 0.0), most)


def p_value(differences: np.ndarray) -> float:
    """Two-sided: twice the share of resamples whose `differences` vanish or have the rarer sign."""
    rarer = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return min(1.0, 2 * (int(rarer) + 1) / (len(differences) + 1))


def _widened(values: np.ndarray, speakers: int) -> np.ndarray:
    """Resamples of few speakers spread too little: by Student's t against the normal, and by n - 1 against n."""
    from scipy.special import ndtri, stdtrit

    tail = (1 + LEVEL) / 2
    factor = stdtrit(speakers - 1, tail) / ndtri(tail) * np.sqrt(speakers / (speakers - 1))
    centre = values.mean(axis=1, keepdims=True)
    return np.asarray(centre + factor * (values - centre))


def _thresholds(curve: Roc) -> np.ndarray:
    """All that can be best in a resample. Of very many, the hull's and a spread that is densest at the ends."""
    corners = curve.outer_corners()
    chosen = corners.thresholds
    if len(chosen) > MAX_THRESHOLDS:
        rates = np.sin(np.linspace(0, np.pi / 2, MAX_THRESHOLDS)) ** 2
        chosen = np.append(chosen[np.searchsorted(corners.p_miss, rates)], corners.hull().thresholds)
    return np.union1d(chosen, [-np.inf, np.inf])


class _Tally:
    """Counts trials below each threshold under many draws at once, as two sparse products."""

    def __init__(self, bins: np.ndarray, speakers: np.ndarray, thresholds: int, count: int) -> None:
        from scipy.sparse import csr_array

        models, tests = speakers
        cells, cell_of = np.unique(bins * count + models, return_inverse=True)  # a bin and a model's speaker
        partners = np.where(models == tests, count, tests)  # one speaker on both sides is drawn once
        self.models = cells % count
        self.partners = csr_array((np.ones(len(bins), np.int32), (cell_of, partners)), (len(cells), count + 1))
        self.bins = csr_array(
            (np.ones(len(cells), np.int32), (cells // count + 1, np.arange(len(cells)))), (thresholds, len(cells))
        )

    def below(self, draws: np.ndarray) -> np.ndarray:
        weights = np.ascontiguousarray(np.vstack([draws.T, np.ones(len(draws))]), np.int32)
        return np.cumsum((self.bins @ (self.partners @ weights * weights[self.models])).T, axis=1)
