"""Public functions refuse wrong values, which compiled loops would turn into wrong numbers or a crash."""

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.gmm import em
from svkit.gmm.alignment import align, best_gaussians, log_likelihoods
from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.clients import EmTrainer, mean_log_likelihoods
from svkit.gmm.model import GMM
from svkit.gmm.selection import held_out
from svkit.gmm.statistics import utterance_statistics
from svkit.vectors.derivatives import derivatives
from svkit.vectors.ivector import IvectorSpace
from svkit.vectors.score_space import ScoreSpace
from svkit.vectors.supervector import SupervectorSpace

MODEL = GMM.fitted(np.full(2, 0.5), np.arange(6.0).reshape(2, 3), np.ones((2, 3)))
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
        (lambda: log_likelihoods(MODEL, X.T), "3 columns"),
        (lambda: log_likelihoods(MODEL, spoilt(np.nan)), "NaN"),
        (lambda: log_likelihoods(MODEL, spoilt(np.inf)), "infinity"),
        (lambda: best_gaussians(MODEL, spoilt(1e30), 2), "far out of range"),
        (lambda: best_gaussians(MODEL, X, 0), "top"),
        (lambda: align(MODEL, X, beam=-1), "beam"),
        (lambda: utterance_statistics(MODEL, X, np.array([0, 30])), "offsets"),
        (lambda: mean_log_likelihoods(MODEL, X, np.array([0, 50, 40])), "offsets"),
        (lambda: derivatives(MODEL, X, np.array([0, 30]), 1), "offsets"),
        (lambda: derivatives(MODEL, X, WHOLE, 3), "order"),
        (lambda: Bank.of(MODEL, np.zeros((4, 3, 2))), "models × 2 × 3"),
        (lambda: mean_log_ratios(Bank.of(MODEL, MODEL.means[None]), X, np.array([0.0, 40.0]), 1), "offsets"),
        (lambda: ScoreSpace(MODEL, True, "Second"), "Did you mean 'second'"),
        (lambda: ScoreSpace(MODEL, "likelihood", "first"), "True or False"),
        (lambda: SupervectorSpace(MODEL, -1)(X, WHOLE), "relevance"),
        (lambda: MODEL.adapt(X, 0), "relevance"),
        (lambda: EmTrainer(MODEL, 0, 0.1, 2, 0), "gaussians"),
        (lambda: next(held_out(MODEL.adapt, X, WHOLE, 0, 0)), "folds"),
        (lambda: IvectorSpace.random(MODEL, 0, np.random.default_rng(0)), "rank"),
        (lambda: GMM.fitted(MODEL.weights, MODEL.means, MODEL.variances.T), "shapes"),
        (lambda: GMM.fitted(MODEL.weights, MODEL.means, 0 * MODEL.variances), "above zero"),
    ],
)
def test_a_wrong_value_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_lists_and_read_only_arrays_are_frames_too():
    fixed = X.astype(np.float32)
    fixed.flags.writeable = False
    np.testing.assert_array_equal(log_likelihoods(MODEL, X.tolist()), log_likelihoods(MODEL, fixed))
