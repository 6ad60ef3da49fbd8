"""Calibration and fusion on arrays. All the scores are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from svkit.backend.calibration import fit_calibration
from svkit.backend.calibration.amounts import AmountModel
from svkit.backend.calibration.fusion import discriminant
from svkit.backend.calibration.labelled import Labelled
from svkit.backend.calibration.logistic import CrossEntropy
from svkit.errors import UserError
from svkit.evaluation.metrics import cllr


def trials(targets, nontargets, separations, seed=0):
    is_target = np.arange(targets + nontargets) < targets
    noise = np.random.default_rng(seed).normal(size=(len(is_target), len(separations)))
    return noise + np.outer(is_target, separations), is_target


def everyone_meets(speakers, repeats):
    pairs = np.indices((speakers, speakers, repeats)).reshape(3, -1)[:2].T
    return pairs, pairs[:, 0] == pairs[:, 1]


def by_amount(speakers=30, repeats=40, seed=0):
    """Scores whose place, spread and worth all change with the amounts, and their true ratios."""
    rng, (pairs, is_target) = np.random.default_rng(seed), everyone_meets(speakers, repeats)
    amounts = np.exp(rng.uniform(np.log([1, 0.5]), np.log([40, 10]), (len(pairs), 2)))
    separation = amounts.prod(axis=1) ** 0.25
    standard = rng.normal(size=len(pairs)) + separation * is_target
    scores = standard * amounts[:, 0] ** 0.4 + np.log(amounts[:, 0])
    return scores, is_target, pairs, amounts, separation * (standard - separation / 2)


def cost(ratios, is_target):
    return cllr(ratios[is_target], ratios[~is_target])


@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_one_systems_line_matches_scikit_learn(prior):
    scores, is_target = trials(60, 500, [2])
    scores = scores * 30 - 100
    shares, labels = np.where(is_target, prior / 60, (1 - prior) / 500), np.where(is_target, 61 / 62, 1 / 502)
    # A soft label is the same trial twice, once in each class.
    expected = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(
        np.vstack([scores, scores]), np.repeat([1, 0], 560), np.concatenate([shares * labels, shares * (1 - labels)])
    )
    line = replace(fit_calibration(scores, is_target, prior), caution=None)
    np.testing.assert_allclose(
        line(scores), expected.decision_function(scores) - np.log(prior / (1 - prior)), atol=0.01
    )


def test_the_discriminant_matches_scikit_learn():
    scores, is_target = trials(3000, 3000, [2, 1.5, 1])
    scores = (scores + 0.2 * scores[:, :1]) * [1, -30, 0.01]
    ours = discriminant(Labelled(scores, is_target, np.indices((6000, 2))[0], None, 0.5))
    ratios = ours / LinearDiscriminantAnalysis(solver="lsqr").fit(scores, is_target).coef_[0]
    np.testing.assert_allclose(ratios, ratios[0], rtol=0.01)


def test_the_derivatives_of_the_cost_match_finite_differences():
    ratios, entropy, step = np.linspace(-6, 6, 7), CrossEntropy(np.arange(7) % 3 == 0, 0.2), 1e-3
    above, at, below = (entropy(ratios + shift) for shift in (step, 0, -step))
    expected = (above - below) / (2 * step), (above - 2 * at + below) / step**2
    np.testing.assert_allclose(entropy.derivatives(ratios), expected, atol=1e-7)


def test_gaussian_scores_get_their_true_ratio():
    fit = fit_calibration(*trials(20_000, 50_000, [2, 1]))
    np.testing.assert_allclose([*fit.weights, fit.offset], [2, 1, -2.5], atol=0.06)


def test_a_firm_tie_averages_the_standardised_systems():
    scores, is_target = trials(100, 100, [3, 0.5])
    scores *= [1, 50]
    first, second = fit_calibration(scores, is_target, tie=1e6).weights * scores.std(axis=0)
    assert first == pytest.approx(second, rel=1e-3)


def test_a_system_that_only_adds_noise_to_another_gets_almost_no_weight():
    pairs, is_target = everyone_meets(30, 20)
    rng = np.random.default_rng(0)
    good = rng.normal(size=len(pairs)) + 4 * is_target
    weights = fit_calibration(np.c_[good, good + 1.5 * rng.normal(size=len(pairs))], is_target, speakers=pairs).weights
    assert 0 <= weights[1] < 0.05 * weights[0]


def test_separable_constant_and_repeated_scores_give_modest_ratios():
    scores, is_target = trials(10, 50, [100])
    columns = np.column_stack([scores, scores, np.full(60, 7.0)])
    llr = fit_calibration(columns, is_target)(columns)
    np.testing.assert_array_equal(llr > 0, is_target)
    assert np.abs(llr).max() < 5


def test_fewer_speakers_give_smaller_ratios_from_as_many_trials():
    def boldest(speakers, repeats):
        pairs, is_target = everyone_meets(speakers, repeats)
        scores = np.random.default_rng(0).normal(size=len(pairs)) + 4 * is_target
        return fit_calibration(scores, is_target, speakers=pairs)([-1, 4])

    (low_of_few, high_of_few), (low, high) = boldest(4, 1600), boldest(80, 4)
    assert low < low_of_few < 0 < high_of_few < 4 < 6 < high


def test_amounts_of_speech_bring_the_ratios_near_the_true_ones():
    scores, is_target, pairs, amounts, _ = by_amount()
    fit = fit_calibration(scores, is_target, speakers=pairs, amounts=amounts)
    scores, is_target, _, amounts, true = by_amount(seed=1)
    assert cost(fit(scores, amounts), is_target) < cost(true, is_target) + 0.02 < cost(fit(scores), is_target) - 0.08


def test_amounts_that_say_nothing_are_not_used():
    scores, is_target, pairs, amounts, _ = by_amount()
    assert fit_calibration(scores, is_target, speakers=pairs, amounts=amounts[:, ::-1][::-1]).amounts is None


def test_outside_the_fitted_amounts_impostors_stay_out_and_scraps_say_little():
    scores, is_target, _, amounts, _ = by_amount()
    known = amounts[:, 0] < 5
    model = AmountModel.fit(scores[known], amounts[known], CrossEntropy(is_target[known], 0.5), 30)
    assert np.mean(model(scores, amounts)[~is_target & (amounts[:, 0] > 20)] >= 4) < np.exp(-4)
    least, scrap = model(np.full(2, 9.0), np.array([[2, model.least[1]], [2, model.least[1] / 10]]))
    assert 0 < scrap <= least / 10 + 1e-9


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(2, 8), st.integers(1, 6), st.floats(0, 30), st.floats(1e-6, 1e6), st.integers(0, 99))
def test_ratios_are_finite_keep_the_order_and_ignore_the_scores_unit(speakers, repeats, separation, unit, seed):
    rng, (pairs, is_target) = np.random.default_rng(seed), everyone_meets(speakers, repeats)
    scores, amounts = rng.normal(size=len(pairs)) + separation * is_target, rng.uniform(0, 9, (len(pairs), 2))
    fit, scaled = (fit_calibration(scores * own, is_target, speakers=pairs, amounts=amounts) for own in (1, unit))
    np.testing.assert_allclose(scaled(scores * unit, amounts), fit(scores, amounts), atol=1e-3, equal_nan=False)
    assert (np.diff(fit(np.linspace(-50, 50, 9), np.ones((9, 2)))) * fit.weights[0] >= 0).all()


def test_where_a_system_finds_no_speech_the_best_of_the_others_decides():
    scores, is_target = trials(200, 300, [1, 3, 2])
    fit = fit_calibration(np.vstack([scores, [-np.inf, 50, 50]]), [*is_target, False])
    np.testing.assert_array_equal(fit(scores), fit_calibration(scores, is_target)(scores))
    for missing, deciding in [([0], 1), ([1], 2), ([1, 2], 0)]:
        lacking, alone = np.where(np.isin(range(3), missing), -np.inf, scores), scores[:, deciding]
        np.testing.assert_allclose(fit(lacking), fit_calibration(alone, is_target)(alone))
    assert fit([[-np.inf] * 3]) == -np.inf


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s, t: fit_calibration(s, t[1:]), "each of the 50 trials"),
        (lambda s, t: fit_calibration(s, np.where(t, "target", "nontarget")), "True or False"),
        (lambda s, t: fit_calibration(s, t | True), "both targets and non-targets"),
        (lambda s, t: fit_calibration(s, t, prior=1), "prior must"),
        (lambda s, t: fit_calibration(s * np.nan, t), "NaN"),
        (lambda s, t: fit_calibration(s, t, speakers=t), "speakers must"),
        (lambda s, t: fit_calibration(s, t, amounts=s), "not negative"),
        (lambda s, t: fit_calibration(s, t)(s.T), "2 columns"),
    ],
)
def test_wrong_values_are_refused(call, cause):
    with pytest.raises(UserError, match=cause):
        call(*trials(20, 30, [2, 1]))
