"""NIST's primary cost, as in SRE16 and later: the mean DCF at two priors, with partitions that weigh the same."""

import numpy as np

from svkit.evaluation.costs import Costs
from svkit.evaluation.metrics import interpolated_eer, min_dcf
from svkit.evaluation.roc import Roc
from svkit.evaluation.trials import Scored


def primary_costs(trials: Scored, costs: Costs) -> tuple[float, float, float]:
    """The minimum and the actual primary cost, and the EER in percent with the same weights.

    Args:
        trials: With both classes. Without partitions, they are one.
        costs: With one prior or two. Each prior has one threshold for all the partitions.
    """
    each = costs.at_each_prior()
    bayes = np.array([at.bayes_threshold for at in each])
    curve = equalised_curve(trials, np.union1d(trials.curve.thresholds, bayes))
    points = np.searchsorted(curve.thresholds, bayes)
    minimum = np.mean([min_dcf(curve, at) for at in each])
    actual = np.mean([at.dcf(curve.p_miss[i], curve.p_fa[i]) for at, i in zip(each, points, strict=True)])
    return float(minimum), float(actual), 100 * interpolated_eer(curve)


def equalised_curve(trials: Scored, thresholds: np.ndarray) -> Roc:
    """Each error rate at the `thresholds`, as a mean over those partitions of the `trials` that have its class."""
    partitions = np.zeros(len(trials.scores), int) if trials.partitions is None else trials.partitions
    rejected = []
    for rows in (trials.is_target, ~trials.is_target):
        weights = 1 / np.bincount(partitions[rows])[partitions[rows]]
        bins = np.searchsorted(thresholds, trials.scores[rows], side="right")
        rejected.append(np.cumsum(np.bincount(bins, weights, len(thresholds))))
    return Roc(thresholds, rejected[0], rejected[1][-1] - rejected[1])
