import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from svkit.backend.calibration import fit_calibration


def trials(targets, nontargets, separations):
    is_target = np.arange(targets + nontargets) < targets
    noise = np.random.default_rng(0).normal(size=(len(is_target), len(separations)))
    return noise + np.outer(is_target, separations), is_target


@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_free_weights_match_scikit_learn(prior):
    scores, is_target = trials(60, 500, [2, 1, 0.5])
    scores = scores * [1, 30, 0.01] + [0, -100, 5]
    shares, labels = np.where(is_target, prior / 60, (1 - prior) / 500), np.where(is_target, 61 / 62, 1 / 502)
    # A soft label is the same trial twice, once in each class.
    expected = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(
        np.vstack([scores, scores]), np.repeat([1, 0], 560), np.concatenate([shares * labels, shares * (1 - labels)])
    )
    llr = expected.decision_function(scores) - np.log(prior / (1 - prior))
    np.testing.assert_allclose(fit_calibration(scores, is_target, prior, tie=0)(scores), llr, atol=0.01)


def test_gaussian_scores_get_their_true_ratio():
    fit = fit_calibration(*trials(20_000, 50_000, [2, 1]))
    np.testing.assert_allclose([*fit.weights, fit.offset], [2, 1, -2.5], atol=0.06)


def test_a_firm_tie_averages_the_standardised_systems():
    scores, is_target = trials(100, 100, [3, 0.5])
    scores *= [1, 50]
    first, second = fit_calibration(scores, is_target, tie=1e6).weights * scores.std(axis=0)
    assert first == pytest.approx(second, rel=1e-3)


def test_separable_constant_and_repeated_scores_give_modest_ratios():
    scores, is_target = trials(10, 50, [100])
    columns = np.column_stack([scores, scores, np.full(60, 7.0)])
    llr = fit_calibration(columns, is_target)(columns)
    np.testing.assert_array_equal(llr > 0, is_target)
    assert np.abs(llr).max() < 5
