"""The stage, through the real command where the point is what a user sees."""

import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

from svkit.engine.job import Job
from svkit.extraction import frames as extraction
from svkit.extraction.embeddings import EmbeddingSettings
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.networks.fingerprint import synthetic_voice
from svkit.stages.models.extract_embeddings import run as stage
from tests.networks.tiny import cosine, reference_vector, tiny_network
from tests.sounds import speech, tone

NETWORK = tiny_network(framework="wespeaker")
VOICES = {
    f"s{index % 2}-{index}": synthetic_voice(16_000, 16_000 + 999 * index, 100 + 30 * index) for index in range(4)
}


def data_dir(folder, signals, rate=16_000):
    folder.mkdir()
    for name, signal in signals.items():
        soundfile.write(folder / f"{name}.wav", signal.astype(np.int16), rate)
    (folder / "wav.scp").write_text("".join(f"{name} {folder / name}.wav\n" for name in signals))
    (folder / "utt2spk").write_text("".join(f"{name} {name.split('-')[0]}\n" for name in signals))
    return folder


def extract(data, threads=1, content=NETWORK, **settings):
    (network := data.with_suffix(".onnx")).write_bytes(content)
    settings = EmbeddingSettings(**{"network": str(network), "vad": "none"} | settings)
    stage.execute(Job("test", threads, quiet=True), settings, {"data": data, "vectors": data.with_suffix(".h5")})
    return Vectors.open(Archive.open(data.with_suffix(".h5")))


def test_each_utterance_gets_its_reference_vector_and_its_length(tmp_path):
    data = data_dir(tmp_path / "data", VOICES | {"s2-short": np.ones(100)})
    (data / "model2utt").write_text("m s0-0 s0-2\n")
    vectors = extract(data)
    assert vectors.no_speech.tolist() == [False] * 4 + [True]
    assert vectors.model2utt.tolist() == [["m", "s0-0"], ["m", "s0-2"]]
    assert vectors.archive.origin["model"]["front-end"] == "wespeaker"
    for name, row, seconds in zip(sorted(VOICES), vectors.read(), vectors.labels.seconds, strict=False):
        assert cosine(row, reference_vector(NETWORK, VOICES[name].astype(np.int16), "wespeaker")) > 0.99999
        assert seconds == pytest.approx(len(VOICES[name]) / 16_000, abs=0.03)


def test_a_vector_does_not_depend_on_the_threads_or_the_other_utterances(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "TASK_SECONDS", 1.0)
    together = extract(data_dir(tmp_path / "all", dict(reversed(VOICES.items()))), threads=3).read()
    alone = extract(data_dir(tmp_path / "one", {"s1-1": VOICES["s1-1"]})).read()
    np.testing.assert_array_equal(together[2], alone[0])


def test_telephone_audio_is_resampled_up(tmp_path):
    signal = soxr.resample(VOICES["s0-0"], 16_000, 8000).astype(np.int16)
    content = tiny_network(framework="3d-speaker")
    (row,) = extract(data_dir(tmp_path / "data", {"s-0": signal}, 8000), content=content).read()
    assert (
        cosine(row, reference_vector(content, soxr.resample(signal.astype(float), 8000, 16_000), "3d-speaker")) > 0.999
    )


def test_waits_tones_the_level_and_an_offset_do_not_reach_the_network(tmp_path):
    voice = soxr.resample(speech(4.0).astype(float), 8000, 16_000)
    beep, wait = tone(440, 3.0, 16_000), np.zeros(80_000)
    signals = {"s-0": np.r_[wait[:8000], voice, wait[:8000]], "s-1": np.r_[beep, wait, voice, wait, beep], "s-2": beep}
    signals["s-3"] = signals["s-0"] / 8 + 4000
    content = tiny_network(framework="3d-speaker")
    vectors = extract(data_dir(tmp_path / "data", signals), content=content, vad="speech")
    plain, padded, _, quiet = vectors.read()
    assert vectors.no_speech.tolist() == [False, False, True, False]
    assert vectors.labels.seconds[1] == pytest.approx(vectors.labels.seconds[0], rel=0.05)
    assert cosine(plain, padded) > 0.99
    assert cosine(plain, quiet) > 0.9
    plain, padded, *_ = extract(tmp_path / "data", content=content).read()
    assert cosine(plain, padded) < 0.9


def test_the_output_is_redone_when_the_file_of_the_network_changes(tmp_path):
    data = data_dir(tmp_path / "data", VOICES)
    first = extract(data).archive
    written = first.path.stat().st_ino
    assert extract(data).archive.path.stat().st_ino == written
    second = extract(data, content=tiny_network(seed=1, framework="wespeaker")).archive
    assert first.origin["model"] != second.origin["model"]


def test_memory_does_not_grow_with_the_length_of_a_recording(tmp_path):
    peaks = []
    for seconds in (150, 600):
        data = data_dir(tmp_path / f"data{seconds}", {"s-0": np.tile(VOICES["s0-0"].astype(np.int16), seconds)})
        tracemalloc.start()
        assert extract(data).labels.seconds[0] == pytest.approx(seconds, rel=0.001)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_one_long_recording_has_the_same_bits_on_several_threads(tmp_path):
    voice = soxr.resample(np.concatenate([speech(5.0, seed) for seed in range(3)]), 8000, 16_000)
    signals = {"s-0": np.tile(voice, 10)}
    one, three = (extract(data_dir(tmp_path / f"on{count}", signals), count, vad="speech") for count in (1, 3))
    assert one.labels.seconds[0] == three.labels.seconds[0] > 80
    np.testing.assert_array_equal(one.read(), three.read())
