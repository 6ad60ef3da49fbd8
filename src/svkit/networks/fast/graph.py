"""Writing an ONNX graph on bytes. Tensors have their channels last, as ONNX Runtime's integer kernels want them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from svkit.networks.fast.layers import BatchNorm, Convolution
from svkit.networks.runtime import SPANS, runtime_version

CONTRIB = "com.microsoft"
ONE, ZERO = np.float32(1), np.uint8(0)


@dataclass(frozen=True)
class Levels:
    """A byte q stands for step · (q − zero). Each is one number, or an array with one for each channel."""

    step: Any
    zero: Any

    @classmethod
    def between(cls, low: Any, high: Any) -> Self:
        """Values beyond the ends are clipped, so a `low` of 0 is a ReLU."""
        step = np.maximum(high - low, 1e-6) / 255
        return cls(step, np.rint(-low / step))

    def operands(self) -> tuple[np.float32, np.uint8]:
        return np.float32(self.step), np.uint8(self.zero)


@dataclass(frozen=True)
class Bytes:
    """A tensor of the graph, and what its bytes stand for."""

    name: str
    levels: Levels


class GraphBuilder:
    """Nodes are added in the order in which they run."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._scalars: dict[tuple[str, bytes], str] = {}

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its output. An input is such a name, or a constant."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"t{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def finish(self, frames: str, bands: int, vector: str) -> bytes:
        """The graph as a file, which takes 1 × any number × `bands` under the name `frames`, and gives `vector`.

        It may also be given `SPANS`, rows of a first frame and the frame after a last. By default, one covers all.
        """
        takes = helper.make_tensor_value_info(frames, TensorProto.FLOAT, [1, "frames", bands])
        gives = helper.make_tensor_value_info(vector, TensorProto.FLOAT, None)
        spans = helper.make_tensor_value_info(SPANS, TensorProto.INT64, ["spans", 2])
        everything = numpy_helper.from_array(np.array([[0, 1 << 40]], np.int64), SPANS)
        graph = helper.make_graph(self._nodes, "svkit", [takes, spans], [gives], [*self._constants, everything])
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def convolve(self, x: Bytes, layer: Convolution, levels: Levels) -> Bytes:
        """The `layer` applied to `x`, rounded to `levels`. Padding needs `x` to have one zero for all channels."""
        along_inputs = (-1, *[1] * (layer.weights.ndim - 2))
        scaled = layer.weights * np.reshape(x.levels.step, along_inputs)
        step = np.maximum(weight_step(scaled), levels.step * 1e-6)  # or a dead channel's bias would overflow
        weights = rounded(scaled / step.reshape(-1, 1, *along_inputs[1:]))

        # The bias takes what the rounded weights get wrong at the mean input, and every offset of a channel.
        padding = 0 if np.ndim(x.levels.zero) else x.levels.zero
        mean = layer.input_mean
        wanted = layer.bias + _taps(layer.weights) @ mean + levels.zero * levels.step
        bias = wanted / step - _taps(weights) @ (mean / x.levels.step + x.levels.zero - padding)
        name = self.add(
            "QLinearConv",
            *(x.name, ONE, np.uint8(padding)),
            *(weights.astype(np.int8), (step / levels.step).astype(np.float32), np.int8(0)),
            *(ONE, ZERO, np.rint(bias).astype(np.int32)),
            domain=CONTRIB,
            channels_last=1,
            **layer.geometry,
        )
        return Bytes(name, levels)

    def sum(self, first: Bytes, second: Bytes, levels: Levels) -> Bytes:
        """All three have one step and one zero for all channels."""
        inputs = first.name, *first.levels.operands(), second.name, *second.levels.operands(), *levels.operands()
        return Bytes(self.add("QLinearAdd", *inputs, domain=CONTRIB), levels)

    def rectify(self, x: Bytes, norm: BatchNorm) -> Bytes:
        """ReLU(g x + b) = g (max(x, t) − t) for g > 0, where t = −b / g. Only the max is left to compute."""
        threshold = np.minimum(x.levels.zero + norm.threshold / x.levels.step, 255)
        limit = np.rint(threshold)
        # Rounding t moves either the values that pass or those that do not. Share it out, so that the mean stays.
        stopped = (norm.likely_inputs() < norm.threshold).mean(axis=0)
        levels = Levels(norm.gain * x.levels.step, threshold + stopped * (limit - threshold))
        least = limit.clip(0, 255).astype(np.uint8)
        if runtime_version() >= (1, 24):
            return Bytes(self.add("Max", x.name, least), levels)
        # Older runtimes have no Max for bytes. A subtraction that stops at 0 does as well, in twice the time.
        inputs = x.name, ONE, ZERO, 255 - least, ONE, np.uint8(255), ONE, ZERO
        return Bytes(self.add("QLinearAdd", *inputs, domain=CONTRIB), Levels(levels.step, levels.zero - least))

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = f"c{len(self._constants)}"
        if array.ndim == 0 and (first := self._scalars.setdefault((array.dtype.str, array.tobytes()), name)) != name:
            return first
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def weight_step(weights: np.ndarray) -> np.ndarray:
    """For each output, the finest step with which no processor saturates.

    Without VNNI, x86 adds the products of two neighbouring channels in 16 bits, which hold 255 × 128. So two such
    weights may sum to 128 at most, once `rounded` has moved each by up to 1.
    """
    pairs = weights[:, 0::2] + weights[:, 1::2]
    return np.abs(np.concatenate([weights, pairs], axis=1)).reshape(len(weights), -1).max(axis=1) / 126


def rounded(weights: np.ndarray) -> np.ndarray:
    """Whole numbers. Each error is carried to the next tap, whose input is much alike, so that the two cancel."""
    totals = np.rint(np.cumsum(weights.reshape(*weights.shape[:2], -1), axis=2))
    return np.diff(totals, axis=2, prepend=0).reshape(weights.shape)


def _taps(weights: np.ndarray) -> np.ndarray:
    """Outputs × inputs: the sum over the kernel."""
    return weights.reshape(*weights.shape[:2], -1).sum(axis=2)
