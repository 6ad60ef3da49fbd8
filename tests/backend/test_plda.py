import numpy as np
import pytest
from scipy.stats import multivariate_normal

from svkit.backend.plda import PLDA
from svkit.errors import UserError


def sample(speakers, each, dimension):
    """Vectors and their speakers, with the true B and W."""
    rng = np.random.default_rng(0)
    between, within = np.eye(dimension) + rng.normal(0, 0.3, (2, dimension, dimension))
    labels = np.repeat(np.arange(speakers), each)
    vectors = 2 + (rng.normal(size=(speakers, dimension)) @ between)[labels]
    vectors += rng.normal(size=vectors.shape) @ within
    return vectors, labels, between.T @ between, within.T @ within


def covariances(plda):
    inverse = np.linalg.inv(plda.basis)
    return inverse.T @ np.diag(plda.between) @ inverse, inverse.T @ inverse


@pytest.mark.parametrize("covariance", ["plain", "shrunk"])
def test_the_estimate_finds_both_covariances(covariance):
    vectors, speakers, *truth = sample(6000, 2, 3)
    np.testing.assert_allclose(covariances(PLDA.estimate(vectors, speakers, covariance)), truth, atol=0.1)


@pytest.mark.parametrize("count", [1, 3])
def test_the_score_is_the_ratio_of_joint_gaussian_densities(count):
    vectors, speakers, *_ = sample(30, 5, 4)
    plda = PLDA.estimate(vectors, speakers, "shrunk")
    between, within = covariances(plda)

    def one_speaker(rows):
        joint = np.kron(np.ones((len(rows), len(rows))), between) + np.kron(np.eye(len(rows)), within)
        return multivariate_normal(np.tile(plda.mean, len(rows)), joint).logpdf(rows.ravel())

    enrolled, tests = vectors[:count], vectors[3:9]
    expected = [one_speaker(np.vstack([enrolled, x])) - one_speaker(enrolled) - one_speaker(x[None]) for x in tests]
    np.testing.assert_allclose(plda.score(enrolled.mean(axis=0, keepdims=True), tests, count), [expected])


def test_with_few_speakers_shrinkage_keeps_every_direction():
    vectors, speakers, *_ = sample(6, 30, 12)
    assert np.count_nonzero(PLDA.estimate(vectors, speakers, "plain").between) <= 5
    assert PLDA.estimate(vectors, speakers, "shrunk").between.all()


def test_wrong_values_are_refused():
    vectors, speakers, *_ = sample(6, 5, 3)
    with pytest.raises(UserError, match="Did you mean 'shrunk'"):
        PLDA.estimate(vectors, speakers, "Shrunk")
    with pytest.raises(UserError, match="one for each of 30 vectors"):
        PLDA.estimate(vectors, speakers[1:])
    with pytest.raises(UserError, match="counts must be"):
        PLDA.estimate(vectors, speakers).score(vectors, vectors, 0)
