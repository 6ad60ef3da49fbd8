"""Derivatives and normalisations, each against a plain loop over utterances of every awkward length."""

import numpy as np
import pytest
import python_speech_features as reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from svkit.frontend.batch import Batch
from svkit.frontend.deltas import with_deltas
from svkit.frontend.normalise import normalise

COUNTS = st.lists(st.integers(0, 30), min_size=1, max_size=4).filter(any)


def batch_of(counts):
    """The columns are: far from 0, full of ties, and constant."""
    rng = np.random.default_rng(counts)
    size = sum(counts)
    frames = np.column_stack([rng.normal(100, 3, size), rng.integers(3, size=size), np.full(size, 7.3)])
    return Batch(frames.astype("f4"), np.array(counts))


@given(COUNTS, st.integers(0, 3), st.integers(1, 4))
def test_deltas(counts, order, width):
    batch, expected = batch_of(counts), []
    for frames in batch.utterances():
        parts = [frames.astype(float)]
        for _ in range(order):
            parts.append(reference.delta(parts[-1], width))
        expected.append(np.hstack(parts))
    keep = batch.frames[:, 1] > 0
    found = with_deltas(batch, order, width, keep)
    np.testing.assert_allclose(found.frames, np.vstack(expected)[keep], atol=1e-4)
    assert found.counts.tolist() == [part.sum() for part in np.split(keep, batch.offsets[1:-1])]


def plain(frames, t, method, window):
    start = max(0, min(t - window // 2, len(frames) - window))
    others = (frames[start : start + window] if method.startswith(("sliding", "warp")) else frames).astype(float)
    if method in ("warp", "heq"):
        return stats.norm.ppf(
            [stats.percentileofscore(o, x, "mean") / 100 for o, x in zip(others.T, frames[t], strict=True)]
        )
    return (frames[t] - others.mean(axis=0)) / (np.maximum(others.std(axis=0), 1e-3) if "variance" in method else 1)


@pytest.mark.parametrize("method", ["mean", "mean-variance", "sliding-mean", "sliding-mean-variance", "warp", "heq"])
@given(counts=COUNTS, window=st.integers(2, 25))
def test_normalisation(method, counts, window):
    batch = batch_of(counts)
    expected = [plain(frames, t, method, window) for frames in batch.utterances() for t in range(len(frames))]
    np.testing.assert_allclose(normalise(batch, method, window).frames, expected, atol=0.005)


@pytest.mark.parametrize("count", [1, 17, 5000])
def test_equalisation_of_ties_outliers_and_crowded_values(count):
    rng = np.random.default_rng(count)
    normal = rng.normal(size=count)
    outlier, zeros = np.r_[1e30, normal[1:]], rng.choice([0.0, -0.0, 1.0], count)
    columns = [
        normal,
        normal.round(2),
        normal.round(),
        normal**5,
        normal * 1e-35,
        outlier,
        zeros,
        normal * 0 + 3,
    ]
    frames = np.column_stack(columns).astype("f4")
    expected = stats.norm.ppf((stats.rankdata(frames, axis=0) - 0.5) / count)
    np.testing.assert_allclose(normalise(Batch(frames, np.array([count])), "heq", 0).frames, expected, atol=1e-6)
