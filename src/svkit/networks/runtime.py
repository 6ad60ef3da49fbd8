"""ONNX Runtime, set up so that a vector depends on nothing but its frames."""

from typing import Any

import numpy as np

from svkit.networks.front_ends import NetworkFrontEnd

SPANS = "spans"  # the optional input of the 8-bit graph


def open_session(graph: bytes) -> Any:
    """A session that computes on the thread that calls it. Many threads may call it at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of utterance
    options.log_severity_level = 4  # errors come as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def runtime_version() -> tuple[int, ...]:
    """The first two numbers of ONNX Runtime's version."""
    import onnxruntime

    return tuple(map(int, onnxruntime.__version__.split(".")[:2]))


def outputs(session: Any, front_end: NetworkFrontEnd, frames: np.ndarray, **optional: np.ndarray) -> list[np.ndarray]:
    """All that the graph of a `session` gives for some `frames` of its `front_end`, as a batch of one."""
    repeated = np.tile(frames, (-(-front_end.least_frames // len(frames)), 1))
    inputs = {
        declared.name: np.array(values, order="C", copy=None, ndmin=len(declared.shape) or np.ndim(values) + 1)
        for declared, values in zip(session.get_inputs(), front_end.inputs(repeated), strict=True)
    }
    return session.run(None, inputs | optional)


def run(session: Any, front_end: NetworkFrontEnd, frames: np.ndarray) -> np.ndarray:
    """The vector among the `outputs`."""
    return outputs(session, front_end, frames)[front_end.output or 0].squeeze()
