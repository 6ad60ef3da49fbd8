"""Shortlists against the exact search, on models that are small enough for a test."""

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.gmm import em, shortlist
from svkit.gmm.alignment import best_gaussians
from svkit.gmm.shortlist import Shortlists
from svkit.gmm.statistics import statistics
from tests.gmm.test_alignment import exact_joint


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    frames = (rng.normal(0, 2, (40, 7))[rng.integers(40, size=21_000)] + rng.normal(size=(21_000, 7))).astype("f")
    gmm = em.fit(frames[:16_000], 255, passes=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "CELLS", 30)
        patch.setattr(shortlist, "LEAST_LENGTH", 70)
        return gmm, Shortlists.learn(gmm, frames[:16_000], rng), frames[16_000:]


def test_a_frame_gets_the_best_of_its_list_and_those_are_nearly_always_the_true_ones(case):
    gmm, lists, frames = case
    found, own = lists.best_gaussians(gmm, frames, 5)[0], lists.lists[best_gaussians(lists.cells, frames, 1)[0][:, 0]]
    joint = exact_joint(gmm, frames)
    chosen, listed = (np.sort(np.take_along_axis(joint, columns, axis=1)) for columns in (found, own))
    np.testing.assert_allclose(chosen, listed[:, -5:], atol=1e-4)
    assert np.mean(chosen[:, -1] == joint.max(axis=1)) > 0.99
    assert lists.lists.shape == (30, 68)
    assert set(lists.lists.ravel()) == set(range(255))


def test_the_other_frames_change_no_bit(case):
    gmm, lists, frames = case
    whole, part = (lists.best_gaussians(gmm, own, 5) for own in (frames, frames[:100:-3]))
    np.testing.assert_equal([values[:100:-3] for values in whole], part)


def test_full_lists_give_the_exact_statistics_and_short_ones_nearly(case):
    gmm, lists, frames = case
    exact, full = statistics(gmm, frames), np.tile(np.arange(256, dtype=np.int32), (30, 1))
    wider = em.split(gmm, 256, np.random.default_rng(0))
    np.testing.assert_allclose(
        Shortlists(lists.cells, full).statistics(wider, frames).sums, statistics(wider, frames).sums, atol=1e-9
    )
    short = lists.statistics(gmm, frames)
    assert 0 < (exact.log_likelihood - short.log_likelihood) / len(frames) < 0.01
    with pytest.raises(UserError, match="not those of a model of 255 Gaussians"):
        Shortlists(lists.cells, full).statistics(gmm, frames)
