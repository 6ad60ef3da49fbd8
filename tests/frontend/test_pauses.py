import numpy as np
import pytest

from svkit.frontend.pauses import frame_powers, with_pauses
from svkit.frontend.speech import PAUSE


def recording(noise):
    """Two phrases of a second, each with a short pause in it, and two seconds before, between and after them."""
    speech = np.zeros(800, bool)
    speech[200:240] = speech[260:300] = speech[500:540] = speech[560:600] = True
    return speech, speech + np.float32(noise)


def runs(kept):
    return np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()


@pytest.mark.parametrize("margin", [0, 7, 60])
def test_without_powers_the_phrases_are_widened(margin):
    for seed in range(20):
        speech = np.random.default_rng(seed).random(400) < 0.02
        expected, frames = np.zeros(400, bool), np.flatnonzero(speech)
        for frame in frames:
            expected[max(0, frame - margin) : frames[frames <= frame + PAUSE + 1][-1] + margin + 1] = True
        assert with_pauses(speech, margin).tolist() == expected.tolist()


@pytest.mark.parametrize("noise", [1e-5, 0.5])
def test_the_background_of_the_speech_stays_however_loud(noise):
    speech, powers = recording(noise)
    assert runs(with_pauses(speech, 25, powers)) == [175, 325, 475, 625]
    assert with_pauses(speech, 25, powers, whole=200).all()


@pytest.mark.parametrize("power", [1, 0.01])
def test_a_margin_ends_where_another_sound_starts(power):
    speech, powers = recording(1e-5)
    powers[310:500] = power
    assert runs(with_pauses(speech, 25, powers, whole=200)) == [0, 310, 500, 800]


def test_digital_silence_is_no_margin_and_nothing_stays_without_speech():
    speech, powers = recording(0)
    assert runs(with_pauses(speech, 25, powers)) == [200, 300, 500, 600]
    assert not with_pauses(speech & False, 25, powers, whole=1000).any()


@pytest.mark.parametrize("rate", [8000, 22050])
def test_powers_ignore_an_offset(rate):
    signal = np.random.default_rng(0).normal(500, 3, rate + 30)
    assert frame_powers(signal, rate)[50] == pytest.approx(signal[rate // 2 :][: rate // 100].var(), rel=1e-3)
    assert [len(frame_powers(signal[:end], rate)) for end in (5, None)] == [0, 100]
