"""ONNX Runtime, set up so that a vector depends on nothing but its frames."""

from typing import Any

import numpy as np


def open_session(graph: bytes) -> Any:
    """A session that computes on the thread that calls it. Many threads may call it at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of utterance
    options.log_severity_level = 4  # errors come as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def outputs(session: Any, frames: np.ndarray) -> list[np.ndarray]:
    """What the graph gives for frames × bands, from which each band's mean is first subtracted."""
    centred = frames - frames.mean(axis=0, dtype=np.float64).astype(np.float32)
    return session.run(None, {session.get_inputs()[0].name: centred[None]})


def run(session: Any, frames: np.ndarray) -> np.ndarray:
    """The vector of a speaker network."""
    return outputs(session, frames)[0][0]
