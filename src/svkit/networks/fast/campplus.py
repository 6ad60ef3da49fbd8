"""The graph of CAM++: a residual head on time and frequency, three dense blocks of masked layers, and pooling."""

from collections import deque
from dataclasses import replace
from typing import TypeVar

import numpy as np
from onnx import TensorProto

from svkit.networks.fast.graph import ONE, ZERO, Bytes, GraphBuilder, Levels, weight_step
from svkit.networks.fast.layers import BatchNorm, Convolution
from svkit.networks.front_ends import BANDS
from svkit.networks.runtime import SPANS

SHORTCUTS = (True, False, True, False)  # whether each residual block has a convolution on its shortcut
BLOCKS = (12, 24, 16)  # dense layers in each
SEGMENT = 100  # steps of time that share one mask
STRIDE = 2  # frames in a step
COPIES = 4  # of the frames, for the first convolution

# Ranges are wide, because clipping a rare large value does far more harm than coarser rounding.
FRAME_RANGE = 24.0  # of a band's log energy about its mean
HEAD_MARGIN, BLOCK_MARGIN = 1.75, 4.0  # times the largest value that the synthetic sounds gave
DEVIATIONS = 14.0  # from the mean, where the file has statistics of the training speech

Layer = TypeVar("Layer", Convolution, BatchNorm)


def build(layers: list[Convolution | BatchNorm]) -> bytes:
    """An ONNX file that computes nearly what the file of these `layers` does, for one utterance at a time.

    It is a LookupError if the layers are not those of CAM++, in the order of its makers' code.
    """
    return _Builder(layers).build()


