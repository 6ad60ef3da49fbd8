"""The pruned, blocked float32 code against the plain float64 definitions."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from svkit.gmm.adaptation import adapt_means
from svkit.gmm.alignment import align, best_gaussians, log_likelihoods
from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.model import GMM
from svkit.gmm.statistics import statistics, utterance_statistics
from svkit.jit.simd import LANES, WIDE


def random_case(size, dimension, count, seed=0, offset=0.0):
    rng = np.random.default_rng(seed)
    means = offset + rng.normal(0, 1.5, (size, dimension))
    gmm = GMM.fitted(rng.dirichlet(np.full(size, 5)), means, rng.uniform(0.3, 2, (size, dimension)))
    frames = means[rng.integers(size, size=count)] + rng.normal(size=(count, dimension))
    return gmm, frames.astype(np.float32)


def exact_joint(gmm, frames, means=None):
    means = gmm.means if means is None else means
    return np.log(gmm.weights) + norm.logpdf(frames[:, None].astype(float), means, np.sqrt(gmm.variances)).sum(axis=2)


@given(st.integers(1, 400), st.integers(1, 15), st.integers(1, 60), st.sampled_from([0.0, 1000.0]))
def test_log_likelihoods_match_the_exact_ones(size, dimension, count, offset):
    gmm, frames = random_case(size, dimension, count, offset=offset)
    exact = logsumexp(exact_joint(gmm, frames), axis=1)
    np.testing.assert_allclose(align(gmm, frames, beam=80).log_likelihoods, exact, atol=1e-4)
    np.testing.assert_allclose(log_likelihoods(gmm, frames, step=7), exact, atol=5e-3)


def test_pruning_keeps_exactly_the_beam_at_full_size():
    gmm, frames = random_case(2048, 39, 300)
    gmm = GMM.fitted(gmm.weights, gmm.means / 2, gmm.variances)
    joint, alignment = exact_joint(gmm, frames / 2), align(gmm, frames / 2)
    kept = np.zeros(joint.shape)
    kept[np.repeat(np.arange(300), np.diff(alignment.offsets)), alignment.gaussians] = alignment.posteriors
    gaps = joint.max(axis=1, keepdims=True) - joint
    assert (kept[gaps < 9.99] > 0).all()
    assert (kept[gaps > 10.01] == 0).all()
    np.testing.assert_allclose(kept, softmax(np.where(gaps < 10, joint, -np.inf), axis=1), atol=1e-4)
    # These Gaussians overlap far more than those of speech, so more of the likelihood lies beyond the beam.
    np.testing.assert_allclose(alignment.log_likelihoods, logsumexp(joint, axis=1), atol=5e-3)


@given(st.integers(1, 400), st.integers(1, 200))
def test_best_gaussians_are_those_of_a_full_sort(size, top):
    gmm, frames = random_case(size, 7, 20)
    joint = exact_joint(gmm, frames)
    gaussians, log_posteriors = best_gaussians(gmm, frames, top)
    chosen = np.take_along_axis(joint, gaussians, axis=1)
    np.testing.assert_allclose(np.sort(chosen), np.sort(joint)[:, -top:], atol=1e-4)
    np.testing.assert_allclose(log_posteriors, chosen - logsumexp(chosen, axis=1, keepdims=True), atol=2e-4)


def test_identical_gaussians_all_share_a_frame():
    gmm = GMM.fitted(np.full(300, 1 / 300), np.zeros((300, 2)), np.ones((300, 2)))
    frames = np.ones((50, 2), np.float32)
    np.testing.assert_allclose(statistics(gmm, frames).zeroth, 50 / 300, rtol=1e-4)
    assert all(len(set(row)) == 5 for row in best_gaussians(gmm, frames, 5)[0])


def test_narrow_gaussians_far_apart_do_not_cancel():
    gmm = GMM.fitted(np.full(2, 0.5), np.array([[0.0], [9999.0]]), np.full((2, 1), 0.1))
    frames = np.array([[0.25], [9999.25]], np.float32)
    np.testing.assert_allclose(log_likelihoods(gmm, frames), logsumexp(exact_joint(gmm, frames), axis=1), atol=1e-5)


def test_statistics_of_utterances_match_a_plain_sum():
    gmm, frames = random_case(37, 5, 9000)
    offsets = np.array([0, 100, 100, 9000])
    stats = utterance_statistics(gmm, frames, offsets, beam=80)
    joint = exact_joint(gmm, frames)
    for index in range(3):
        own = slice(offsets[index], offsets[index + 1])
        posteriors, x = softmax(joint, axis=1)[own], frames[own].astype(float)
        np.testing.assert_allclose(stats.zeroth[index], posteriors.sum(axis=0), atol=1e-3)
        np.testing.assert_allclose(stats.first[index], posteriors.T @ x, atol=5e-3)
        np.testing.assert_allclose(stats.second[index], posteriors.T @ x**2, atol=1e-2)
        assert stats.log_likelihood[index] == pytest.approx(logsumexp(joint, axis=1)[own].sum(), rel=1e-6)
    np.testing.assert_allclose((stats[0] + stats[2]).sums, statistics(gmm, frames, beam=80).sums, rtol=1e-4, atol=1e-4)


def test_map_interpolates_between_the_data_and_the_ubm():
    gmm, frames = random_case(6, 4, 80)
    posteriors = softmax(exact_joint(gmm, frames), axis=1)
    counts = posteriors.sum(axis=0)[:, None]
    alpha = counts / (counts + 8)
    expected = alpha * (posteriors.T @ frames) / counts + (1 - alpha) * gmm.means
    np.testing.assert_allclose(adapt_means(gmm, statistics(gmm, frames, second=False), 8), expected, atol=1e-3)


@pytest.mark.parametrize(("top", "move"), [(1, 0.3), (5, 0.3), (5, 8.0), (150, 0.3)])
def test_bank_matches_scoring_each_model_alone(top, move):
    """A move of 8 gives ratios that would overflow exp in float32; a top of 150 is the exact ratio."""
    ubm, frames = random_case(150, 9, 500)
    means = ubm.means + np.random.default_rng(1).normal(0, move, (19, 150, 9))
    offsets = np.array([0, 180, 180, 500])
    joint = exact_joint(ubm, frames)
    best = np.argsort(-joint)[:, :top]

    def top_sum(scores):
        return logsumexp(np.take_along_axis(scores, best, axis=1), axis=1)

    ratios = np.array([top_sum(exact_joint(ubm, frames, own)) - top_sum(joint) for own in means]).T
    expected = [ratios[:180].mean(axis=0), np.zeros(19), ratios[180:].mean(axis=0)]
    result = mean_log_ratios(Bank.of(ubm, means), frames, offsets, top)
    np.testing.assert_allclose(result, expected, atol=1e-5, rtol=1e-5)


ALIGN = """
import hashlib, numpy as np
from svkit.gmm.alignment import best_gaussians
from svkit.gmm.model import GMM
from svkit.jit.simd import WIDE

rng = np.random.default_rng(0)
gmm = GMM.fitted(np.full(70, 1 / 70), rng.normal(size=(70, 5)), rng.uniform(0.1, 1, (70, 5)))
found = best_gaussians(gmm, rng.normal(size=(333, 5)), 7)
print(WIDE, hashlib.sha256(b"".join(part.tobytes() for part in found)).hexdigest())
"""


@pytest.mark.slow
@pytest.mark.skipif(WIDE == LANES, reason="this processor has only the narrow code, which the other tests check")
def test_the_code_for_narrower_registers_keeps_the_same_gaussians_with_the_same_scores(tmp_path):
    def run(**environment):
        command = [sys.executable, "-c", ALIGN]
        return subprocess.check_output(command, env=os.environ | environment, text=True).split()

    narrow = run(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma", NUMBA_CACHE_DIR=str(tmp_path))
    assert narrow == [str(LANES), run()[1]]
