import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cdist
from sklearn.covariance import ledoit_wolf

from svkit.backend.covariance import within_speaker_contrasts, within_speaker_covariance
from svkit.backend.distance import paired_dots
from svkit.backend.norm import NormChain, parse_chain
from svkit.backend.scorers import DistanceScorer
from svkit.errors import UserError


def development(speakers=12, each=9, dimension=7, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(speakers), each))
    noise = rng.normal(size=(len(labels), dimension)) @ rng.normal(size=(dimension, dimension))
    return 5 + rng.normal(size=(speakers, dimension))[labels] + noise, labels


def test_vz_is_the_papers_formula():
    vectors, speakers = development()
    scatter = sum(np.cov(vectors[speakers == speaker].T) for speaker in range(12)) / 12
    expected = (vectors - vectors.mean(axis=0)) @ fractional_matrix_power(scatter, -0.5)
    np.testing.assert_allclose(NormChain.estimate(["VZ"], vectors, speakers, "plain")(vectors), expected, atol=1e-8)


def test_shrinkage_matches_scikit_learn():
    vectors, speakers = development(4, 3, 20)
    expected = ledoit_wolf(within_speaker_contrasts(vectors, speakers), assume_centered=True)[0]
    np.testing.assert_allclose(within_speaker_covariance(vectors, speakers), expected, atol=1e-10)
    assert np.linalg.cond(expected) < 100


def test_the_plain_covariance_is_refused_when_singular():
    with pytest.raises(UserError, match="utterances minus speakers is 8, below the 20"):
        within_speaker_covariance(*development(4, 3, 20), "plain")


def test_one_utterance_per_speaker_is_refused():
    with pytest.raises(UserError, match="several different utterances per speaker"):
        within_speaker_covariance(*development(each=1))


@given(st.integers(0, 1000), st.sampled_from(["VZ,E", "VZ,C,E", "WCCN,shift,E", "C,VZ,E"]))
def test_the_development_mean_stays_exactly_null(seed, chain):
    norm = NormChain.estimate(parse_chain(chain), *development(seed=seed), "shrunk")
    assert not norm(norm.mean[None]).any()


def test_a_constant_dimension_is_harmless():
    vectors, speakers = development()
    vectors[:, 2] = 3
    for estimate in ("plain", "shrunk"):
        assert np.abs(NormChain.estimate(["VZ"], vectors, speakers, estimate)(vectors)).max() < 100


def test_an_unknown_link_suggests_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'WCCN'"):
        parse_chain("wcn,e")


@pytest.mark.parametrize("pairs", [3, 500])
@pytest.mark.parametrize("metric", ["cosine", "correlation", "euclidean"])
def test_similarities_match_scipy(metric, pairs):
    rng = np.random.default_rng(0)
    models, tests = rng.normal(size=(20, 6)), rng.normal(size=(30, 6))
    rows = rng.integers(20, size=pairs), rng.integers(30, size=pairs)
    expected = (metric != "euclidean") - cdist(models, tests, metric)[rows]
    scorer = DistanceScorer(metric=metric)
    terms = scorer.model_terms(scorer.normalise(models), np.ones(20)), scorer.test_terms(scorer.normalise(tests))
    np.testing.assert_allclose(scorer.from_dots(paired_dots(*terms, *rows)), expected)
