"""Thresholds that are set on some trials for use on others."""

import numpy as np

from svkit.evaluation.costs import EQUAL_COSTS, Costs
from svkit.evaluation.metrics import cheapest_point, interpolated_eer
from svkit.evaluation.trials import Scored


def fit_threshold(trials: Scored, costs: Costs) -> float | None:
    """Where the `trials` have their lowest DCF at these `costs`, between two scores. None without both classes."""
    spoken = trials[trials.scores > -np.inf]
    if not spoken.has_both_classes:
        return None
    threshold = spoken.curve.thresholds[cheapest_point(spoken.curve, costs)]
    rejected, accepted = spoken.scores[spoken.scores < threshold], spoken.scores[spoken.scores >= threshold]
    if not len(rejected):
        return float(accepted.min())
    just_above = np.nextafter(rejected.max(), np.inf)
    return float(max(just_above, rejected.max() / 2 + accepted.min() / 2) if len(accepted) else just_above)


def equal_error_threshold(trials: Scored) -> float:
    """The threshold at which the two error rates of the `trials` are nearest. It may lie between two corners."""
    curve, nontargets = trials.curve, trials.nontargets
    rank = round(len(nontargets) * (1 - interpolated_eer(curve)))
    crossing = int(np.searchsorted(curve.p_miss - curve.p_fa, 0))
    candidates = np.append(curve.thresholds[crossing - 1 : crossing + 1], nontargets[min(rank, len(nontargets) - 1)])
    p_miss = np.searchsorted(trials.targets, candidates) / len(trials.targets)
    p_fa = 1 - np.searchsorted(nontargets, candidates) / len(nontargets)
    return float(candidates[np.abs(p_miss - p_fa).argmin()])


def held_out_decisions(trials: Scored, model_groups: np.ndarray, test_groups: np.ndarray) -> np.ndarray | None:
    """Decide each group's models at the minimum-HTER threshold of the trials that lie wholly in another group.

    `model_groups` and `test_groups` give the groups of each of the `trials`, as numbers from 0. The result is None
    where some group has no such trials to learn from.
    """
    accepted = np.zeros(len(trials.scores), bool)
    within = model_groups == test_groups
    for group in np.flatnonzero(np.bincount(model_groups)):
        own = model_groups == group
        threshold = fit_threshold(trials[within & ~own], EQUAL_COSTS)
        if threshold is None:
            return None
        accepted |= own & (trials.scores >= threshold)
    return accepted
