"""The 8-bit operations against plain floating point, and the whole graph against a small CAM++ and the real one."""

import numpy as np
import onnx
import pytest
import soundfile

from svkit.networks.fast import graph as graph_module
from svkit.networks.fast.graph import ONE, ZERO, Bytes, GraphBuilder, Levels, rounded, weight_step
from svkit.networks.fast.layers import BatchNorm, Convolution
from svkit.networks.fingerprint import CAMPPLUS as FINGERPRINT
from svkit.networks.fingerprint import synthetic_voice
from svkit.networks.network import Network
from svkit.networks.runtime import open_session
from tests.networks.small_campplus import small_campplus
from tests.networks.tiny import cosine, reference_vector
from tests.support import SHARED, needs_shared

CAMPPLUS = SHARED / "models/campplus.onnx"


def through(operation, levels, values):
    """The real numbers that an `operation` on bytes gives for steps × channels of bytes."""
    graph = GraphBuilder()
    result = operation(graph, Bytes(graph.add("QuantizeLinear", "frames", ONE, ZERO), levels))
    content = graph.finish("frames", values.shape[1], graph.add("DequantizeLinear", result.name, ONE, ZERO))
    (output,) = open_session(content).run(None, {"frames": values[None].astype(np.float32)})
    return (output[0] - result.levels.zero) * result.levels.step


def convolution(weights, bias, mean, dilation=1):
    pad = dilation * (weights.shape[2] // 2)
    return Convolution(weights, bias, {"strides": [1], "dilations": [dilation], "pads": [pad, pad]}, mean, *[None] * 3)


def test_a_padded_convolution_matches_a_plain_loop():
    rng = np.random.default_rng(0)
    values, levels = rng.integers(256, size=(30, 8)), Levels.between(-1.0, 3.0)
    weights, bias = rng.normal(size=(16, 8, 3)), rng.normal(size=16)
    x = np.pad((values - levels.zero) * levels.step, ((2, 2), (0, 0)))
    expected = np.array([bias + sum(weights[..., tap] @ x[step + 2 * tap] for tap in range(3)) for step in range(30)])
    out = Levels.between(expected.min(axis=0) - 1, expected.max(axis=0) + 1)
    found = through(lambda graph, x: graph.convolve(x, convolution(weights, bias, np.ones(8), 2), out), levels, values)
    np.testing.assert_allclose(found, expected, atol=0.2)


@pytest.mark.parametrize("old_runtime", [False, True])
def test_a_normalisation_folded_into_the_next_convolution_matches_the_formula(old_runtime, monkeypatch):
    if old_runtime:
        monkeypatch.setattr(graph_module, "runtime_version", lambda: (1, 20))
    rng = np.random.default_rng(1)
    values, levels = rng.integers(256, size=(50, 12)), Levels.between(-rng.uniform(1, 2, 12), rng.uniform(1, 2, 12))
    # Some channels never pass, and some always do.
    norm = BatchNorm(rng.uniform(0.5, 2, 12), np.linspace(-5, 5, 12), np.zeros(12), np.ones(12))
    rectified = np.maximum(0, norm.gain * (values - levels.zero) * levels.step + norm.bias)
    layer = convolution(rng.normal(size=(16, 12, 1)), rng.normal(size=16), rectified.mean(axis=0))
    expected = rectified @ layer.weights[..., 0].T + layer.bias
    out = Levels.between(expected.min(axis=0) - 1, expected.max(axis=0) + 1)
    found = through(lambda graph, x: graph.convolve(graph.rectify(x, norm), layer, out), levels, values)
    np.testing.assert_allclose(found, expected, atol=0.2)


@pytest.mark.parametrize("taps", [1, 3])
def test_the_largest_inputs_do_not_saturate(taps):
    rng = np.random.default_rng(2)
    weights = rng.uniform(0.5, 1, (16, 32, taps)) * rng.choice([-1, 1], (16, 32, 1))
    whole = rounded(weights / weight_step(weights)[:, None, None])
    assert max(np.abs(whole[:, 0::2] + whole[:, 1::2]).max() - 1, np.abs(whole).max()) <= 127
    layer, expected = convolution(weights, np.zeros(16), np.ones(32)), weights.sum(axis=(1, 2))
    out = Levels.between(expected - 1, expected + 1)
    found = through(lambda graph, x: graph.convolve(x, layer, out), Levels.between(0, 1), np.full((9, 32), 255))
    np.testing.assert_allclose(found[4], expected, atol=0.02)


def plainly(content, signal):
    """The vector of CAM++, with its segments' means written so that no version of ONNX Runtime can mistake them."""
    model = onnx.load_from_string(content)
    for item in (item for node in model.graph.node for item in node.attribute if item.name == "count_include_pad"):
        item.i = 0
    return reference_vector(model.SerializeToString(), signal, "3d-speaker")


def test_both_precisions_follow_a_small_campplus_with_whole_and_partial_segments():
    exact, fast = (Network.of(small_campplus(), "small", precision=precision) for precision in ("exact", "fast"))
    assert (exact.quantised, fast.quantised, fast.front_end) == (False, True, "3d-speaker")
    voices = [synthetic_voice(16_000, *voice) for voice in ((24_000, 100, 0.95), (41_000, 190, 1.2), (64_240, 250))]
    expected = np.array([plainly(small_campplus(), voice) for voice in voices])
    np.testing.assert_allclose(list(map(exact.embed, voices)), expected, atol=2e-3)
    found = np.array(list(map(fast.embed, voices)))
    assert min(map(cosine, found, expected)) > 0.99
    assert cosine(np.diff(found, axis=0).ravel(), np.diff(expected, axis=0).ravel()) > 0.9  # not just the shared bias


def test_a_stored_copy_that_ends_in_a_relu_gives_the_vectors_that_it_was_calibrated_on():
    model = onnx.load_from_string(small_campplus())
    model.graph.node.append(onnx.helper.make_node("Relu", [model.graph.output[0].name], ["rectified"]))
    model.graph.output[0].name = "rectified"
    stored, voice = Network.of(model.SerializeToString(), "stored", "3d-speaker"), synthetic_voice(16_000, 30_000)
    assert stored.quantised
    assert stored.matches(FINGERPRINT)
    assert cosine(stored.embed(voice), plainly(small_campplus(), voice)) > 0.99


@pytest.mark.slow
@needs_shared("models/campplus.onnx")
@needs_shared("corpora/sessions")
def test_campplus_is_recognised_and_both_precisions_match_the_reference():
    paths = sorted((SHARED / "corpora/sessions/audio").glob("*/*.ogg"))
    first, second = (soundfile.read(path, frames=51_000)[0] * 32768 for path in (paths[0], paths[-1]))
    exact, fast = (Network.load(CAMPPLUS, precision=precision) for precision in ("exact", "fast"))
    assert cosine(exact.embed(first), plainly(CAMPPLUS.read_bytes(), first)) > 0.9999

    signal = np.concatenate([np.zeros(8000), second * 3])
    assert cosine(fast.embed(signal), plainly(CAMPPLUS.read_bytes(), signal)) > 0.99
    assert fast.quantised
    assert fast.matches(FINGERPRINT)
    assert np.isfinite(fast.embed(first[8000:8400])).all()
