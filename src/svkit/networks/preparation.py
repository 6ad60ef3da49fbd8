"""From a file's bytes to a graph that is ready to run: check it, find its front end, and make it fast."""

from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from svkit.errors import UserError
from svkit.networks.fast.campplus import build
from svkit.networks.fast.layers import read_layers
from svkit.networks.fingerprint import CAMPPLUS, fingerprint, fixed_voice, same_fingerprint, synthetic_voice
from svkit.networks.front_ends import (
    FRONT_ENDS,
    RATE,
    NetworkFrontEnd,
    Speaker3d,
    declared_front_end,
    front_end_of,
    is_shipped,
)
from svkit.networks.runtime import open_session, run

VOICES = ((160, 1.05), (90, 0.9), (130, 1.0), (210, 1.15), (280, 1.25))  # pitch and tract; the first is held out
LEAST_COSINE = 0.99


def prepare(content: bytes, name: str, front_end: str, precision: str) -> tuple[bytes, dict[str, Any]]:
    """The graph to run, and the fields of `Network` that follow from it. The arguments are those of `Network.of`."""
    model = _parse(content, name)
    if _mend_pooling(model):
        content = model.SerializeToString()
    try:
        session = open_session(content)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        remedy = "Download it again, or upgrade onnxruntime if the file is newer."
        raise UserError(f"Network {name}: ONNX Runtime cannot load it: {error} {remedy}") from None
    campplus = _as_campplus(model, session)
    front_end = _choose_front_end(model, name, front_end) or ("3d-speaker" if campplus else "")
    if not front_end or not (dimension := _dimension(session, front_end_of(front_end))):
        raise UserError(f"Network {name}: {_misfit(session, front_end)}")
    quantised = None
    if campplus and precision == "fast":
        if campplus is not model:
            session = open_session(content := campplus.SerializeToString())
        quantised = _quantised(campplus, session)
    facts = {
        "front_end": front_end,
        "quantised": quantised is not None,
        "dimension": dimension,
        "fingerprint": fingerprint(session, front_end_of(front_end)),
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


def _mend_pooling(model: onnx.ModelProto) -> bool:
    """Whether it changed the `model`, so that every ONNX Runtime averages a last, partial segment over its own steps.

    Before 1.29 they divide by the whole kernel if `count_include_pad` is set. Without padding, it means no more.
    """
    mended = False
    for node in model.graph.node:
        if node.op_type == "AveragePool":
            given = {item.name: item for item in node.attribute}
            pads = "pads" in given and any(given["pads"].ints)
            automatic = "auto_pad" in given and given["auto_pad"].s.startswith(b"SAME")
            if "count_include_pad" in given and not pads and not automatic:
                given["count_include_pad"].i, mended = 0, True
    return mended


def _choose_front_end(model: onnx.ModelProto, name: str, asked: str) -> str | None:
    """The one that was `asked` for, or else the one that the file names."""
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if asked == "auto":
        return declared_front_end(metadata, name)
    # A plugin may know better than the file.
    if is_shipped(asked) and (declared := declared_front_end(metadata, name)) not in (None, asked):
        raise UserError(f"Network {name}: its metadata names the front end {declared}. Leave out --front-end.")
    return asked


def _dimension(session: Any, front_end: NetworkFrontEnd) -> int:
    """The size of the vectors, if the graph turns signals of two lengths into one vector each; else 0."""
    signals = fixed_voice()[:RATE], fixed_voice()[: 4 * RATE // 3]
    frames = list(map(front_end.frames, signals))
    try:
        short, long = (run(session, front_end, own) for own in frames)
    except Exception:
        return 0
    clear = front_end.output is not None or len(session.get_outputs()) == 1
    return len(long) if clear and short.ndim == 1 and short.shape == long.shape and np.isfinite(long).all() else 0


def _misfit(session: Any, tried: str) -> str:
    """What to tell a user whose graph has no front end, or does not fit the one that was `tried`."""
    flags = " or ".join(f"--front-end {key}" for key in FRONT_ENDS if _dimension(session, front_end_of(key)))
    if flags and not tried:
        return (
            "the file does not say which front end it was trained on, and a wrong one would only give worse vectors. "
            f"Say which it is: {flags}. A plugin can add another."
        )
    takes, gives = (
        " and ".join(f"{item.name} {item.shape}" for item in items)
        for items in (session.get_inputs(), session.get_outputs())
    )
    if flags:
        return f"it takes {takes}, and gives {gives}. That does not fit the front end {tried}, but fits {flags}."
    return (
        f"it is not a speaker network that svkit can run. It takes {takes}, and gives {gives}. Use one that turns "
        f"speech of any length into one vector of finite numbers, with one of the front ends {', '.join(FRONT_ENDS)}. "
        "A plugin can add another."
    )


def _as_campplus(model: onnx.ModelProto, session: Any) -> onnx.ModelProto | None:
    """The model as the makers of CAM++ define it, if it has their weights.

    Stored bundles may hold a copy that ends in a ReLU, which is not the makers'. They were calibrated without it.
    """
    if not _dimension(session, Speaker3d()):
        return None
    output = model.graph.output[0].name
    last = next(index for index, node in enumerate(model.graph.node) if output in node.output)
    if model.graph.node[last].op_type == "Relu":
        model = onnx.load_model_from_string(model.SerializeToString())
        model.graph.node[last].op_type = "Identity"
        session = open_session(model.SerializeToString())
    return model if same_fingerprint(fingerprint(session, Speaker3d()), CAMPPLUS) else None


def _quantised(model: onnx.ModelProto, session: Any) -> bytes | None:
    """The 8-bit graph of CAM++, if this export can be read and this processor gets its vectors right."""
    family = Speaker3d()
    trial, *sounds = (family.frames(synthetic_voice(RATE, 3 * RATE // 2, *voice)) for voice in VOICES)
    try:
        graph = build(read_layers(model, sounds))
        fast = run(open_session(graph), family, trial)
    except Exception:  # an export laid out in another way, or a runtime without these operators
        return None
    exact = run(session, family, trial)
    return graph if fast @ exact > LEAST_COSINE * np.linalg.norm(fast) * np.linalg.norm(exact) else None
