"""Against kaldi-native-fbank, which is Kaldi's own code."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.frontend.fbank import Filterbank
from svkit.networks.fingerprint import synthetic_voice
from tests.networks.tiny import kaldi_frames


@pytest.mark.parametrize(
    ("window", "rate", "bands", "gain"),
    [("povey", 16_000, 80, 2**-15), ("hamming", 16_000, 80, 1), ("hann", 8000, 23, 1), ("povey", 22_050, 40, 1)],
)
def test_the_frames_are_kaldis(window, rate, bands, gain):
    signal = np.concatenate([synthetic_voice(rate, rate) + 500, np.zeros(rate // 10)]).astype(np.int16)
    expected = kaldi_frames(signal * gain, window.replace("hann", "hanning"), rate, bands)
    np.testing.assert_allclose(Filterbank(rate, bands, window, gain=gain)(signal), expected, atol=5e-3)


def test_the_edges_of_the_bands_can_be_moved():
    signal = synthetic_voice(8000, 4000)
    expected = kaldi_frames(signal, "povey", 8000, 20, low_freq=300, high_freq=3400)
    np.testing.assert_allclose(Filterbank(8000, 20, low_hz=300, high_hz=3400)(signal), expected, atol=5e-3)


@given(st.integers(0, 12_000))
def test_any_length_gives_kaldis_number_of_frames(length):
    signal = np.random.default_rng(length).normal(0, 100, length)
    assert Filterbank()(signal).shape == kaldi_frames(signal).shape
