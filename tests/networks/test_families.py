"""Each family's front end against its reference, on small networks that have random weights and the real inputs."""

import os
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from onnx import TensorProto, helper, numpy_helper

from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.networks.embedder import Embedder
from svkit.networks.fingerprint import synthetic_voice
from svkit.networks.front_ends import FRONT_ENDS, Speaker3d, centred
from svkit.networks.network import Network
from svkit.networks.runtime import open_session, run
from svkit.networks.sources import KNOWN
from tests.networks.tiny import kaldi_frames, tiny_network
from tests.sounds import speech, tone
from tests.support import ROOT, svk

VOICES = [synthetic_voice(16_000, samples, pitch).round() for samples, pitch in ((16_000, 100), (23_457, 210))]
NEMO = {
    "framework": "nemo", "language": "English", "url": "", "comment": "", "sample_rate": "16000", "output_dim": "192",
    "feature_normalize_type": "per_feature", "window_size_ms": "25", "window_stride_ms": "10", "window_type": "hann",
    "feat_dim": "80",
}  # fmt: skip


def network_of(name, shape, nodes=(), takes=(), gives=(), kernel=3, stride=1, scale=1.0, **metadata):
    """A convolution along time, its mean and a layer. The `nodes` may follow `plain`, and must end in `embedding`."""
    rng, channels = np.random.default_rng(0), shape[-2] if len(shape) > 2 else 1
    constants = {
        "shape": np.array([1, channels, -1]),
        "first": rng.normal(0, scale / np.sqrt(channels * kernel), (48, channels, kernel)).astype("f4"),
        "bias": rng.normal(-0.5, 0.2, 48).astype("f4"),
        "second": rng.normal(size=(48, 192)).astype("f4"),
    }
    constants["second"] -= constants["second"].mean(axis=0)
    nodes = [
        helper.make_node("Reshape", [name, "shape"], ["x"]),
        helper.make_node("Conv", ["x", "first", "bias"], ["sums"], strides=[stride]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("ReduceMean", ["hidden"], ["mean"], axes=[2], keepdims=0),
        helper.make_node("MatMul", ["mean", "second"], ["plain" if nodes else "embedding"]),
        *nodes,
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape), *takes],
        [*gives, helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [1, 192])],
        [numpy_helper.from_array(values, key) for key, values in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    return model.SerializeToString()


def titanet():
    nodes = [
        helper.make_node("Cast", ["length"], ["frames"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["plain", "frames"], ["embedding"]),
    ]
    takes = [helper.make_tensor_value_info("length", TensorProto.INT64, ["B"])]
    gives = [helper.make_tensor_value_info("mean", TensorProto.FLOAT, ["B", 48])]
    return network_of("audio_signal", ["B", 80, "T"], nodes, takes, gives, **NEMO)


def redimnet2():
    return network_of("features", [1, 1, 72, "T"])


def on_waveform(*batch):
    return network_of("audio", [*batch, "samples"], kernel=64, stride=7, scale=20.0)


def by_sherpa(path, content, signal):
    import sherpa_onnx

    path.write_bytes(content)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(path)))
    stream = extractor.create_stream()
    stream.accept_waveform(16_000, (signal / 32768).astype("f4"))
    stream.input_finished()
    return np.array(extractor.compute(stream))


def distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_titanet_is_known_by_its_metadata_and_matches_sherpa_onnx(tmp_path):
    network = Network.of(titanet(), "titanet")
    assert (network.front_end, network.dimension) == ("nemo", 192)
    for signal in (*VOICES, VOICES[0] + 300):
        assert distance(network.embed(signal), by_sherpa(tmp_path / "a.onnx", titanet(), signal)) < 1e-3


class AsSherpaHasIt(Speaker3d):
    """sherpa-onnx centres its frames and stops at 7,600 Hz. 3D-Speaker, whose way svkit follows, does neither."""

    filterbank = replace(Speaker3d.filterbank, high_hz=7600)

    def frames(self, signal):
        return super().frames(np.pad(signal, (120, 200), "symmetric"))


def test_eres2net_differs_from_sherpa_onnx_only_in_two_known_choices(tmp_path):
    metadata = {"sample_rate": "16000", "normalize_samples": "1", "feature_normalize_type": "global-mean"}
    content = tiny_network(names=("x", "embedding"), framework="3d-speaker", output_dim="24", language="en", **metadata)
    assert type(Network.of(content, "eres2net", KNOWN["eres2net"].front_end).family) is Speaker3d
    for signal in VOICES:
        found = run(open_session(content), AsSherpaHasIt(), AsSherpaHasIt().frames(signal))
        assert distance(found, by_sherpa(tmp_path / "a.onnx", content, signal)) < 1e-3


