"""How good the decisions are that the scores give, as likelihood ratios, at every prior."""

from dataclasses import dataclass

import numpy as np

from svkit.evaluation.trials import Scored

LOG_ODDS = np.linspace(-8, 8, 161)


@dataclass(frozen=True)
class BayesErrors:
    """At each prior of LOG_ODDS, the error rate divided by that of deciding by the prior alone."""

    actual: np.ndarray  # at the Bayes threshold
    minimum: np.ndarray  # at the best threshold; the gap between the two is what calibration can gain


def bayes_errors(trials: Scored) -> BayesErrors:
    """The normalised DCFs of the `trials`, for equal costs."""
    priors = 1 / (1 + np.exp(-LOG_ODDS))
    of_misses, of_false_alarms = np.stack([priors, 1 - priors]) / np.minimum(priors, 1 - priors)
    p_miss = np.searchsorted(trials.targets, -LOG_ODDS) / len(trials.targets)
    p_fa = 1 - np.searchsorted(trials.nontargets, -LOG_ODDS) / len(trials.nontargets)
    hull = trials.curve.hull()
    lowest = (np.outer(hull.p_miss, of_misses) + np.outer(hull.p_fa, of_false_alarms)).min(axis=0)
    return BayesErrors(of_misses * p_miss + of_false_alarms * p_fa, lowest)
