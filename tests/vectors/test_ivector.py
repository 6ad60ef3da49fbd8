"""Supervectors and i-vectors, against the textbook's loops."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

from svkit.gmm.model import GMM
from svkit.vectors import ivector
from svkit.vectors.ivector import IvectorSpace
from svkit.vectors.supervector import SupervectorSpace

GAUSSIANS, DIMENSION, RANK = 5, 4, 3


@pytest.fixture
def speech():
    """A UBM, frames and their offsets. The second utterance is empty."""
    rng = np.random.default_rng(0)
    shape = GAUSSIANS, DIMENSION
    ubm = GMM.fitted(rng.dirichlet(np.full(GAUSSIANS, 5)), rng.normal(3, 1, shape), rng.uniform(0.5, 2, shape))
    utterances = [rng.normal(rng.normal(3, 1, DIMENSION), 1, (n, DIMENSION)) for n in (30, 0, *rng.integers(5, 60, 20))]
    return ubm, np.concatenate(utterances).astype(np.float32), np.cumsum([0, *map(len, utterances)])


def slow_statistics(ubm, frames, offsets):
    deviations = np.sqrt(ubm.variances)
    posteriors = softmax(np.log(ubm.weights) + norm.logpdf(frames[:, None], ubm.means, deviations).sum(axis=2), axis=1)
    terms = posteriors[..., None] * (frames[:, None] - ubm.means) / deviations
    return [(posteriors[a:b].sum(axis=0), terms[a:b].sum(axis=0)) for a, b in pairwise(offsets)]


def slow_posterior(loadings, counts, sums):
    covariance = np.linalg.inv(np.eye(RANK) + sum(n * own.T @ own for n, own in zip(counts, loadings, strict=True)))
    return covariance @ sum(own.T @ f for f, own in zip(sums, loadings, strict=True)), covariance


def some_space(ubm):
    return IvectorSpace.of(ubm, np.random.default_rng(1).normal(0, 0.3, (GAUSSIANS, DIMENSION, RANK)))


def test_a_supervector_is_the_scaled_move_of_the_map_means(speech):
    ubm = speech[0]
    expected = [(np.sqrt(ubm.weights) / (n + 6) * f.T).T.ravel() for n, f in slow_statistics(*speech)]
    np.testing.assert_allclose(SupervectorSpace(ubm, 6)(*speech[1:]), expected, atol=1e-4)


def test_an_ivector_is_the_posterior_mean(speech):
    space = some_space(speech[0])
    expected = [slow_posterior(space.loadings, *own)[0] for own in slow_statistics(*speech)]
    np.testing.assert_allclose(space(*speech[1:]), expected, atol=1e-3)


def test_an_extractor_keeps_its_beam_and_a_narrow_one_moves_little(speech):
    exact = some_space(speech[0])
    narrow = IvectorSpace.of(exact.ubm, exact.loadings, 5.0)
    assert 1e-4 < np.abs(narrow(*speech[1:]) - exact(*speech[1:])).max() < 0.05
    assert ivector.maximise(narrow, ivector.expect(narrow, *ivector.centred_statistics(*speech))).beam == 5


def test_an_em_pass_in_two_parts_matches_the_loops(speech):
    space, statistics = some_space(speech[0]), slow_statistics(*speech)
    weighted, cross, second = np.zeros((GAUSSIANS, RANK, RANK)), np.zeros(space.loadings.shape), 0
    for counts, sums in statistics:
        mean, covariance = slow_posterior(space.loadings, counts, sums)
        second += (covariance + np.outer(mean, mean)) / len(statistics)
        for gaussian in range(GAUSSIANS):
            weighted[gaussian] += counts[gaussian] * (covariance + np.outer(mean, mean))
            cross[gaussian] += np.outer(sums[gaussian], mean)
    expected = cross @ np.linalg.inv(weighted) @ np.linalg.cholesky(second)

    counts, sums = ivector.centred_statistics(*speech)
    moments = ivector.expect(space, counts[:7], sums[:7]) + ivector.expect(space, counts[7:], sums[7:])
    np.testing.assert_allclose(ivector.maximise(space, moments).loadings, expected, atol=1e-3)


def test_every_pass_raises_the_likelihood(speech):
    space, statistics = IvectorSpace.random(speech[0], RANK, np.random.default_rng(0)), slow_statistics(*speech)
    likelihoods = []
    for _ in range(6):
        posteriors = [slow_posterior(space.loadings, *own) for own in statistics]
        likelihoods.append(sum(m @ np.linalg.solve(c, m) + np.linalg.slogdet(c)[1] for m, c in posteriors) / 2)
        space = ivector.maximise(space, ivector.expect(space, *ivector.centred_statistics(*speech)))
    assert (np.diff(likelihoods) > 0).all()


def test_a_gaussian_that_no_frame_chose_gets_no_loadings(speech):
    space, (counts, sums) = some_space(speech[0]), ivector.centred_statistics(*speech)
    counts[:, 2] = sums[:, 2 * DIMENSION : 3 * DIMENSION] = 0
    trained = ivector.maximise(space, ivector.expect(space, counts, sums))
    np.testing.assert_array_equal(trained.loadings.any(axis=(1, 2)), [True, True, False, True, True])
