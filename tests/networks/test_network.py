import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svkit.errors import UserError
from svkit.networks import preparation
from svkit.networks.fingerprint import synthetic_voice
from svkit.networks.network import Network
from svkit.networks.pieces import pieces
from tests.networks.tiny import DIMENSION, cosine, reference_vector, tiny_network

VOICE = synthetic_voice(16_000, 20_000, pitch=170)


@pytest.mark.parametrize(("family", "other"), [("wespeaker", "3d-speaker"), ("3d-speaker", "wespeaker")])
def test_each_family_gets_its_makers_front_end(family, other):
    content = tiny_network(names=("x", "embedding"), framework=family, sample_rate="16000")
    network = Network.of(content, "tiny")
    assert (network.front_end, network.dimension, network.quantised) == (family, DIMENSION, False)
    np.testing.assert_allclose(network.embed(VOICE), reference_vector(content, VOICE, family), atol=1e-3)
    assert cosine(network.embed(VOICE), reference_vector(content, VOICE, other)) < 0.9999


def test_the_fingerprint_follows_the_weights_and_the_front_end_but_not_the_export():
    fingerprint = Network.of(tiny_network(), "tiny", "wespeaker").fingerprint
    assert Network.of(tiny_network(names=("x", "y"), framework="wespeaker"), "other").matches(fingerprint)
    assert not Network.of(tiny_network(), "tiny", "3d-speaker").matches(fingerprint)
    assert not Network.of(tiny_network(seed=1), "tiny", "wespeaker").matches(fingerprint)


@pytest.mark.parametrize(
    ("content", "front_end", "message"),
    [
        (tiny_network(), "auto", "does not say which front end.*--front-end wespeaker"),
        (tiny_network(framework="other"), "auto", "does not say which front end"),
        (tiny_network(), "waveform", "does not fit the front end waveform, but fits --front-end 3d-speaker"),
        (tiny_network(framework="wespeaker"), "3d-speaker", "names the front end wespeaker"),
        (tiny_network(framework="wespeaker", sample_rate="8000"), "auto", "sample_rate = 8000"),
        (tiny_network(framework="3d-speaker", normalize_samples="0"), "auto", "normalize_samples = 0"),
        (tiny_network(bands=40), "wespeaker", r"not a speaker network.*feats \['B', 'T', 40\]"),
        (tiny_network(frames=50), "wespeaker", "not a speaker network"),
        (tiny_network(pooled=False), "auto", "not a speaker network"),
        (tiny_network()[:-2000], "wespeaker", "damaged"),
        (tiny_network().replace(b"Relu", b"Rulu"), "wespeaker", "cannot load it"),
        (b"", "wespeaker", "damaged"),
        (b"<!doctype html><title>Not found</title>", "auto", "not an ONNX file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "auto", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_will_not_do_is_refused_with_the_reason(content, front_end, message):
    with pytest.raises(UserError, match=f"(?s)^Network my.onnx: .*{message}"):
        Network.of(content, "my.onnx", front_end)


def test_a_wrong_name_or_path_is_explained(tmp_path):
    with pytest.raises(UserError, match="Did you mean 'wespeaker'"):
        Network.of(tiny_network(), "tiny", "wespeeker")
    with pytest.raises(UserError, match="Did you mean 'resnet34'"):
        Network.load("resnet-34")
    with pytest.raises(UserError, match=r"lost\.onnx: No such file.*hub\.$"):
        Network.load(tmp_path / "lost.onnx")


def test_a_network_is_prepared_once_unless_its_cached_copy_is_damaged(cache, monkeypatch):
    calls, prepare = [], preparation.prepare
    monkeypatch.setattr(preparation, "prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    first, second = (Network.of(tiny_network(), "tiny", "wespeaker") for _ in range(2))
    assert (second, len(calls)) == (first, 1)
    (path,) = cache.iterdir()
    path.write_bytes(path.read_bytes()[:-1000] + bytes(1000))
    assert (Network.of(tiny_network(), "tiny", "wespeaker"), len(calls)) == (first, 2)


def test_a_prepared_graph_does_not_outlive_its_runtime(cache, monkeypatch):
    Network.of(tiny_network(), "tiny", "wespeaker")
    monkeypatch.setattr("onnxruntime.__version__", "1.999.0")
    Network.of(tiny_network(), "tiny", "wespeaker")
    assert len(list(cache.iterdir())) == 2


def test_it_works_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder would be")
    assert Network.of(tiny_network(), "tiny", "wespeaker").embed(VOICE).any()


def test_a_network_that_has_run_can_be_sent_to_a_worker():
    network = Network.of(tiny_network(), "tiny", "wespeaker")
    vector = network.embed(VOICE)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(network)).embed(VOICE), vector)


def test_a_long_utterance_gives_the_weighted_mean_of_its_pieces():
    network = Network.of(tiny_network(), "tiny", "wespeaker")
    frames = np.random.default_rng(0).normal(size=(10_500, 80)).cumsum(axis=0).astype(np.float32)
    parts = np.split(frames, [4000, 8000])
    expected = np.average([network.embed_frames([part])[0] for part in parts], axis=0, weights=[4000, 4000, 2500])
    vector, count = network.embed_frames(np.array_split(frames, 7))
    np.testing.assert_allclose(vector, expected, atol=1e-4)
    assert count == 10_500
    assert not network.embed(VOICE[:399]).any()


@given(st.lists(st.integers(0, 40), max_size=8), st.integers(2, 20))
def test_pieces_keep_every_row_and_do_not_depend_on_the_blocks(sizes, size):
    rows = np.arange(sum(sizes))
    cut = [piece.tolist() for piece in pieces(np.split(rows, np.cumsum(sizes, dtype=int)), size)]
    assert cut == [piece.tolist() for piece in pieces([rows], size)]
    assert [row for piece in cut for row in piece] == rows.tolist()
    assert all(min(size / 2, len(rows)) <= len(piece) <= 1.5 * size for piece in cut)
