"""Reading a network's layers from its file, with what goes in and out of each for some synthetic sounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from svkit.networks.front_ends import Speaker3d
from svkit.networks.runtime import open_session, outputs

QUANTILES = np.array([NormalDist().inv_cdf((index + 0.5) / 32) for index in range(32)])


@dataclass(frozen=True)
class Convolution:
    weights: np.ndarray  # outputs × inputs × the kernel's axes
    bias: np.ndarray
    geometry: dict[str, Any]  # strides, dilations and pads, as ONNX has them
    input_mean: np.ndarray  # this and the rest were seen on the sounds, for each channel
    input_high: np.ndarray
    low: np.ndarray  # of the output
    high: np.ndarray


@dataclass(frozen=True)
class BatchNorm:
    """Batch normalisation, gain · x + bias. The mean and deviation are those of x on the training speech."""

    gain: np.ndarray
    bias: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @property
    def threshold(self) -> np.ndarray:
        """The x that gives 0."""
        return -self.bias / self.gain

    def likely_inputs(self) -> np.ndarray:
        """Equally likely values of x, if it is Gaussian: values × channels."""
        return self.mean + self.deviation * QUANTILES[:, None]


def read_layers(model: onnx.ModelProto, sounds: list[np.ndarray]) -> list[Convolution | BatchNorm]:
    """The convolutions and batch normalisations of `model`, in order. `sounds` are frames to watch it work on."""
    constants = _constants(model.graph)
    nodes = [node for node in model.graph.node if node.op_type in ("Conv", "BatchNormalization")]
    names = {name for node in nodes if node.op_type == "Conv" for name in (node.input[0], node.output[0])}
    seen = dict(_watch(model, sorted(names), sounds))

    def read(node: onnx.NodeProto) -> Convolution | BatchNorm:
        attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        values = [numpy_helper.to_array(constants[name]).astype(np.float64) for name in node.input[1:]]
        if node.op_type == "Conv":
            weights, bias = values[0], values[1] if len(values) > 1 else np.zeros(len(values[0]))
            geometry = {key: attributes[key] for key in ("strides", "dilations", "pads")}
            (_, input_mean, input_high), (low, _, high) = seen[node.input[0]], seen[node.output[0]]
            return Convolution(weights, bias, geometry, input_mean, input_high, low, high)
        scale, shift, mean, variance = values
        deviation = np.sqrt(variance + attributes["epsilon"])
        return BatchNorm(scale / deviation, shift - mean * scale / deviation, mean, deviation)

    return [read(node) for node in nodes]


def _constants(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            constants[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in constants:  # exporters store equal tensors once
            constants[node.output[0]] = constants[node.input[0]]
    return constants


def _watch(model: onnx.ModelProto, names: list[str], sounds: list[np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """For each named tensor, the least, mean and greatest value of each channel."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = open_session(exposed.SerializeToString())
    summaries = [list(map(_summary, outputs(session, Speaker3d(), frames))) for frames in sounds]
    for name, rows in zip(names, zip(*summaries, strict=True), strict=True):
        lows, means, highs = np.array(rows, np.float64).transpose(1, 0, 2)
        yield name, np.array([lows.min(axis=0), means.mean(axis=0), highs.max(axis=0)])


def _summary(tensor: np.ndarray) -> tuple[np.ndarray, ...]:
    channels = tensor.reshape(tensor.shape[1], -1)
    return channels.min(axis=1), channels.mean(axis=1), channels.max(axis=1)
