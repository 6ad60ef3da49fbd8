import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import resample_poly

from svkit.corpora import voices
from svkit.extraction.front_end import design_extractor
from svkit.extraction.settings import FeatureSettings
from svkit.frontend import speech_compiled, speech_network
from svkit.frontend.band import bandwidth, is_narrow
from svkit.frontend.speech import LEAST_SECONDS, find_speech, phrases, speech_odds, speech_samples, speech_seconds
from tests.sounds import other_sounds, speech, syllables
from tests.support import ROOT, SHARED, needs_shared

real_speech = needs_shared("corpora/sessions")


def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return 32768 * samples, rate


@pytest.fixture(scope="module")
def utterances():
    """At 16 kHz, of speakers whom the detector has not heard."""
    corpus = SHARED / "corpora/sessions"
    lines = (corpus / "protocol/test/wav.scp").read_text().splitlines()[::45]
    return [read(corpus / line.split()[1])[0][:80_000] for line in lines]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_tones_music_and_noise_are_no_speech_at_any_level(rate):
    found = {
        name: speech_seconds(level * sound, rate)
        for name, sound in other_sounds(3, rate).items()
        for level in (5, 9000)
    }
    assert not {name for name, seconds in found.items() if seconds}


@needs_shared("corpora/sounds")
def test_everyday_sounds_are_refused():
    seconds = np.array([speech_seconds(*read(path)) for path in (SHARED / "corpora/sounds").glob("*.ogg")])
    assert np.mean(seconds < LEAST_SECONDS) >= 0.95


def test_synthetic_voices_are_speech():
    for seed in range(20):
        sound, voiced = syllables(2, seed)
        assert np.mean(find_speech(sound, 8000) == voiced[40::80]) > 0.9
        rng = np.random.default_rng(seed)
        spoken = voices.speak(rng, voices.SyntheticVoice.draw(rng, "mf"[seed % 2]), voices.Session.draw(rng), 3)
        assert speech_seconds(spoken, 8000) > 2


@real_speech
def test_real_speech_is_kept_when_quiet_noisy_or_one_word_long(utterances):
    rng = np.random.default_rng(0)
    for signal in utterances:
        plain = find_speech(signal, 16000)
        assert plain.mean() > 0.4
        assert np.mean(find_speech(signal[160:], 16000) == plain[1:]) > 0.94  # between two steps
        assert np.mean(find_speech(np.rint(signal * 30 / signal.std()), 16000) == plain) > 0.9  # 60 dB below full scale
        assert speech_seconds(signal + rng.normal(0, signal.std() / 3, len(signal)), 16000) > plain.sum() / 300
        loudest = np.argmax(np.convolve(signal[::16] ** 2, np.ones(500), "valid")) * 16
        assert speech_seconds(signal[loudest:][:8000], 16000) >= LEAST_SECONDS


@real_speech
def test_another_sound_before_the_speech_changes_few_decisions(utterances):
    for signal, (name, sound) in zip(utterances, other_sounds(2.1, 16000).items(), strict=False):
        plain, found = find_speech(signal, 16000), find_speech(np.r_[sound * signal.std(), signal], 16000)
        assert not found[:200].any(), name  # a click just before a word may pass for its start
        assert np.mean(found[210:] == plain) > 0.95, name


@pytest.mark.parametrize("rate", [8000, 16000])
def test_neither_level_nor_offset_moves_the_odds(rate):
    sound = soxr.resample(speech().astype("f4"), 8000, rate)
    for changed in (sound / 1e4, sound * 1e3, sound + 5000):
        np.testing.assert_allclose(speech_odds([changed], rate), speech_odds([sound], rate), atol=0.02)


@pytest.mark.parametrize("samples", [80, 900, 1920, 2000, 9700, 13_500, 30_000])
def test_the_compiled_network_is_the_plain_one(samples):
    sound = np.r_[speech(1), np.zeros(7000), 50 * other_sounds(2)["melody"]][:samples]
    np.testing.assert_allclose(
        speech_odds([sound], 8000, speech_compiled.odds_of), speech_odds([sound], 8000), atol=1e-3
    )


def test_the_bands_are_those_of_a_plain_transform():
    sound = speech(0.3).astype("f4")
    power = np.abs(np.fft.rfft(sound[480:736] * np.hanning(257)[:-1]) / 256) ** 2
    expected = np.add.reduceat(power, speech_network.EDGES)[:-1]
    np.testing.assert_allclose(speech_network.band_energies(sound)[2], expected, rtol=1e-3)


