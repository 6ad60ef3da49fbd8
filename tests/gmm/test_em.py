import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from svkit.gmm import em
from svkit.gmm.alignment import log_likelihoods
from svkit.gmm.model import GMM
from svkit.gmm.statistics import statistics


def clusters(count, seed=0):
    centres = np.random.default_rng(0).normal(0, 3, (12, 5))
    rng = np.random.default_rng(seed)
    return (centres[rng.integers(12, size=count)] + rng.normal(size=(count, 5))).astype(np.float32)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_pass_matches_scikit_learn():
    frames = clusters(3000)
    start = GMM.fitted(np.full(7, 1 / 7), frames[:7].astype(float), np.full((7, 5), 4.0))
    ours = em.maximise(statistics(start, frames), np.zeros(5), np.random.default_rng(0))
    theirs = GaussianMixture(
        7,
        covariance_type="diag",
        max_iter=1,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames.astype(float))
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=2e-3)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, rtol=5e-3)


def test_training_generalises_as_well_as_scikit_learn():
    frames, held_out = clusters(8000), clusters(2000, seed=1)
    ours = em.fit(frames, 24, 0.01, 10, np.random.default_rng(0))
    theirs = GaussianMixture(24, covariance_type="diag", random_state=0).fit(frames.astype(float))
    assert log_likelihoods(ours, held_out).mean() > theirs.score(held_out) - 0.05


def test_an_empty_gaussian_is_put_back_to_work():
    frames = clusters(2000)
    start = GMM.fitted(np.full(3, 1 / 3), np.array([[0.0] * 5, [1.0] * 5, [500.0] * 5]), np.full((3, 5), 9.0))
    gmm = em.maximise(statistics(start, frames), np.full(5, 0.01), np.random.default_rng(0))
    assert len(gmm) == 3
    assert statistics(gmm, frames).zeroth.min() > 100


def test_float32_points_far_apart_sit_at_the_floor():
    frames = np.repeat(np.array([[0], [9999]], np.float32), 50, axis=0)
    gmm = GMM.fitted(np.full(2, 0.5), np.array([[1.0], [9998.0]]), np.ones((2, 1)))
    gmm = em.maximise(statistics(gmm, frames), np.array([0.1]), np.random.default_rng(0))
    np.testing.assert_array_equal(gmm.variances, 0.1)


@given(st.integers(1, 12), st.integers(1, 6), st.sampled_from([0.0, 1e-6, 1.0, 1e4]), st.sampled_from([0.0, 7.0]))
def test_degenerate_frames_give_a_finite_model(gaussians, distinct, scale, offset):
    """Few distinct frames, a constant dimension, and any scale."""
    points = np.random.default_rng(distinct).normal(size=(distinct, 3)) * [scale, scale, 0] + offset
    frames = np.tile(points, (24, 1)).astype(np.float32)
    gmm = em.fit(frames, gaussians, 0.01, 2, np.random.default_rng(0))
    assert len(gmm) == gaussians
    assert gmm.weights.sum() == pytest.approx(1)
    assert (gmm.variances > 0).all()
    assert np.isfinite(log_likelihoods(gmm, frames)).all()
