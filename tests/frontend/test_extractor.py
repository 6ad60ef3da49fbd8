from dataclasses import replace

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import python_speech_features as reference

from svkit.extraction.front_end import design_extractor
from svkit.frontend import vad_training
from svkit.frontend.spectrum import log_energies
from svkit.frontend.vad import EnergyDetector
from svkit.stages.features.extract_features import Settings
from tests.sounds import speech, syllables, tone

FRONT_ENDS = [
    {},
    {"type": "plp", "normalize": "mean-variance"},
    {"type": "plp", "rasta": True, "energy": False, "deltas": 3, "normalize": "none"},
    {"type": "lfcc", "rasta": True, "normalize": "sliding-mean-variance"},
]


def front_end(**settings):
    return design_extractor(Settings(**{"vad": "energy"} | settings), None)


@pytest.fixture(scope="module")
def mlp():
    """With train-vad's default sizes. A third of this speech leaves it half-trained in noise."""
    parts = [vad_training.examples(speech(4, seed), None, 3, 1000, np.random.default_rng(seed)) for seed in range(60)]
    return vad_training.train_detector(*map(np.concatenate, zip(*parts, strict=True)), hidden=32, passes=8, seed=0)


def test_the_default_cepstra_and_energy_are_those_of_python_speech_features():
    expected = reference.mfcc(speech(), 8000, nfft=256, winfunc=np.hamming)[:-1]
    np.testing.assert_allclose(
        front_end(vad="none", normalize="none", remove_offset=False)([speech()]).frames[:, :13], expected, atol=0.005
    )


@pytest.mark.parametrize("settings", FRONT_ENDS)
def test_an_utterance_does_not_depend_on_the_others(settings, mlp):
    signals = [speech(0.3 + 0.37 * seed, seed) for seed in range(6)]
    signals[2:2] = [np.zeros(0, "i2"), speech(50).astype("f4") / 3]
    shipped = front_end(**settings, vad="speech")
    for extract in (front_end(**settings), replace(front_end(**settings), detector=mlp), shipped):
        np.testing.assert_array_equal(extract(signals).frames, np.vstack([extract([x]).frames for x in signals]))


@pytest.mark.parametrize("settings", FRONT_ENDS)
@pytest.mark.parametrize("gain", [0.2, 32768])
def test_the_level_does_not_matter_even_beside_digital_silence(settings, gain):
    sound = np.r_[np.zeros(2040), speech(), np.zeros(3000), speech(1, 1)].astype("f4")
    extract = front_end(**settings)
    np.testing.assert_allclose(extract([sound * gain]).frames, extract([sound]).frames, atol=0.01)


@pytest.mark.parametrize("settings", [*FRONT_ENDS, {"normalize": "heq"}, {"normalize": "warp"}])
@pytest.mark.parametrize("vad", ["speech", "energy", "none"])
def test_edge_cases_are_finite(settings, vad):
    clipped = (speech() * 100.0).clip(-32768, 32767).astype("i2")
    click = np.r_[np.zeros(500), 32767, np.zeros(500)].astype("i2")
    signals = [np.zeros(4000, "i2"), speech()[:199], tone(440)[:200], clipped, click, tone(1000), tone(3999)]
    found = front_end(**settings, vad=vad)(signals)
    assert np.isfinite(found.frames).all()
    assert found.counts[:3].tolist() == [48 if vad == "none" else 0, 0, vad != "speech"]
    assert front_end(**settings, vad=vad)([np.zeros(0, "i2")]).frames.shape == (0, found.frames.shape[1])


@pytest.mark.parametrize("settings", FRONT_ENDS)
def test_zeros_are_never_speech_and_a_steady_sound_always_is(settings):
    noise = np.random.default_rng(0).normal(0, 1000, 8000)
    (count,) = front_end(**settings)([np.r_[np.zeros(2000), noise].astype("i2")]).counts
    assert 98 <= count <= 100


@pytest.mark.parametrize("type", ["mfcc", "plp"])
def test_what_stands_for_silence_has_no_speech(type, mlp):
    dither = np.rint(np.random.default_rng(0).triangular(-1, 0, 1, 8000)).astype("i2")
    silences = [np.zeros(8000, "i2"), np.full(8000, 8, "i2"), np.full(8000, -3000, "i2"), dither]
    for extract in (front_end(type=type), replace(front_end(type=type), detector=mlp)):
        assert not extract(silences).counts.any()


def frame_errors(detector, noise):
    """The share of wrong frames, on sounds that the MLP has not heard."""
    wrong, framing = [], vad_training.FRAMING
    for seed in range(100, 106):
        sound, voiced = syllables(4, seed)
        logs = log_energies([(sound + noise).astype("f4")], framing, detector.bands(framing))
        wrong.append(np.mean(detector(logs, framing) != voiced[100:-100:80]))
    return np.mean(wrong)


def test_both_detectors_find_clean_speech_and_the_mlp_does_better_in_noise(mlp):
    energy, noise = EnergyDetector(0.3, 40), np.random.default_rng(0).normal(0, 500, 32000)
    noise *= 10 ** (0.3 * np.sin(np.arange(32000) / 500))  # its level wanders by 12 dB
    assert frame_errors(energy, 0) < 0.06
    assert frame_errors(mlp, 0) < 0.06
    assert frame_errors(mlp, noise) < frame_errors(energy, noise) / 3


def test_spans_may_overlap_and_come_in_any_order():
    labels = vad_training.span_labels(10, np.array([[0.07, 0.09], [0.0, 0.03], [0.02, 0.04]]))
    assert labels.tolist() == [1, 1, 1, 0, 0, 0, 1, 1, 0, 0]


def test_filterbanks_are_kaldis_and_pass_through_the_detector():
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = 8000, 0
    theirs = kaldi.OnlineFbank(options)
    theirs.accept_waveform(8000, speech().astype("f4"))
    expected = np.array([theirs.get_frame(row) for row in range(theirs.num_frames_ready)])
    settings = {"type": "fbank", "window": "povey", "low_hz": 20, "deltas": 0, "normalize": "none"}
    np.testing.assert_allclose(front_end(**settings, vad="none")([speech()]).frames, expected, atol=0.002)
    assert 80 < front_end(**settings, vad="speech")([speech(), np.zeros(0, "i2")]).counts[0] < 140
