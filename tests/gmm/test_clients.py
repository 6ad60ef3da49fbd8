import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from svkit.gmm.clients import EmTrainer, mean_log_likelihoods
from svkit.gmm.model import GMM
from svkit.gmm.selection import held_out

WORLD = GMM.fitted(np.ones(1), np.zeros((1, 2)), np.array([[4.0, 9.0]]))


@pytest.mark.parametrize(("frames", "size"), [(0, 1), (1, 1), (39, 1), (100, 5), (1000, 8)])
def test_little_speech_gives_a_smaller_model_with_floored_variances(frames, size):
    gmm = EmTrainer(WORLD, 8, 0.1, 2, 0)(np.random.default_rng(0).normal(size=(frames, 2)) * [1, 0])
    assert len(gmm) == size
    assert gmm.weights.sum() == pytest.approx(1)
    assert np.isfinite(gmm.means).all()
    assert (gmm.variances >= [0.4, 0.9]).all()


def test_an_utterances_score_is_its_mean_log_likelihood():
    frames = np.random.default_rng(0).normal(size=(9, 2))
    each = norm.logpdf(frames, scale=[2, 3]).sum(axis=1)
    found = mean_log_likelihoods(WORLD, frames, np.array([0, 1, 1, 9, 9]))
    np.testing.assert_allclose(found, [each[0], 0, each[1:].mean(), 0], atol=1e-5)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=14), st.integers(2, 6))
def test_every_frame_is_held_out_once_from_a_model_of_all_the_others(lengths, folds):
    frames, offsets = np.arange(sum(lengths))[:, None], np.cumsum([0, *lengths])
    found = list(held_out(lambda kept: kept, frames, offsets, folds, seed=3))
    assert len(found) == (min(folds, len(frames)) if len(frames) > 1 else 0)
    for kept, held, bounds in found:
        np.testing.assert_array_equal(np.sort(np.r_[kept, held], axis=0), frames)
        assert bounds[-1] == len(held)
        if np.count_nonzero(lengths) >= folds:
            assert set(held[bounds[:-1], 0]) <= set(offsets), "whole utterances"
    if found:
        np.testing.assert_array_equal(np.sort(np.concatenate([held for _, held, _ in found]), axis=0), frames)
