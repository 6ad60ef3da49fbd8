"""Synthetic scores whose true error rates are known, with the dependence that speakers bring."""

from itertools import pairwise
from statistics import NormalDist

import numpy as np

from svkit.evaluation.bootstrap import resample
from svkit.evaluation.costs import PRESETS
from svkit.evaluation.results import differences, measure
from svkit.evaluation.trials import Scored

SEPARATION = 3.0  # both classes have unit variance
TRUE_EER = NormalDist().cdf(-SEPARATION / 2)


def true_min_dcf(costs):
    normal = NormalDist()
    return min(costs.dcf(normal.cdf(t - SEPARATION), 1 - normal.cdf(t)) for t in np.linspace(0, 6, 2000))


def simulated(rng, speakers, utterances):
    """Every speaker against every utterance. Speakers explain 30% of the variance of each class."""
    models, tests = np.indices((speakers, speakers, utterances))[:2].reshape(2, -1)
    own, as_model, as_test = rng.normal(size=(3, speakers))
    pairs = rng.normal(size=(speakers, speakers))[models, tests]
    shared = np.where(
        models == tests,
        SEPARATION + 0.3**0.5 * own[models],
        0.1**0.5 * (as_model[models] + as_test[tests] + pairs),
    )
    return Scored(shared + 0.7**0.5 * rng.normal(size=len(models)), models == tests, np.stack([models, tests]))


def coverage(speakers, experiments, resamples):
    """How often the intervals hold the true EER and minDCF, and how often two equal systems are called different."""
    rng, costs = np.random.default_rng(speakers), PRESETS["sre06"]
    runs, truth = [], true_min_dcf(costs)
    for _ in range(experiments):
        trials = simulated(rng, speakers, 10)
        resampled = resample(trials, costs, resamples, seed=0)
        runs.append((measure("system", trials, costs, resampled), resampled))
    return (
        np.mean([row.eer_low <= 100 * TRUE_EER <= row.eer_high for row, _ in runs]),
        np.mean([row.min_dcf_low <= truth <= row.min_dcf_high for row, _ in runs]),
        np.mean([differences(*pair)[0]["better"] is not None for pair in pairwise(runs)]),
    )
