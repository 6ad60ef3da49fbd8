"""One long recording is cut into pieces for the threads, which must not show in the result."""

import numpy as np
import pytest
import soundfile
import soxr

from svkit.audio import mixing, sndfile
from svkit.audio.sources import open_audio
from svkit.engine.parallel import thread_map
from svkit.extraction.front_end import design_extractor
from svkit.extraction.settings import FeatureSettings
from svkit.frontend import batch, deltas, normalise, spectrum, speech_compiled, speech_network
from svkit.frontend import speech as detection
from svkit.gmm.bank import Bank, mean_log_ratios
from svkit.gmm.model import GMM
from svkit.gmm.statistics import statistics
from tests.sounds import speech


def on_threads(work):
    (result,) = thread_map(lambda *_: work(), None, [0], 3)
    return result


@pytest.mark.parametrize("network", [speech_network.odds_of, speech_compiled.odds_of])
@pytest.mark.parametrize("rate", [8000, 11025])
def test_the_detector_has_no_seams_and_ignores_the_blocks(monkeypatch, network, rate):
    sound = speech(25)
    whole = detection.speech_odds([sound], rate, network)
    monkeypatch.setattr(detection, "PIECE", 6)
    pieces = detection.speech_odds([sound], rate, network)
    np.testing.assert_allclose(pieces, whole, atol=0.01)
    blocks = np.split(sound, [0, 5, 9 * rate, 9 * rate, 10 * rate])
    np.testing.assert_array_equal(on_threads(lambda: detection.speech_odds(blocks, rate, network)), pieces)
    assert not len(detection.find_speech_in([], rate))


@pytest.mark.parametrize("network", [speech_network.odds_of, speech_compiled.odds_of])
def test_the_detector_hears_each_recording_as_if_alone(monkeypatch, network):
    monkeypatch.setattr(detection, "PIECE", 6)
    sounds = [speech(1), np.zeros(0), speech(0.3) / 100, np.ones(50), speech(10), speech(0.7) + 500]
    together = detection.odds_of_each([[sound] for sound in sounds], 8000, network)
    for sound, odds in zip(sounds, together, strict=True):
        np.testing.assert_array_equal(odds, detection.speech_odds([sound], 8000, network))


@pytest.mark.parametrize("settings", [{}, {"type": "plp", "normalize": "heq"}, {"normalize": "warp", "vad": "none"}])
def test_features_are_those_of_the_whole(monkeypatch, settings):
    extract, signals = design_extractor(FeatureSettings(**settings)), [speech(1), np.zeros(0), speech(6) + 50]
    whole = extract(signals)
    for module in (batch, deltas, normalise, spectrum):
        monkeypatch.setattr(module, "PIECE", 70)
    pieces = on_threads(lambda: extract(signals))
    np.testing.assert_array_equal(pieces.counts, whole.counts)
    np.testing.assert_array_equal(pieces.frames, whole.frames)


def test_statistics_and_ratios_have_the_same_bits():
    rng = np.random.default_rng(0)
    gmm = GMM.fitted(np.full(8, 1 / 8), rng.normal(size=(8, 3)), np.ones((8, 3)))
    frames, offsets = rng.normal(size=(20_000, 3)).astype("f4"), np.array([0, 5, 20_000])
    bank = Bank.of(gmm, gmm.means + rng.normal(0, 0.1, (600, 8, 3)))
    for work in (lambda: statistics(gmm, frames).sums, lambda: mean_log_ratios(bank, frames, offsets, 2)):
        np.testing.assert_array_equal(on_threads(work), work())


@pytest.mark.parametrize("rates", [(16_000, 8000), (8000, 16_000), (44_100, 16_000), (8000 * 1.1, 8000)])
def test_resampling_has_no_seams_and_ignores_the_blocks(monkeypatch, rates):
    monkeypatch.setattr(mixing, "PIECE", 0.7)
    sound = np.random.default_rng(0).normal(500, 1000, 100_001).astype("f4")
    pieces = np.concatenate([*mixing.resampled(iter([sound]), *rates)])
    np.testing.assert_allclose(pieces, soxr.resample(sound, *rates), atol=0.01)
    blocks = iter(np.split(sound, [0, 5, 30_000, 30_000]))
    np.testing.assert_array_equal(on_threads(lambda: np.concatenate([*mixing.resampled(blocks, *rates)])), pieces)


def test_flac_is_decoded_in_parts(monkeypatch, tmp_path):
    soundfile.write(tmp_path / "a.flac", sound := speech(5), 8000)
    monkeypatch.setattr(sndfile, "BLOCK", 7000)
    with open_audio(str(tmp_path / "a.flac")) as file:
        blocks = on_threads(lambda: list(file.blocks(123, 39_000, slice(1))))
    np.testing.assert_array_equal(np.concatenate(blocks)[:, 0], sound[123:39_000])
