"""What would fool an old front end is taken out, and plain speech is not touched."""

import numpy as np
import pytest

from svkit.speakers.screening import screened
from tests.miniatures import speech

RATE = 8000


@pytest.fixture(scope="module")
def plain():
    signal = np.asarray(speech("s1", "f", 0, 3), np.float32)
    return signal * np.float32(2000 / signal.std())


def test_plain_speech_is_untouched(plain):
    signal, seconds = screened(plain, RATE)
    assert np.array_equal(signal, plain)
    assert 1 < seconds <= 3


def test_an_offset_is_removed(plain):
    assert screened(plain + 600, RATE)[0] == pytest.approx(plain - plain.mean(), abs=0.01)


@pytest.mark.parametrize(("seconds", "tone", "noise"), [(2, 2000, 0), (0.5, 4000, 0), (2, 200, 0), (10, 0, 20)])
def test_a_tone_or_a_wait_is_cut_out(plain, seconds, tone, noise):
    time = np.arange(round(seconds * RATE)) / RATE
    ring = np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)
    before = (tone * ring + np.random.default_rng(0).normal(0, noise, len(time))).astype(np.float32)
    signal, found = screened(np.concatenate([before, plain]), RATE)
    assert np.array_equal(signal[-2 * RATE :], plain[-2 * RATE :])
    assert len(signal) < len(plain) + (0.05 if tone else 0.6) * RATE
    assert found == pytest.approx(screened(plain, RATE)[1], abs=0.3)
