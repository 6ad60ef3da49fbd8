"""The score spaces against finite differences of the plain float64 log-likelihood."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from svkit.gmm.model import GMM
from svkit.vectors import derivatives
from svkit.vectors.score_space import ScoreSpace

OPERATORS = ("first", "argument", "second")


def mixture(size, dimension, rng):
    """Its Gaussians overlap, so that pruning drops nothing that counts."""
    shape = (size, dimension)
    return GMM.fitted(rng.dirichlet(np.full(size, 8)), rng.normal(0, 0.5, shape), rng.uniform(0.8, 1.6, shape))


def log_likelihood(table, frames):
    """Equation 1, from a row of (w, μ, σ) per Gaussian."""
    means, deviations = np.split(table[:, 1:], 2, axis=1)
    densities = -(((frames[:, None] - means) / deviations) ** 2) / 2 - np.log(deviations * np.sqrt(2 * np.pi))
    return logsumexp(np.log(table[:, 0]) + densities.sum(axis=2), axis=1).mean()


def differences(gmm, frames, order, step=1e-4):
    """The log-likelihood, and its central differences in the order of a vector's parts."""
    table = np.column_stack([gmm.weights, gmm.means, np.sqrt(gmm.variances)])
    moves = step * np.eye(table.size).reshape(-1, *table.shape)
    up, down = (np.reshape([log_likelihood(table + s * m, frames) for m in moves], table.shape) for s in (1, -1))
    value = log_likelihood(table, frames)
    return value, np.stack([(up - down) / (2 * step), (up - 2 * value + down) / step**2][:order], axis=1).ravel()


@pytest.mark.parametrize("ratio", [False, True])
@pytest.mark.parametrize("operator", OPERATORS)
def test_vectors_match_finite_differences(ratio, operator):
    rng = np.random.default_rng(0)
    client, world, frames = mixture(2, 3, rng), mixture(5, 3, rng), rng.normal(size=(41, 3)).astype(np.float32)
    offsets, order = np.array([0, 1, 12, 41]), 1 + (operator == "second")
    vectors = ScoreSpace(world, ratio, operator).vectors(client, frames, offsets)
    for vector, utterance in zip(vectors, np.split(frames, offsets[1:-1]), strict=True):
        value, expected = differences(client, utterance, order)
        if ratio:
            world_value, by_world = differences(world, utterance, order)
            value, expected = value - world_value, np.r_[expected, -by_world]
        expected = np.r_[value, expected] if operator == "argument" else expected
        np.testing.assert_allclose(vector, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("ratio", "operator", "size"),
    [(False, "first", 15_800), (False, "argument", 15_801), (True, "first", 94_800), (True, "argument", 94_801)],
)
def test_the_sizes_are_the_papers(ratio, operator, size):
    rng = np.random.default_rng(0)
    client, space = mixture(200, 39, rng), ScoreSpace(mixture(1000, 39, rng), ratio, operator)
    assert space.vectors(client, rng.normal(size=(5, 39)), np.array([0, 2, 5])).shape == (2, size)
    assert space.size(len(client)) == size


@given(st.lists(st.integers(0, 9), min_size=1, max_size=6), st.sampled_from(OPERATORS))
def test_an_utterances_vector_is_the_mean_of_its_frames_vectors(lengths, operator):
    rng = np.random.default_rng(lengths)
    client, space = mixture(3, 2, rng), ScoreSpace(mixture(4, 2, rng), True, operator)
    frames, offsets = rng.normal(size=(sum(lengths) + 1, 2)), np.cumsum([0, *lengths])
    singles = space.vectors(client, frames, np.arange(len(frames) + 1))
    expected = [part.sum(axis=0) / max(len(part), 1) for part in np.split(singles, offsets[1:])[:-1]]
    np.testing.assert_allclose(space.vectors(client, frames[:-1], offsets), expected, rtol=1e-4, atol=1e-4)


def test_the_steps_of_the_work_change_nothing(monkeypatch):
    rng = np.random.default_rng(1)
    gmm, frames, offsets = mixture(4, 3, rng), rng.normal(size=(90, 3)), np.array([0, 30, 30, 37, 80, 90])
    whole = derivatives.derivatives(gmm, frames, offsets, 2)
    monkeypatch.setattr(derivatives, "STEP_VALUES", 50)
    monkeypatch.setattr(derivatives, "alignments", partial(derivatives.alignments, step=8))
    np.testing.assert_equal(derivatives.derivatives(gmm, frames, offsets, 2), whole)


def test_a_block_is_one_parameter_of_all_a_mixtures_gaussians():
    space = ScoreSpace(mixture(3, 1, np.random.default_rng(0)), True, "argument")
    np.testing.assert_array_equal(space.block_means(np.array([7, 1, 2, 3, 3, 4, 7.0])), [7, *[2, 3, 5] * 2])
    np.testing.assert_array_equal(space.block_means(np.array([0, 0, 0, 3, 6, 9, 0, 0, 0.0])), [1, 2, 3] * 3)