class _Builder:
    """Takes layers from the front of the list, as the network's own forward pass meets them."""

    def __init__(self, layers: list[Convolution | BatchNorm]) -> None:
        self.layers, self.graph = deque(layers), GraphBuilder()

    def build(self) -> bytes:
        x, layer = self._head("frames")
        for index, depth in enumerate(BLOCKS):
            levels = self._shared_levels(slice(len(layer.weights)), depth + 1, rectified=index == 0)
            x = self.graph.convolve(x, layer, levels)
            segments = self._segments(x.name)
            for done in range(depth):
                x = self._dense_layer(x, depth - done, *segments)
            x, layer = self._normalised(x)
        return self.graph.finish("frames", BANDS, self._pooled(self._rectified(x, layer, BLOCK_MARGIN)))

    def _head(self, frames: str) -> tuple[Bytes, Convolution]:
        """Its output, with frequency and channels made one axis; and the convolution that reads it."""
        graph, x = self.graph, self._first(frames)
        for shortcut in SHORTCUTS:
            inner, second = self._rectified(x, self._planar(), HEAD_MARGIN), self._planar()
            if shortcut:
                x = self._signed(x, self._planar())
            following = self._take(Convolution, peek=True)
            x = graph.sum(self._signed(inner, second), x, Levels.between(0, HEAD_MARGIN * following.input_high.max()))
        last = self._planar()
        x, layer = self._rectified(x, last, HEAD_MARGIN), self._take(Convolution)
        order = np.arange(len(layer.input_mean)).reshape(len(last.weights), -1).T.ravel()  # the file has channels first
        layer = replace(layer, weights=layer.weights[:, order], input_mean=layer.input_mean[order])
        return Bytes(graph.add("Reshape", x.name, [1, -1, len(order)]), x.levels), layer

    def _first(self, frames: str) -> Bytes:
        """The most sensitive convolution. It gains two bits by summing copies that are rounded at staggered places."""
        add, levels, layer = self.graph.add, Levels.between(-FRAME_RANGE, FRAME_RANGE), self._planar()
        stagger = (np.arange(COPIES) + 0.5) / COPIES - 0.5
        copies = self._affine(frames, np.eye(BANDS).repeat(COPIES, axis=0), np.tile(stagger * levels.step, BANDS))
        x = Bytes(add("Reshape", add("QuantizeLinear", copies, *levels.operands()), [1, -1, BANDS, COPIES]), levels)
        weights = layer.weights.repeat(COPIES, axis=1) / COPIES
        weights[:, :, 0, 0] += np.outer(weight_step(weights), stagger)  # rounding carries it on to the other taps
        return self._rectified(x, replace(layer, weights=weights, input_mean=np.zeros(COPIES)), HEAD_MARGIN)

    def _dense_layer(self, x: Bytes, readers: int, segment_of_step: str, pooling: str) -> Bytes:
        """`x` with more channels: a convolution of its bottleneck, times a mask from the bottleneck's means."""
        add, hidden = self.graph.add, self._rectified(*self._normalised(x), BLOCK_MARGIN)
        local, squeeze, excite = (self._take(Convolution) for _ in range(3))

        # The file computes the mask at every step, though it is the same throughout a segment.
        context = add("MatMul", pooling, add("Cast", hidden.name, to=TensorProto.FLOAT))
        context = add("Relu", self._affine(context, squeeze.weights[..., 0] * hidden.levels.step, squeeze.bias))
        mask = add("Sigmoid", self._affine(context, excite.weights[..., 0], excite.bias))

        width = len(x.levels.step)
        levels = self._shared_levels(slice(width, width + len(local.weights)), readers)
        reach = np.maximum(BLOCK_MARGIN * np.maximum(-local.low, local.high), levels.step * (255 - levels.zero))
        y = self.graph.convolve(hidden, local, Levels(reach / 127, 128))
        mask = add("Gather", add("Mul", mask, y.levels.step / levels.step), segment_of_step, axis=1)
        new = add("Add", add("Mul", add("DequantizeLinear", y.name, ONE, np.uint8(128)), mask), levels.zero)
        joined = Levels(np.append(x.levels.step, levels.step), np.append(x.levels.zero, levels.zero))
        return Bytes(add("Concat", x.name, add("QuantizeLinear", new, ONE, ZERO), axis=2), joined)

    def _shared_levels(self, channels: slice, readers: int, rectified: bool = False) -> Levels:
        """For channels that the next `readers` normalisations read. What all of them rectify away is clipped."""
        norms = [layer for layer in self.layers if isinstance(layer, BatchNorm)][:readers]
        mean, reach = norms[0].mean[channels], DEVIATIONS * norms[0].deviation[channels]
        low = np.min([norm.threshold[channels] for norm in norms], axis=0).clip(mean - reach, mean)
        return Levels.between(np.maximum(low, 0) if rectified else low, mean + reach)

    def _segments(self, x: str) -> tuple[str, str]:
        """The segment of each step of `x`; and segments × steps, which gives a segment's mean plus that of all."""
        add = self.graph.add
        steps = add("Gather", add("Shape", x), 1)
        segment_of_step = add("Div", add("Range", 0, steps, 1), SEGMENT)
        segments = add("Range", 0, add("Div", add("Add", steps, SEGMENT - 1), SEGMENT), 1)
        member = add("Cast", add("Equal", add("Unsqueeze", segments, [1]), segment_of_step), to=TensorProto.FLOAT)
        overall = add("Reciprocal", add("Cast", steps, to=TensorProto.FLOAT))
        return segment_of_step, add("Add", add("Div", member, add("ReduceSum", member, [1])), overall)

    def _pooled(self, x: Bytes) -> str:
        """A vector for each of the spans, from each channel's mean and standard deviation over its steps."""
        add, layer, norm = self.graph.add, self._take(Convolution), self._take(BatchNorm)
        values = add("Squeeze", add("DequantizeLinear", x.name, *x.levels.operands()), [0])
        times = add("Mul", add("Range", 0, add("Gather", add("Shape", values), 0), 1), STRIDE)
        starts, stops = (add("Gather", SPANS, [side], axis=1) for side in (0, 1))
        member = add("And", add("LessOrEqual", starts, times), add("Less", times, stops))
        member = add("Cast", member, to=TensorProto.FLOAT)
        count, total = add("ReduceSum", member, [1]), add("MatMul", member, values)
        mean = add("Div", total, count)
        squares = add("Relu", add("Sub", add("MatMul", member, add("Mul", values, values)), add("Mul", total, mean)))
        deviation = add("Sqrt", add("Div", squares, add("Sub", count, ONE)))
        weights, bias = norm.gain[:, None] * layer.weights[..., 0], norm.gain * layer.bias + norm.bias
        return self._affine(add("Concat", mean, deviation, axis=1), weights, bias)

    def _normalised(self, x: Bytes) -> tuple[Bytes, Convolution]:
        """`x` through the next normalisation and a ReLU; and the convolution that reads it."""
        norm, layer = self._take(BatchNorm), self._take(Convolution)
        mean = np.maximum(0, norm.gain * norm.likely_inputs() + norm.bias).mean(axis=0)  # truer than the sounds' own
        return self.graph.rectify(x, norm), replace(layer, input_mean=mean)

    def _rectified(self, x: Bytes, layer: Convolution, margin: float) -> Bytes:
        return self.graph.convolve(x, layer, Levels.between(0, margin * layer.high.max()))

    def _signed(self, x: Bytes, layer: Convolution) -> Bytes:
        return self.graph.convolve(
            x, layer, Levels.between(*HEAD_MARGIN * np.array([layer.low.min(), layer.high.max()]))
        )

    def _affine(self, x: str, weights: np.ndarray, bias: np.ndarray) -> str:
        """In floating point."""
        return self.graph.add("Add", self.graph.add("MatMul", x, weights.T), bias)

    def _planar(self) -> Convolution:
        """The next convolution, turned from frequency × time to time × frequency."""
        layer = self._take(Convolution)
        geometry = {key: np.reshape(value, (-1, 2))[:, ::-1].ravel().tolist() for key, value in layer.geometry.items()}
        return replace(layer, weights=layer.weights.swapaxes(2, 3), geometry=geometry)

    def _take(self, kind: type[Layer], peek: bool = False) -> Layer:
        layer = self.layers[0] if peek else self.layers.popleft()
        if not isinstance(layer, kind):
            raise LookupError(f"expected a {kind.__name__}")
        return layer
