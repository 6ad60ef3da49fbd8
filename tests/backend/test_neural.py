"""The caps and the corrected cosine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.backend.covariance import within_speaker_covariance
from svkit.backend.norm import NormChain
from svkit.backend.scorers import CorrectedCosine
from svkit.errors import UserError

CHAIN = "E,MCAP,WCAP,TCAP"


def development(seed, speakers=40, each=6, dimension=16):
    """Sessions differ most along the first axis."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(speakers), each)
    noise = rng.normal(size=(len(labels), dimension)) * np.r_[3, np.full(dimension - 1, 0.4)]
    return rng.normal(size=(speakers, dimension))[labels] + noise, labels


@given(st.integers(0, 1000))
def test_wcap_lowers_the_strong_variances_to_the_cap_and_keeps_the_others(seed):
    vectors, speakers = development(seed)
    capped = NormChain.estimate("WCAP", vectors, speakers, "plain", within_cap=2)(vectors)
    before, after = (np.linalg.eigvalsh(within_speaker_covariance(v, speakers, "plain")) for v in (vectors, capped))
    assert before[-1] > 2 * before.mean()
    np.testing.assert_allclose(after, np.minimum(before, 2 * before.mean()))


def test_tcap_does_the_same_for_all_the_vectors_but_spares_a_few_speakers():
    vectors, speakers = development(0)
    before = np.linalg.eigvalsh(np.cov(vectors.T))
    for labels, cap in [(speakers, 2), (speakers % 4, 16 / 4)]:
        capped = NormChain.estimate("TCAP", vectors, labels, "plain", total_cap=2)(vectors)
        np.testing.assert_allclose(np.linalg.eigvalsh(np.cov(capped.T)), np.minimum(before, cap * before.mean()))


@pytest.mark.parametrize("offset", [0, 50])
def test_mcap_leaves_a_mean_no_longer_than_its_cap(offset):
    vectors, speakers = development(0)
    vectors += offset
    left = NormChain.estimate("MCAP", vectors, speakers)(vectors).mean(axis=0)
    most = 0.3 * np.sqrt(vectors.var(axis=0).sum())
    assert np.linalg.norm(left) == pytest.approx(min(most, np.linalg.norm(vectors.mean(axis=0))))


@pytest.mark.parametrize("speakers", [2, 40])
def test_the_chain_needs_no_speaker_with_two_utterances(speakers):
    vectors, labels = development(0, speakers, each=1)
    norm = NormChain.estimate(CHAIN, vectors, labels)
    assert norm.links[2].matrix is None
    assert np.isfinite(norm(vectors)).all()


def test_a_speaker_scores_one_whatever_the_amount_of_speech():
    """On vectors that follow the model, where the plain cosine runs from 0.5 to 0.9."""
    rng, scorer = np.random.default_rng(0), CorrectedCosine()
    seconds, sizes = np.array([1.0, 20.0, 1.0, 3.0, 9.0]), np.array([1, 1, 0, 3])
    voice = rng.normal(size=50_000)
    models, tests = voice + rng.normal(size=(2, 5, 50_000)) * np.sqrt(0.1 + 1 / seconds)[:, None]
    scores = scorer.pool(models, sizes, seconds) @ scorer.normalise(tests, seconds).T
    np.testing.assert_allclose(scores, np.outer(sizes > 0, np.ones(5)), atol=0.02)


def test_the_corrected_cosine_is_symmetric_and_checks_its_seconds():
    (vectors, _), seconds = development(0, 3, 2), np.arange(6.0)
    scores = CorrectedCosine().score(vectors, vectors, seconds, seconds)
    np.testing.assert_allclose(scores, scores.T)
    with pytest.raises(UserError, match="each of the 6 vectors"):
        CorrectedCosine().score(vectors, vectors, seconds[1:])
