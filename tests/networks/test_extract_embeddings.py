"""The stage, through the real command where the point is what a user sees."""

import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile
import soxr

from svkit.engine.job import Job
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.networks.fingerprint import synthetic_voice
from svkit.networks.sources import KNOWN
from svkit.passes import extraction
from svkit.passes.embedding import EmbeddingSettings
from svkit.stages.models.extract_embeddings import run as stage
from tests.networks.tiny import cosine, reference_vector, tiny_network
from tests.sounds import speech, tone
from tests.support import svk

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


class Hub(BaseHTTPRequestHandler):
    """Serves resnet34's name, and a repository that refuses."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        found = self.path == "/{}/resolve/main/{}".format(*KNOWN["resnet34"])
        self.send_response(200 if found else 403 if "refuses" in self.path else 404)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": '"etag"', "Content-Length": len(tiny_network()) * found}
        for name, value in (headers if found or "refuses" in self.path else {"X-Error-Code": "EntryNotFound"}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(tiny_network())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def new_user(home, hub):
    """An environment in which nothing has switched telemetry off."""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return kept | {"HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}


def test_a_known_name_is_downloaded_once_and_nothing_is_reported(tmp_path, hub):
    data, home = data_dir(tmp_path / "data", VOICES), tmp_path / "home"
    home.mkdir()
    command = "extract-embeddings", data, tmp_path / "out.h5", "--network", "resnet34", "--vad", "none", "--force"
    svk(*command, env=new_user(home, hub))
    assert Archive.open(tmp_path / "out.h5").origin["model"]["front-end"] == "wespeaker"
    assert all("voxceleb_resnet34" in path and "agent/" not in agent for path, agent in hub.requests)
    assert {path.name for path in home.glob("*/*")} == {"huggingface", "svkit"}  # no device id in .cache/Microsoft
    hub.requests.clear()
    svk(*command, env=new_user(home, hub))
    assert not hub.requests


def test_a_worker_writes_no_device_id_either(tmp_path, hub):
    """A worker first meets a network when it unpickles one."""
    embedder = EmbeddingSettings(network=str(tmp_path / "tiny.onnx"), vad="none")
    (tmp_path / "tiny.onnx").write_bytes(NETWORK)
    (home := tmp_path / "home").mkdir()
    code = "import pickle, sys, numpy; assert pickle.load(sys.stdin.buffer)(numpy.arange(9000) ** 2 % 99)[0].any()"
    sent = pickle.dumps(embedder.embedder())
    subprocess.run([sys.executable, "-c", code], input=sent, env=new_user(home, hub), check=True)
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("someone/models:absent.onnx", "no file 'absent.onnx' in 'someone/models'"),
        ("someone/refuses:a.onnx", "/someone/refuses/resolve/main/a.onnx\nin another way, and give `--network a.onnx`"),
    ],
)
def test_a_download_that_fails_says_what_to_do(tmp_path, hub, name, message):
    data = data_dir(tmp_path / "data", VOICES)
    done = svk("extract-embeddings", data, tmp_path / "o.h5", "--network", name, status=2, env=new_user(tmp_path, hub))
    assert message in done.stderr
    assert not (tmp_path / "o.h5").exists()


def test_without_a_connection_it_says_which_file_to_fetch_and_how_to_give_it(tmp_path, hub):
    hub.shutdown()
    hub.server_close()
    data = data_dir(tmp_path / "data", VOICES)
    message = svk("extract-embeddings", data, tmp_path / "o.h5", status=2, env=new_user(tmp_path, hub)).stderr
    assert f"give `--network {KNOWN['campplus'].file} --front-end 3d-speaker`" in message
    assert "Retrying" not in message
