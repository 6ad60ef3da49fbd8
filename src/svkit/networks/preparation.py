"""From a file's bytes to a graph that is ready to run: check it, find its front end, and make it fast."""

from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from svkit.errors import UserError
from svkit.networks.fast.campplus import build
from svkit.networks.fast.layers import read_layers
from svkit.networks.fingerprint import fingerprint, same_fingerprint, synthetic_voice
from svkit.networks.front_ends import BANDS, FRONT_ENDS, RATE, declared_front_end
from svkit.networks.runtime import open_session, run

# 3D-Speaker's CAM++, for files of it that have no metadata.
CAMPPLUS = (
    -0.859, -0.53, 1.272, -0.441, 0.438, -0.261, 0.801, 0.155,
    0.906, -0.165, -0.279, 1.808, -0.003, -0.868, 0.888, -0.034,
)  # fmt: skip
VOICES = ((160, 1.05), (90, 0.9), (130, 1.0), (210, 1.15), (280, 1.25))  # pitch and tract; the first is held out
LEAST_COSINE = 0.99


def prepare(content: bytes, name: str, front_end: str, precision: str) -> tuple[bytes, dict[str, Any]]:
    """The graph to run, and the fields of `Network` that follow from it. The arguments are those of `Network.of`."""
    model = _parse(content, name)
    declared = declared_front_end({entry.key: entry.value for entry in model.metadata_props}, name)
    if declared and front_end not in ("auto", declared):
        raise UserError(f"Network {name}: its metadata names the front end {declared}. Leave out --front-end.")
    session, dimension = _open(content, name)
    campplus = _as_campplus(model, session)
    if front_end == "auto":
        front_end = declared or ("3d-speaker" if campplus else "")
    if not front_end:
        raise UserError(
            f"Network {name}: the file does not say which front end it was trained on, and a wrong one would only "
            f"give worse vectors. Say who made it: {' or '.join(f'--front-end {key}' for key in FRONT_ENDS)}."
        )
    quantised = None
    if campplus and precision == "fast":
        content = campplus.SerializeToString()
        session = open_session(content)
        quantised = _quantised(campplus, session)
    facts = {
        "front_end": front_end,
        "quantised": quantised is not None,
        "dimension": dimension,
        "fingerprint": fingerprint(session, FRONT_ENDS[front_end]),
    }
    return quantised or content, facts


def _parse(content: bytes, name: str) -> onnx.ModelProto:
    if content.startswith(b"version https://git-lfs"):
        raise UserError(f"Network {name}: it is a Git LFS pointer to the file. Run `git lfs pull`, or download it.")
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise UserError(
            f"Network {name}: it is damaged, or is not an ONNX file. Download it again. "
            "A PyTorch checkpoint must first be exported to ONNX."
        )
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in model.graph.initializer):
        raise UserError(f"Network {name}: its weights are in another file. Export it as one file.")
    return model


def _open(content: bytes, name: str) -> tuple[Any, int]:
    """A session and the size of its vectors, if it turns any number of frames into one vector."""
    try:
        session = open_session(content)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise UserError(f"Network {name}: ONNX Runtime cannot load it: {error} Download it again.") from None
    inputs, outputs = session.get_inputs(), session.get_outputs()
    try:
        frames = np.random.default_rng(0).normal(size=(80, BANDS)).astype(np.float32)
        short, long = run(session, frames[:50]), run(session, frames)
        fits = len(outputs) == short.ndim == 1 and short.shape == long.shape and np.isfinite(long).all()
    except Exception:
        fits = False
    if not fits:
        takes, gives = (" and ".join(f"{item.name} {item.shape}" for item in items) for items in (inputs, outputs))
        raise UserError(
            f"Network {name}: it is not a speaker network that svkit can run. It takes {takes}, and gives {gives}. "
            f"Use one that takes [batch, any number of frames, {BANDS}] and gives one vector of finite numbers."
        )
    return session, len(long)


def _as_campplus(model: onnx.ModelProto, session: Any) -> onnx.ModelProto | None:
    """The model as the makers of CAM++ define it, if it has their weights.

    Some copies end in a ReLU that the network was not trained with. It sets half of each vector to zero.
    """
    output = model.graph.output[0].name
    last = next(index for index, node in enumerate(model.graph.node) if output in node.output)
    if model.graph.node[last].op_type == "Relu":
        model = onnx.load_model_from_string(model.SerializeToString())
        model.graph.node[last].op_type = "Identity"
        session = open_session(model.SerializeToString())
    return model if same_fingerprint(fingerprint(session, FRONT_ENDS["3d-speaker"]), CAMPPLUS) else None


def _quantised(model: onnx.ModelProto, session: Any) -> bytes | None:
    """The 8-bit graph of CAM++, if this export can be read and this processor gets its vectors right."""
    filterbank = FRONT_ENDS["3d-speaker"]
    trial, *sounds = (filterbank(synthetic_voice(RATE, 3 * RATE // 2, *voice)) for voice in VOICES)
    try:
        graph = build(read_layers(model, sounds))
        fast = run(open_session(graph), trial)
    except Exception:  # an export laid out in another way, or a runtime without these operators
        return None
    exact = run(session, trial)
    return graph if fast @ exact > LEAST_COSINE * np.linalg.norm(fast) * np.linalg.norm(exact) else None
