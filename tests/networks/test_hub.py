"""Downloads, and `svk same` as a new user runs it, against a stand-in for the hub on loopback."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest
import soundfile
import soxr

from svkit.networks import sources
from svkit.networks.embedder import Embedder
from svkit.networks.network import Network
from svkit.networks.sources import KNOWN
from tests.networks.small_campplus import small_campplus
from tests.networks.tiny import cosine, tiny_network
from tests.sounds import speech
from tests.support import SHARED, needs_shared, svk

DEFAULT = KNOWN["campplus"]
LATER = "b" * 40


class Hub(BaseHTTPRequestHandler):
    """The server's `commits` hold files by repository and name. The last commit is `main`."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        repository, _, rest = self.path[1:].partition("/resolve/")
        commit, _, file = rest.partition("/")
        commit = list(self.server.commits)[-1] if commit == "main" else commit
        content = self.server.commits.get(commit, {}).get((repository, file), b"")
        headers = {"Content-Length": len(content)}
        if content:
            status = 200
            headers |= {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        elif "refuses" in repository:
            status = 403
        else:
            status = 404
            headers["X-Error-Code"] = "EntryNotFound" if commit in self.server.commits else "RevisionNotFound"
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """Its `env` is that of a new user, for whom nothing has switched telemetry off."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.commits, server.home = [], {DEFAULT.revision: {}}, tmp_path / "home"
        server.home.mkdir()
        server.env = {
            name: os.environ[name] for name in ("PATH", "PYTHONPATH", "NUMBA_CACHE_DIR") if name in os.environ
        }
        server.env |= {"HOME": str(server.home), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetch(hub, *names):
    """For each name, the SHA-256 of what a new process reads, or its error."""
    code = """if True:
        import hashlib, json, sys
        from svkit.errors import UserError
        from svkit.networks.sources import read_network
        for name in sys.argv[1:]:
            try:
                print(json.dumps(hashlib.sha256(read_network(name)).hexdigest()))
            except UserError as error:
                print(json.dumps(str(error)))
    """
    done = subprocess.run([sys.executable, "-c", code, *names], env=hub.env, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    assert "Retrying" not in done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


def digests(*contents):
    return [hashlib.sha256(content).hexdigest() for content in contents]


def save_m4a(path, samples, rate):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.slow
def test_same_downloads_the_default_network_once_and_reports_nothing(tmp_path, hub):
    hub.commits[DEFAULT.revision][DEFAULT[:2]] = small_campplus()
    signals = [soxr.resample(speech(4.0, seed), 8000, 16_000) for seed in (0, 1)]
    soundfile.write(tmp_path / "first.wav", signals[0], 16_000)
    command = "same", tmp_path / "first.wav", save_m4a(tmp_path / "second.m4a", signals[1], 16_000), "--json"
    (answer,) = json.loads(svk(*command, "--threshold=-1000", env=hub.env).stdout)
    embedder = Embedder(Network.of(small_campplus(), "small"))
    assert embedder.network.quantised
    assert answer["scores"]["cosine"] == pytest.approx(cosine(*(embedder(own)[0] for own in signals)), abs=0.02)
    assert all(f"{DEFAULT.revision}/{DEFAULT.file}" in path and "agent/" not in agent for path, agent in hub.requests)
    assert {path.name for path in hub.home.glob("*/*")} == {"huggingface", "svkit"}  # no device id in .cache/Microsoft
    hub.requests.clear()
    assert json.loads(svk(*command, "--threshold=1000", env=hub.env, status=1).stdout)[0]["llr"] == answer["llr"]
    assert not hub.requests


@pytest.mark.slow
@needs_shared("models/campplus.onnx")
@needs_shared("corpora/sessions")
def test_same_tells_real_voices_apart_in_m4a(tmp_path, hub):
    hub.commits[DEFAULT.revision][DEFAULT[:2]] = (SHARED / "models/campplus.onnx").read_bytes()
    (own, *_, again), (other, *_) = (
        sorted((SHARED / "corpora/sessions/audio" / name).iterdir()) for name in ("ls1255", "ls1630")
    )
    for path, status, word in ((again, 0, "same"), (other, 1, "different")):
        m4a = save_m4a(tmp_path / f"{word}.m4a", *soundfile.read(path, dtype="int16"))
        assert svk("same", own, m4a, env=hub.env, status=status).stdout.split()[1] == word


def test_a_new_upload_changes_no_network_that_is_pinned_or_was_downloaded(hub):
    old, new, other = tiny_network(0), tiny_network(1), tiny_network(2)
    hub.commits[DEFAULT.revision] = {KNOWN["eres2net"][:2]: old, ("me/mine", "a.onnx"): old}
    assert fetch(hub, "me/mine:a.onnx") == digests(old)
    hub.commits[LATER] = dict.fromkeys(hub.commits[DEFAULT.revision], new) | {("me/mine", "b.onnx"): other}
    assert fetch(hub, "me/mine:b.onnx", "me/mine:a.onnx", "eres2net") == digests(other, old, old)


@pytest.mark.slow
def test_a_mirror_without_the_pinned_revision_will_do_and_a_damaged_copy_is_fetched_again(hub):
    hub.commits = {LATER: {DEFAULT[:2]: small_campplus(), KNOWN["resnet34"][:2]: tiny_network()}}
    assert fetch(hub, "campplus", "resnet34") == digests(small_campplus(), tiny_network())
    for copy in hub.home.rglob("*.onnx"):
        copy.write_bytes(copy.read_bytes()[:-1000])
    assert fetch(hub, "campplus", "resnet34") == digests(small_campplus(), tiny_network())


@pytest.mark.slow
def test_a_download_that_fails_says_what_to_do(hub):
    hub.commits[DEFAULT.revision][DEFAULT[:2]] = tiny_network()
    wrong, absent, refused = fetch(hub, "campplus", "someone/models:absent.onnx", "someone/refuses:a.onnx")
    assert "is not the network that svkit expects" in wrong
    assert "no file 'absent.onnx' in 'someone/models'" in absent
    assert "/someone/refuses/resolve/main/a.onnx\nin another way, and give `--network a.onnx`" in refused


def test_without_a_connection_it_says_which_file_to_fetch_and_how_to_give_it(tmp_path, hub):
    hub.shutdown()
    hub.server_close()
    soundfile.write(path := tmp_path / "a.wav", speech(), 8000)
    message = svk("same", path, path, status=2, env=hub.env).stderr
    assert f"give `--network {DEFAULT.file} --front-end 3d-speaker`" in message
    assert "Retrying" not in message


def test_the_pinned_digest_is_enough_without_the_fingerprint(tmp_path, monkeypatch):
    copy = tmp_path / "models--me--mine/snapshots" / LATER / "a.onnx"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(tiny_network())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(sources, "_downloaded", lambda *_, **__: pytest.fail("the copy was not accepted"))
    pinned = DEFAULT._replace(repository="me/mine", file="a.onnx", sha256=digests(tiny_network())[0])
    monkeypatch.setitem(KNOWN, "campplus", pinned)
    assert sources.read_network("campplus") == tiny_network()


def test_a_worker_writes_no_device_id_either(hub):
    """A worker first meets a network when it unpickles one."""
    sent = pickle.dumps(Embedder(Network.of(tiny_network(), "tiny", "wespeaker"), "none"))
    code = "import pickle, sys, numpy; assert pickle.load(sys.stdin.buffer)(numpy.arange(9000) ** 2 % 99)[0].any()"
    subprocess.run([sys.executable, "-c", code], input=sent, env=hub.env, check=True)
    assert not list(hub.home.iterdir())
