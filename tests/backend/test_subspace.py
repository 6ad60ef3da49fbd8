import tracemalloc

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from svkit.backend import subspace
from svkit.backend.norm import NormChain
from svkit.backend.subspace import discriminant_directions, nuisance_directions
from svkit.errors import UserError


def development(speakers, count, dimension):
    """Speakers with unequal numbers of vectors."""
    rng = np.random.default_rng(0)
    labels = np.concatenate([np.arange(speakers), rng.integers(speakers, size=count - speakers)])
    noise = rng.normal(size=(count, dimension)) * rng.uniform(0.5, 2, dimension)
    return 3 + rng.normal(size=(speakers, dimension))[labels] + noise, labels


def residuals(vectors, speakers):
    return vectors - np.array([vectors[speakers == speaker].mean(axis=0) for speaker in speakers])


@pytest.mark.parametrize(("count", "dimension"), [(90, 20), (40, 300), (560, 600)])
def test_nap_removes_the_principal_components_of_the_residuals(count, dimension):
    vectors, speakers = development(7, count, dimension)
    axes = PCA(4, svd_solver="full").fit(residuals(vectors, speakers)).components_
    norm = NormChain.estimate(["NAP"], vectors, speakers, "plain", nap_rank=4)
    np.testing.assert_allclose(norm(vectors), vectors @ (np.eye(dimension) - axes.T @ axes), atol=1e-8)


@pytest.mark.parametrize(("count", "dimension"), [(60, 40), (40, 60)])
def test_nap_finds_the_same_directions_without_forming_the_scatter(count, dimension, monkeypatch):
    vectors, speakers = development(7, count, dimension)
    expected = nuisance_directions(vectors, speakers, 4)
    monkeypatch.setattr(subspace, "SMALL", 0)
    monkeypatch.setattr(subspace, "MAX_SCATTER", 0)
    assert subspace_angles(nuisance_directions(vectors, speakers, 4), expected).max() < 1e-6


def test_nap_leaves_most_of_what_little_data_show():
    assert nuisance_directions(*development(4, 16, 50), rank=40).shape == (50, 3)


@pytest.mark.parametrize("count", [40, 520])
def test_repeated_vectors_give_nap_no_direction_of_rounding_error(count):
    vectors = np.random.default_rng(0).normal(size=(4, 530))[np.arange(count) % 4]
    directions = nuisance_directions(vectors, np.arange(count) % 2, rank=8)
    np.testing.assert_allclose(directions.T @ directions, np.eye(2), atol=1e-8)


def test_lda_matches_scikit_learn():
    vectors, speakers = development(6, 120, 9)
    expected = LinearDiscriminantAnalysis(n_components=3).fit(vectors, speakers).transform(vectors)
    projected = NormChain.estimate(["LDA"], vectors, speakers, "plain", lda_rank=3)(vectors)
    scale = projected[0] / expected[0]  # the signs are arbitrary, and the variance may be over 120 or 114
    np.testing.assert_allclose(projected, expected * scale, atol=1e-8)
    np.testing.assert_allclose(np.sum(residuals(projected, speakers) ** 2, axis=0) / 114, 1)
    assert discriminant_directions(vectors, speakers, 150, "plain").shape == (9, 5)


def test_lda_is_the_same_in_a_larger_space():
    vectors, speakers = development(6, 60, 9)
    embedding = np.linalg.qr(np.random.default_rng(1).normal(size=(200, 9)))[0]
    expected = embedding @ discriminant_directions(vectors, speakers, 3, "shrunk")
    assert subspace_angles(discriminant_directions(vectors @ embedding.T, speakers, 3, "shrunk"), expected).max() < 1e-6


@pytest.mark.parametrize("link", ["NAP", "LDA"])
def test_supervectors_need_no_full_covariance(link):
    vectors, speakers = development(6, 40, 2048 * 39)
    tracemalloc.start()
    normalised = NormChain.estimate([link], vectors, speakers, "shrunk", nap_rank=8)(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * vectors.nbytes  # the covariance would take 2,000 times that of the vectors
    share = [residuals(own, speakers).var() / own.var(axis=0).mean() for own in (normalised, vectors)]
    assert share[0] < 0.9 * share[1]


def test_too_many_supervectors_are_refused():
    with pytest.raises(UserError, match="LDA in 5,000 dimensions is limited to 4,096"):
        discriminant_directions(np.broadcast_to(1.0, (4097, 5000)), np.arange(4097) % 9, 3, "shrunk")
