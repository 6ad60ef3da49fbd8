"""Training on panels and corrected Gram matrices, against libsvm on the explicit vectors."""

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svkit.backend import sequence_solver
from svkit.backend.gmm_svm import fit_weights
from svkit.backend.sequence_parts import VectorPart
from svkit.backend.sequence_solver import Problem
from svkit.backend.sequence_svm import Whitening
from svkit.backend.svm import Margin

POSITIVES, NEGATIVES, SIZE = 6, 150, 47


def draw(size):
    """Training and test vectors, of unequal lengths and with dimensions of unequal scales."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(POSITIVES + NEGATIVES + 20, size)) * rng.uniform(0.5, 2, (POSITIVES + NEGATIVES + 20, 1))
    rows[:POSITIVES] += 0.7
    return np.split(((rows + 3) * rng.lognormal(0, 2, size)).astype(np.float32), [POSITIVES + NEGATIVES])


@pytest.fixture(scope="module")
def vectors():
    return draw(SIZE)


def whitening(rows):
    return Whitening.of(rows.mean(axis=0, dtype=float), rows.var(axis=0, dtype=float), np.zeros(rows.shape[1]))


def shared_columns(negatives):
    white = whitening(negatives[:, 20:])(negatives[:, 20:]).astype(float)
    return white @ white.T


def scores(training, tests, d, margin, usable=None, shared=None):
    parts = [
        VectorPart(own[:POSITIVES].copy(), own[POSITIVES:].copy(), whitening(own), gram)
        for own, gram in zip(np.split(training, [20], axis=1), [None, shared], strict=True)
    ]
    usable = np.ones(NEGATIVES, bool) if usable is None else usable
    svm, converged, *_ = sequence_solver.train(Problem(parts, usable, d, margin))
    assert converged
    rows = np.arange(len(tests))
    return svm.scores([(tests[:, :9].copy(), rows), (tests[::-1, 9:].copy(), rows[::-1].copy())], d)


def explicit(training, tests, d):
    scaler = StandardScaler().fit(training.astype(float))
    for part in (training, tests):
        white = scaler.transform(part.astype(float))
        lifted = np.column_stack([white, np.full(len(white), d or 0)])
        yield lifted / np.linalg.norm(lifted, axis=1, keepdims=True) if d else white


@pytest.mark.parametrize("d", [None, 1.0, 12.0])
@pytest.mark.parametrize(("c", "relative"), [(1e4, True), (0.5, True), (0.02, False)])
def test_gram_corrections_equal_explicit_vectors(vectors, d, c, relative):
    training, tests = explicit(*vectors, d)
    cost = c / np.mean(np.sum(training**2, axis=1)) if relative else c
    reference = SVC(kernel="linear", C=cost, tol=1e-9).fit(training, np.arange(len(training)) < POSITIVES)
    found = scores(*vectors, d, Margin(c, relative, tolerance=1e-9))
    np.testing.assert_allclose(found, reference.decision_function(tests), atol=1e-4)


@pytest.mark.parametrize("d", [None, 1.0])
@pytest.mark.parametrize("margin", [Margin(), Margin(1.0), Margin(1.0, squared=True)], ids=["hard", "soft", "squared"])
def test_a_background_in_chunks_gives_the_same_svm(vectors, monkeypatch, d, margin):
    whole = scores(*vectors, d, margin)
    monkeypatch.setattr(sequence_solver, "CHUNK", 16)
    np.testing.assert_allclose(scores(*vectors, d, margin), whole, atol=1e-4)


@pytest.mark.parametrize("chunk", [16, 2048])
def test_barred_negatives_are_no_part_of_the_problem(vectors, monkeypatch, chunk):
    monkeypatch.setattr(sequence_solver, "CHUNK", chunk)
    usable = np.arange(NEGATIVES) % 3 > 0
    training, tests = explicit(*vectors, None)
    kept = training[np.r_[np.ones(POSITIVES, bool), usable]]
    reference = SVC(kernel="linear", C=1e4, tol=1e-9).fit(kept, np.arange(len(kept)) < POSITIVES)
    np.testing.assert_allclose(scores(*vectors, None, Margin(), usable), reference.decision_function(tests), atol=1e-4)


@pytest.mark.parametrize("d", [None, 1.0])
@pytest.mark.parametrize("margin", [Margin(), Margin(1.0), Margin(1.0, squared=True)], ids=["hard", "soft", "squared"])
def test_an_estimated_gram_matrix_leads_to_the_exact_svm(monkeypatch, d, margin):
    (training, tests), usable = draw(900), np.arange(NEGATIVES) % 7 > 0
    exact = scores(training, tests, d, margin, usable)
    monkeypatch.delattr(sequence_solver, "_in_chunks")
    found = scores(training, tests, d, margin, usable, shared_columns(training[POSITIVES:]))
    np.testing.assert_allclose(found, exact, atol=1e-4)


def test_a_useless_estimate_is_given_up():
    training, tests = draw(900)
    shuffled = shared_columns(training[POSITIVES:][::-1])
    np.testing.assert_allclose(
        scores(training, tests, None, Margin(), shared=shuffled), scores(training, tests, None, Margin()), atol=1e-5
    )


def test_whitening_floors_weak_dimensions_and_drops_constant_ones():
    whitening = Whitening.of(np.array([1, 1, 0, 5.0]), np.array([4, 1e-4, 0, 1e-14]), np.array([1, 0.25, 0, 0]))
    np.testing.assert_array_equal(whitening.scale, [0.5, 2, 0, 0])


def test_gmm_svm_weights_are_those_of_a_balanced_svm():
    rng = np.random.default_rng(0)
    world = rng.normal(-100, 4, 260)
    is_target = np.arange(260) < 60
    ratio = rng.normal(size=260) + 2 * is_target + 0.2 * (world + 100)
    pairs = np.column_stack([world + ratio, world])
    (a, b, c), converged = fit_weights(pairs[is_target], pairs[~is_target], Margin(1.0, False, balanced=True))
    standard = StandardScaler().fit_transform(np.column_stack([ratio, world]))
    reference = SVC(kernel="linear", class_weight="balanced", tol=1e-9).fit(standard, is_target)
    assert converged
    np.testing.assert_allclose(pairs @ [a, -b] + c, reference.decision_function(standard), atol=1e-3)
    assert b / a == pytest.approx(1.2, abs=0.1)
