"""Splitting, joining and the best path, against SciPy and against trying everything."""

from itertools import product

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from svkit.backend.norm import unit_length
from svkit.diarization.clustering import NOISE_SECONDS, best_path, join, likeness, renumbered, split


@pytest.mark.parametrize("seed", range(5))
def test_joining_is_average_linkage_and_a_weight_counts_as_copies(seed):
    rng = np.random.default_rng(seed)
    vectors, weights = unit_length(rng.normal(size=(25, 6))), rng.integers(1, 4, 25)
    tree, first = linkage(vectors.repeat(weights, axis=0), "average", "cosine"), np.cumsum(weights) - 1
    alike = vectors @ vectors.T
    assert join(alike, weights, 0.3).tolist() == renumbered(fcluster(tree, 0.7, "distance")[first]).tolist()
    assert join(alike, weights, -np.inf, 3).tolist() == renumbered(fcluster(tree, 3, "maxclust")[first]).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_no_path_is_better_than_the_best(seed):
    rng = np.random.default_rng(seed)
    scores, costs = rng.normal(size=(6, 3)), rng.uniform(0, 2, 6)
    best = max(
        product(range(3), repeat=6), key=lambda own: scores[range(6), own].sum() - costs[1:] @ (np.diff(own) != 0)
    )
    assert best_path(scores, costs).tolist() == list(best)


def test_splitting_finds_groups_of_any_size_and_leaves_copies_alone():
    rng = np.random.default_rng(0)
    true = renumbered(rng.permutation(np.repeat(range(4), [60, 5, 20, 9])))
    vectors = unit_length(rng.normal(size=(4, 30))[true] + rng.normal(0, 0.3, (len(true), 30)))
    assert renumbered(split(vectors, 4)).tolist() == true.tolist()
    assert not split(np.ones((7, 3)), 3).any()


def test_the_likeness_of_one_voice_does_not_depend_on_the_amount_of_speech():
    rng, seconds = np.random.default_rng(0), np.array([0.5, 2, 30])
    vectors = rng.normal(size=20_000) + rng.normal(size=(3, 20_000)) * np.sqrt(NOISE_SECONDS / seconds)[:, None]
    np.testing.assert_allclose(likeness(vectors, seconds)[np.triu_indices(3, 1)], 1, atol=0.04)
