import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from svkit.backend import cohort
from svkit.backend.cohort import Cohort, Top, cohort_moments
from svkit.backend.scorers import DistanceScorer
from svkit.errors import UserError


@given(st.integers(0, 1000), st.sampled_from([(Top(), 70), (Top(9), 9), (Top(500), 70), (Top(share=0.1), 20)]))
def test_tiles_and_lists_give_the_moments_of_the_sorted_matrix(seed, case):
    (top, kept), rng = case, np.random.default_rng(seed)
    terms, members = rng.normal(size=(150, 5)), 1000 + rng.normal(size=(70, 5))  # float32 alone would lose the spread
    highest = np.sort(terms @ members.T)[:, -kept:]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cohort, "TILE_VALUES", 1)
        tiled = Cohort.of(members).moments(terms, top)
    for moments in (tiled, cohort_moments((terms @ members.T).ravel(), np.repeat(np.arange(150), 70), 150, top)):
        np.testing.assert_allclose(moments.means, highest.mean(axis=1), atol=1e-5, rtol=0)
        np.testing.assert_allclose(moments.deviations, highest.std(axis=1), rtol=1e-5)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "euclidean"])
def test_a_scorer_gives_scipys_matrix(metric):
    models, tests = np.split(np.random.default_rng(0).normal(size=(11, 6)), [4])
    expected = (metric != "euclidean") - cdist(models, tests, metric)
    np.testing.assert_allclose(DistanceScorer(metric=metric).score(models, tests), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DistanceScorer(metric="Cosine"), "Did you mean 'cosine'"),
        (lambda: DistanceScorer().score(np.ones((2, 3)), np.ones((2, 4))), "3 columns"),
        (lambda: DistanceScorer().score(np.full((2, 3), np.nan), np.ones((2, 3))), "NaN"),
        (lambda: Top(1), "no deviation"),
        (lambda: Top(0.3), "whole number"),
        (lambda: Top(300, 0.5), "only one"),
    ],
)
def test_wrong_values_are_refused(call, message):
    with pytest.raises(UserError, match=message):
        call()
