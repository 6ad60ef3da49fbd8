from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.svm import SVC

from svkit.backend import svm
from svkit.backend.svm import Margin, Negatives, train


def problem(positives, negatives, dimension, distance, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(positives, dimension)) + distance, rng.normal(size=(negatives, dimension))


def decisions(positives, negatives, margin, tests):
    planes = train([positives], Negatives.of(negatives), margin)
    assert planes.converged.all()
    return tests @ planes.weights[0] + planes.biases[0]


@pytest.mark.parametrize(
    ("shape", "c", "balanced"),
    [((1, 400, 30, 0), 1e4, False), ((9, 300, 50, 0.3), 10, False), ((40, 250, 2, 1), 0.5, True)],
)
def test_hinge_loss_matches_libsvm(shape, c, balanced):
    positives, negatives = problem(*shape)
    both, labels = np.vstack([positives, negatives]), [1] * len(positives) + [-1] * len(negatives)
    reference = SVC(kernel="linear", C=c, tol=1e-9, class_weight="balanced" if balanced else None).fit(both, labels)
    ours = decisions(positives, negatives, Margin(c, relative=False, balanced=balanced, tolerance=1e-9), both)
    np.testing.assert_allclose(ours, reference.decision_function(both), atol=1e-4)


def test_squared_loss_minimises_equation_4():
    positives, negatives = problem(10, 120, 4, 1.0)
    both, labels = np.vstack([positives, negatives]), np.r_[np.ones(10), -np.ones(120)]

    def objective(plane):
        slack = np.maximum(1 - labels * (both @ plane[:-1] + plane[-1]), 0)
        return plane[:-1] @ plane[:-1] / 2 + 0.7 * slack @ slack

    best = minimize(objective, np.zeros(5), tol=1e-10).x
    ours = decisions(positives, negatives, Margin(0.7, relative=False, squared=True), both)
    np.testing.assert_allclose(ours, both @ best[:-1] + best[-1], atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([1e-5, 1.0, 1e5]))
def test_against_the_null_vector_it_is_equation_14_at_any_scale(seed, scale):
    target, tests = (scale * part for part in problem(1, 7, 11, 0, seed))
    expected = 2 * tests @ target[0] / np.sum(target**2) - 1
    np.testing.assert_allclose(decisions(target, np.zeros((1, 11)), Margin(), tests), expected, atol=1e-9)


@given(st.integers(0, 1000))
def test_scores_ignore_shift_scale_and_order(seed):
    positives, negatives = problem(3, 90, 20, 0.5, seed)
    margin = Margin(tolerance=1e-9)
    moved = decisions(50 * positives + 1e4, 50 * negatives[::-1] + 1e4, margin, 50 * negatives + 1e4)
    np.testing.assert_allclose(moved, decisions(positives, negatives, margin, negatives), atol=1e-6)


@pytest.mark.parametrize("squared", [False, True])
def test_a_positive_equal_to_the_negatives_gives_a_finite_svm(squared):
    same = np.ones((5, 3))
    assert np.abs(decisions(same[:1], same, Margin(squared=squared), same)).max() <= 1 + 1e-6


@pytest.mark.parametrize("margin", [Margin(), Margin(2, squared=True), Margin(5, balanced=True)])
def test_candidates_reach_the_optimum_of_the_whole_gram_matrix(margin, monkeypatch):
    positives, negatives = problem(7, 500, 12, 0.8)
    models, barred = np.split(positives, [1, 1, 3]), [np.arange(0), np.arange(3), np.arange(250), np.arange(5, 500)]
    margin = replace(margin, tolerance=1e-9)
    whole = train(models, Negatives.of(negatives), margin, barred)
    monkeypatch.setattr(svm, "CANDIDATES", 8)
    short = train(models, replace(Negatives.of(negatives), gram=None), margin, barred)
    np.testing.assert_allclose(short.weights, whole.weights, atol=1e-6)
    np.testing.assert_allclose(short.biases, whole.biases, atol=1e-6)


def test_a_hundred_thousand_negatives_are_kept_outside_the_margin():
    positives, negatives = problem(2, 100_000, 24, 1.0)
    outputs = decisions(positives, negatives, Margin(), np.vstack([positives, negatives]))
    np.testing.assert_allclose([outputs[:2].min(), outputs[2:].max()], [1, -1], atol=1e-5)
