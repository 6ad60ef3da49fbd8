"""A speaker network small enough to make in a test, and a plain reference for any network."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from svkit.networks.runtime import open_session

DIMENSION = 24


def tiny_network(seed=0, bands=80, frames="T", pooled=True, names=("feats", "embs"), **metadata):
    """The bytes of an ONNX file: a random layer on each frame, the mean over time, and another layer."""
    rng = np.random.default_rng(seed)
    weights = {"first": rng.normal(0, 0.1, (bands, 48)), "second": rng.normal(size=(48, DIMENSION))}
    weights["second"] -= weights["second"].mean(axis=0)
    nodes = [
        helper.make_node("MatMul", [names[0], "first"], ["sums"]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("ReduceMean", ["hidden"], ["mean"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["mean" if pooled else "hidden", "second"], [names[1]]),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(names[0], TensorProto.FLOAT, ["B", frames, bands])],
        [helper.make_tensor_value_info(names[1], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    return model.SerializeToString()


def kaldi_frames(signal, window="povey", rate=16_000, bands=80, **mel_options):
    import kaldi_native_fbank as kaldi

    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.frame_opts.samp_freq = 0, window, rate
    options.mel_opts.num_bins = bands
    for name, value in mel_options.items():
        setattr(options.mel_opts, name, value)
    computer = kaldi.OnlineFbank(options)
    computer.accept_waveform(rate, np.asarray(signal, float).tolist())
    computer.input_finished()
    return np.array([computer.get_frame(index) for index in range(computer.num_frames_ready)]).reshape(-1, bands)


def reference_vector(content, signal, family):
    """As the makers' own scripts compute it."""
    frames = kaldi_frames(signal, "hamming") if family == "wespeaker" else kaldi_frames(signal / 32768, "povey")
    session = open_session(content)
    return session.run(None, {session.get_inputs()[0].name: (frames - frames.mean(axis=0))[None].astype("f4")})[0][0]


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)