@pytest.mark.slow
def test_redimnet2_matches_its_package(tmp_path):
    pytest.importorskip("torch", reason="the package's front end needs PyTorch, which only .ci/run installs")
    from redimnet2_onnx import ReDimNet2

    (tmp_path / "a.onnx").write_bytes(redimnet2())
    reference, network = ReDimNet2(tmp_path / "a.onnx"), Network.load(tmp_path / "a.onnx", "redimnet2")
    for signal in (*VOICES, VOICES[1] / 50 + 300, np.tile(VOICES[0], 30)):
        assert distance(network.embed(signal), reference.embed((signal / 32768).astype("f4"))[0]) < 1e-3


@pytest.mark.parametrize("seconds", [0.03, 0.5, 29.99, 30.2, 70])
def test_redimnet2_gets_only_the_lengths_that_it_takes(seconds, monkeypatch):
    network, lengths = Network.of(redimnet2(), "redimnet2", "redimnet2"), []
    inputs = FRONT_ENDS["redimnet2"].inputs
    monkeypatch.setattr(
        FRONT_ENDS["redimnet2"], "inputs", lambda *given: lengths.append(inputs(*given)[0].shape[1]) or inputs(*given)
    )
    assert network.embed(np.resize(VOICES[0], round(16_000 * seconds))).any()
    assert lengths
    assert all(96 <= length <= 2996 and length % 4 == 0 for length in lengths)


@pytest.mark.parametrize("batch", [(1,), ("B", 1)])
def test_a_network_on_the_waveform_gets_every_sample(batch):
    network, session = Network.of(on_waveform(*batch), "waveform", "waveform"), open_session(on_waveform(*batch))
    for signal in VOICES:
        (expected,) = session.run(None, {"audio": np.array(signal / 32768, "f4", ndmin=len(batch) + 1)})
        assert distance(network.embed(signal), expected[0]) < 1e-6


@pytest.mark.parametrize("family", ["nemo", "redimnet2", "waveform"])
def test_every_family_hears_only_the_speech_at_one_level(family):
    content = {"nemo": titanet(), "redimnet2": redimnet2(), "waveform": on_waveform(1)}[family]
    embedder, voice = Embedder(Network.of(content, "small", family)), soxr.resample(speech(4.0) / 1.0, 8000, 16_000)
    beep, wait = tone(440, 3.0, 16_000), np.zeros(48_000)
    (plain, seconds), (padded, _) = embedder(np.r_[wait, voice, wait]), embedder(np.r_[beep, wait, voice, wait] / 4)
    assert 2 < seconds < 4.5
    assert distance(padded, plain) < 0.1
    for silent in (wait, wait[:0], wait[:1]):
        assert (embedder(silent)[0].any(), embedder(silent)[1]) == (False, 0)


@pytest.mark.slow
def test_the_manuals_plugin_adds_a_front_end_and_an_edit_to_it_takes_effect(tmp_path):
    (data := tmp_path / "data").mkdir()
    soundfile.write(data / "a.wav", VOICES[0].astype(np.int16), 16_000)
    (data / "wav.scp").write_text(f"a {data / 'a.wav'}\n")
    (data / "utt2spk").write_text("a s\n")
    (network := tmp_path / "my.onnx").write_bytes(tiny_network(bands=64))
    flags = "--network", network, "--front-end", "fbank64", "--vad", "none"
    assert "--plugin" in svk("extract-embeddings", data, tmp_path / "out.h5", *flags, status=2).stderr
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/networks.md").read_text(encoding="utf-8"), re.DOTALL)[0]
    for window in ("hamming", "povey"):
        (plugin := tmp_path / "mine.py").write_text(example.replace("hamming", window))
        svk("extract-embeddings", data, tmp_path / "out.h5", *flags, env=os.environ | {"SVK_PLUGINS": str(plugin)})
        frames = centred(kaldi_frames(VOICES[0], window, bands=64).astype("f4"))[None]
        (expected,) = open_session(network.read_bytes()).run(None, {"feats": frames})
        assert distance(Vectors.open(Archive.open(tmp_path / "out.h5")).read(), expected) < 1e-4