@pytest.mark.parametrize("samples", [0, 1, 79, 80, 441, 5000])
@pytest.mark.parametrize("rate", [4000, 8000, 22050])
def test_every_whole_frame_gets_a_decision(samples, rate):
    silence = np.full(samples, 300, "i2")
    assert find_speech(silence, rate).tolist() == [False] * (samples * 100 // rate)
    assert not len(speech_samples(silence, rate))


def test_phrases_bridge_short_pauses_only():
    marks = np.zeros(100, bool)
    marks[[3, 4, 30, 57, 99]] = True
    assert phrases(marks) == [(3, 31), (57, 58), (99, 100)]


def test_finding_speech_does_not_start_numba():
    code = "import sys, svkit.frontend.speech, svkit.frontend.band; assert not {'numba', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_training_script_follows_the_gradient(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes/speech-detector")
    import train

    rng = np.random.default_rng(0)
    network = speech_network.SpeechNetwork(*(array.astype(float) for array in vars(train.first_network(rng)).values()))
    batch = rng.normal(size=(3 * 40, speech_network.INPUTS)), rng.integers(-1, 2, (3 * 40, 3)), 3
    loss, gradient = train.loss_and_gradient(network, *batch)
    for name, array in vars(network).items():
        step = rng.normal(0, 1e-8, array.shape)
        moved = speech_network.SpeechNetwork(**vars(network) | {name: array + step})
        change = train.loss_and_gradient(moved, *batch)[0].sum() - loss.sum()
        assert change == pytest.approx(np.vdot(getattr(gradient, name), step), rel=1e-3)


@pytest.mark.parametrize("settings", [{}, {"type": "plp", "rasta": True, "normalize": "none", "deltas": 3}])
def test_features_ignore_an_offset_a_tone_and_a_wait(settings):
    extract, sound = design_extractor(FeatureSettings(**settings)), speech(3)
    sound = np.r_[np.random.default_rng(0).normal(0, 20, 8000), sound]
    plain = extract([sound]).frames
    np.testing.assert_allclose(extract([sound + 1600]).frames, plain, atol=0.01)
    for before in (2000 * other_sounds(2.1)["ring"], 20 * other_sounds(21)["white"]):  # whole steps of the detector
        found = extract([np.r_[before, sound]]).frames
        assert len(found) == pytest.approx(len(plain), abs=2)
        np.testing.assert_allclose(found[-100:], plain[-100:], atol=0.1 * plain.std())


@pytest.mark.parametrize("type", ["mfcc", "plp"])
def test_digital_silence_stays_silent_beside_an_offset(type):
    extract = design_extractor(FeatureSettings(type=type, vad="energy"))
    padded = extract([np.r_[np.zeros(80_000), speech() + 1000]])
    assert len(padded.frames) == pytest.approx(len(extract([speech()]).frames), abs=4)


UPSAMPLERS = {
    "sharp": lambda x: soxr.resample(x, 8000, 16000),
    "gentle": lambda x: resample_poly(x, 2, 1),
    "linear": lambda x: np.interp(np.arange(2 * len(x)) / 2, np.arange(len(x)), x),
    "repeated": lambda x: x.repeat(2),
}


@real_speech
@pytest.mark.parametrize("method", UPSAMPLERS)
def test_telephone_speech_is_found_in_a_wider_file(utterances, method):
    for signal in utterances:
        narrow = soxr.resample(signal, 16000, 8000)
        assert is_narrow(np.rint(UPSAMPLERS[method](narrow)), 16000)
        assert not is_narrow(signal, 16000)
        assert not is_narrow(narrow, 8000)


@pytest.mark.parametrize(("source", "rate"), [(8000, 16000), (8000, 44100), (16000, 48000), (16000, 16000)])
def test_the_bandwidth_is_half_the_rate_of_the_source(source, rate):
    noise = np.rint(soxr.resample(np.random.default_rng(0).normal(0, 1000, source), source, rate))
    assert bandwidth(noise, rate) == pytest.approx(source / 2, rel=0.05)
    assert bandwidth(noise[:100], rate) == bandwidth(0 * noise, rate) == rate / 2
