"""CAM++ with all its layers, but few channels and random weights, laid out as PyTorch exports it."""

from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from svkit.networks.fingerprint import CAMPPLUS, fixed_voice
from svkit.networks.front_ends import Speaker3d, centred
from svkit.networks.runtime import open_session

PLANES, WIDTH, BOTTLENECK, GROWTH, DIMENSION = 4, 32, 16, 4, 192


class Tracer:
    """Writes a graph, and runs it on the fixed voice as it goes, so that each layer can be scaled to its input."""

    def __init__(self, seed):
        self.rng, self.nodes, self.constants, self.done = np.random.default_rng(seed), [], [], 0
        self.values = {"x": centred(Speaker3d().frames(fixed_voice()))[None]}

    def add(self, operator, *inputs, **attributes):
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        value = np.asarray(value)
        self.values[name := f"c{len(self.constants)}"] = value.astype("f4") if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(self.values[name], name))
        return name

    def value(self, name):
        nodes, self.done = self.nodes[self.done :], len(self.nodes)
        if made := [node.output[0] for node in nodes]:
            fed = {own: self.values[own] for node in nodes for own in node.input if own not in made}
            takes = [
                helper.make_tensor_value_info(own, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
                for own, value in fed.items()
            ]
            graph = helper.make_graph(nodes, "part", takes, list(map(helper.make_empty_tensor_value_info, made)))
            self.values |= dict(zip(made, open_session(as_file(graph)).run(None, fed), strict=True))
        return self.values[name]

    def convolve(self, x, outputs, *kernel, strides=None, dilation=1):
        seen = self.value(x)
        weights = self.rng.normal(size=(outputs, seen.shape[1], *kernel))
        weights /= np.sqrt(weights[0].size * np.mean(seen**2))
        geometry = {"strides": strides or [1] * len(kernel), "dilations": [dilation] * len(kernel)}
        pads = [dilation * (size // 2) for size in kernel] * 2
        return self.add("Conv", x, weights, self.rng.normal(0.1, 0.1, outputs), pads=pads, **geometry)

    def rectified(self, *arguments, **options):
        return self.add("Relu", self.convolve(*arguments, **options))

    def normalised(self, x):
        (seen,) = self.value(x)
        gain, bias = self.rng.uniform(0.5, 1.5, len(seen)), self.rng.normal(0.3, 0.2, len(seen))
        statistics = seen.mean(axis=1), seen.var(axis=1) + 0.01
        return self.add("Relu", self.add("BatchNormalization", x, gain, bias, *statistics, epsilon=1e-5))

    def head(self):
        x = self.rectified(self.add("Unsqueeze", self.add("Transpose", "x", perm=[0, 2, 1]), [1]), PLANES, 3, 3)
        for stride in (2, 1, 2, 1):
            inner = self.convolve(self.rectified(x, PLANES, 3, 3, strides=[stride, 1]), PLANES, 3, 3)
            shortcut = self.convolve(x, PLANES, 1, 1, strides=[2, 1]) if stride == 2 else x
            x = self.add("Relu", self.add("Add", inner, shortcut))
        return self.add("Reshape", self.rectified(x, PLANES, 3, 3, strides=[2, 1]), [1, 10 * PLANES, -1])

    def dense_layer(self, x, dilation, segment_of_step):
        hidden = self.rectified(self.normalised(x), BOTTLENECK, 1)
        local = self.convolve(hidden, GROWTH, 3, dilation=dilation)
        pooling = {"kernel_shape": [100], "strides": [100], "pads": [0, 0], "ceil_mode": 1, "count_include_pad": 1}
        segments = self.add("Gather", self.add("AveragePool", hidden, **pooling), segment_of_step, axis=2)
        context = self.add("Add", self.add("ReduceMean", hidden, axes=[2]), segments)
        mask = self.add("Sigmoid", self.convolve(self.rectified(context, BOTTLENECK // 2, 1), GROWTH, 1))
        return self.add("Concat", x, self.add("Mul", local, mask), axis=1)

    def pooled(self, x, steps):
        mean, count = self.add("ReduceMean", x, axes=[2]), self.add("Cast", steps, to=TensorProto.FLOAT)
        squares = self.add("ReduceSumSquare", self.add("Sub", x, mean), axes=[2])
        deviation = self.add("Sqrt", self.add("Div", squares, self.add("Sub", count, 1.0)))
        return self.add("Squeeze", self.convolve(self.add("Concat", mean, deviation, axis=1), DIMENSION, 1), [2])


def as_file(graph):
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()


@cache
def small_campplus(seed=0):
    """The bytes of its ONNX file. Its last bias gives it the default network's fingerprint, so it passes for that."""
    net = Tracer(seed)
    x = net.rectified(net.head(), WIDTH, 5, strides=[2])
    steps = net.add("Gather", net.add("Shape", x), 2)
    segment_of_step = net.add("Div", net.add("Range", 0, steps, 1), 100)
    for depth, dilation in ((12, 1), (24, 2), (16, 2)):
        for _ in range(depth):
            x = net.dense_layer(x, dilation, segment_of_step)
        x = net.convolve(net.normalised(x), WIDTH, 1)
    x = net.pooled(net.add("Relu", x), steps)
    rest = net.rng.normal(size=DIMENSION - len(CAMPPLUS))
    wanted = np.r_[CAMPPLUS, rest * np.sqrt((DIMENSION - np.sum(np.square(CAMPPLUS))) / (rest @ rest))]
    ones = np.ones(DIMENSION)
    x = net.add("BatchNormalization", x, ones, wanted, net.value(x)[0], ones, epsilon=1e-5)
    takes = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, "T", 80])
    gives = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, DIMENSION])
    return as_file(helper.make_graph(net.nodes, "small", [takes], [gives], net.constants))
