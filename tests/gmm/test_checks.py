"""Public functions refuse wrong values, which compiled loops would turn into wrong numbers or a crash."""

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.gmm import em
from svkit.gmm.alignment import align, best_gaussians, log_likelihoods
from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.clients import EmTrainer, MapTrainer, mean_log_likelihoods
from svkit.gmm.model import Gmm
from svkit.gmm.selection import held_out
from svkit.gmm.statistics import utterance_statistics
from svkit.vectors.derivatives import derivatives
from svkit.vectors.ivector import IvectorSpace
from svkit.vectors.score_space import ScoreSpace
from svkit.vectors.supervector import SupervectorSpace

GMM = Gmm(np.full(2, 0.5), np.arange(6.0).reshape(2, 3), np.ones((2, 3)))
X = np.random.default_rng(0).normal(size=(40, 3))
WHOLE = np.array([0, 40])


def spoilt(value):
    return np.where(np.arange(40)[:, None] == 17, value, X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: em.fit(X[:, 0], 2), r"shape is \(40,\)"),
        (lambda: em.fit(spoilt(np.nan), 2), "row 17"),
        (lambda: em.fit(X, 2.5), "gaussians must be a whole number"),
        (lambda: em.fit(X, 32), "cannot train 32 Gaussians"),
        (lambda: em.fit(X, 2, passes=0), "passes"),
        (lambda: em.fit(X, 2, floor_fraction=0), "floor_fraction"),
        (lambda: log_likelihoods(GMM, X.T), "3 columns"),
        (lambda: log_likelihoods(GMM, spoilt(np.nan)), "NaN"),
        (lambda: log_likelihoods(GMM, spoilt(np.inf)), "infinity"),
        (lambda: best_gaussians(GMM, spoilt(1e30), 2), "far out of range"),
        (lambda: best_gaussians(GMM, X, 0), "top"),
        (lambda: align(GMM, X, beam=-1), "beam"),
        (lambda: utterance_statistics(GMM, X, np.array([0, 30])), "offsets"),
        (lambda: mean_log_likelihoods(GMM, X, np.array([0, 50, 40])), "offsets"),
        (lambda: derivatives(GMM, X, np.array([0, 30]), 1), "offsets"),
        (lambda: derivatives(GMM, X, WHOLE, 3), "order"),
        (lambda: Bank.of(GMM, np.zeros((4, 3, 2))), "models × 2 × 3"),
        (lambda: mean_log_ratios(Bank.of(GMM, GMM.means[None]), X, np.array([0.0, 40.0]), 1), "offsets"),
        (lambda: ScoreSpace(GMM, True, "Second"), "Did you mean 'second'"),
        (lambda: ScoreSpace(GMM, "likelihood", "first"), "True or False"),
        (lambda: SupervectorSpace(GMM, -1)(X, WHOLE), "relevance"),
        (lambda: MapTrainer(GMM, 0)(X), "relevance"),
        (lambda: EmTrainer(GMM, 0, 0.1, 2, 0), "gaussians"),
        (lambda: next(held_out(MapTrainer(GMM, 8), X, WHOLE, 0, 0)), "folds"),
        (lambda: IvectorSpace.random(GMM, 0, np.random.default_rng(0)), "rank"),
        (lambda: Gmm(GMM.weights, GMM.means, GMM.variances.T), "shapes"),
        (lambda: Gmm(GMM.weights, GMM.means, 0 * GMM.variances), "above zero"),
    ],
)
def test_a_wrong_value_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_lists_and_read_only_arrays_are_frames_too():
    fixed = X.astype(np.float32)
    fixed.flags.writeable = False
    np.testing.assert_array_equal(log_likelihoods(GMM, X.tolist()), log_likelihoods(GMM, fixed))
