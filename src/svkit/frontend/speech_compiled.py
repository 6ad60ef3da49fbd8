"""`speech_network.odds_of` in compiled loops, for the stages that hear hours of audio. A test holds the two together.

Arrays have a row for each band or unit and a column for each step, so that a vector holds sixteen steps. `PAD`
columns lie before the first step, and at least as many after the last.
"""

from functools import cache

import numpy as np

from svkit.frontend.fft import BandAnalysis
from svkit.frontend.speech_network import (
    BANDS,
    DEPTH,
    DILATIONS,
    INPUTS,
    LAGS,
    LENGTH,
    NEARBY,
    SILENCE,
    SINGLE_BINS,
    STEP,
    WINDOW,
    SpeechNetwork,
)
from svkit.jit import compiled, helper
from svkit.jit.logarithm import log
from svkit.jit.simd import LANES, Lanes, higher, load, lower, spread, store

ANALYSIS = BandAnalysis.design(WINDOW, STEP, BANDS.T / LENGTH**2)
PAD = max(NEARBY, *DILATIONS)
COUNT, RIPPLES = BANDS.shape[1], SINGLE_BINS - 4


def odds_of(samples: np.ndarray) -> np.ndarray:
    """Steps × 2: the log odds that each frame of float32 `samples` at 8 kHz is speech."""
    steps, (first, taps, biases, last, last_bias) = (len(samples) - LENGTH) // STEP + 1, _weights()
    width = LANES * ((steps + 2 * PAD) // LANES + 1 | 1)  # an odd number of cache lines spreads rows over the cache
    inputs, work = np.zeros((INPUTS, width), np.float32), np.zeros((2, len(first), width), np.float32)
    ANALYSIS.by_band(samples, inputs[:COUNT], PAD)
    _floored_logs(inputs, work[0], steps)
    _describe(inputs, work[0], work[1], steps)
    work[:] = 0
    _layers(inputs, first, taps, biases, last, work, np.empty(max(INPUTS, taps.shape[2]), np.intp), steps)
    return inputs[:2, PAD : PAD + steps].T + last_bias


@cache
def _weights() -> tuple[np.ndarray, ...]:
    """With a row for each output, in fours."""
    network = SpeechNetwork.shipped()
    taps = network.taps.reshape(len(DILATIONS), -1, network.taps.shape[-1]).swapaxes(1, 2)
    arrays = network.first.T, taps, network.biases, np.tile(network.last.T, (2, 1)), network.last_bias
    return tuple(map(np.ascontiguousarray, arrays))


@compiled
def _floored_logs(inputs: np.ndarray, total: np.ndarray, steps: int) -> None:
    """The log of each energy above its floor, and in the next row that of the step's share of the loudest nearby."""
    width = inputs.shape[1]
    _mean_of_bands(inputs, total, steps)
    for t in range(0, width, LANES):
        loudest = spread(total, PAD) + SILENCE  # the padding needs only to have a log
        if PAD <= t < PAD + steps:
            loudest = load(total, t + NEARBY)
            for other in range(t - NEARBY, t + NEARBY):
                loudest = higher(loudest, load(total, other))
            loudest = loudest + SILENCE
        for band in range(COUNT):
            store(inputs, band * width + t, log(load(inputs, band * width + t) + loudest * DEPTH))
        store(inputs, COUNT * width + t, log((load(total, t) + SILENCE) / loudest + DEPTH))


@compiled
def _describe(inputs: np.ndarray, level: np.ndarray, ripple: np.ndarray, steps: int) -> None:
    """From the logs to the rest of `network_inputs`."""
    width, end = inputs.shape[1], PAD + steps
    _mean_of_bands(inputs, level, steps)
    for t in range(PAD, end, LANES):
        own = quietest = load(level, t)
        for other in range(t - NEARBY, t + NEARBY + 1):
            quietest = lower(quietest, load(level, other))
        for band in range(RIPPLES):
            at = band * width + t
            store(ripple, at, load(inputs, at + 2 * width) * 2 - load(inputs, at) - load(inputs, at + 4 * width))
        for band in range(COUNT):
            store(inputs, band * width + t, (load(inputs, band * width + t) - own) * 0.4)
        store(inputs, COUNT * width + t, load(inputs, COUNT * width + t) * 0.25 + 1)
        store(inputs, (COUNT + 1) * width + t, (own - quietest) * 0.25 - 1)
        store(level, width + t, _overlap(ripple, t, t) + 1)
    for t in range(PAD, end):
        level[1, t] = np.sqrt(level[1, t])
        inputs[COUNT + 2, t] = 2 - 4 / (np.exp(level[0, t] - level[0, t - 1]) + 1)  # 2 tanh(x / 2)
        inputs[COUNT + 3, t] = level[1, t] / 12 - 2
    for row in range(len(LAGS)):
        lag, start = LAGS[row], (COUNT + 4 + row) * width + LAGS[row] // 2
        for t in range(PAD, end - lag, LANES):
            sizes = higher(load(level, width + t) * load(level, width + t + lag), 1)
            store(inputs, start + t, _overlap(ripple, t, t + lag) * 2 / sizes)
        for t in range(end - lag + lag // 2, end):
            inputs[COUNT + 4 + row, t] = 0


@compiled
def _layers(
    inputs: np.ndarray,
    first: np.ndarray,
    taps: np.ndarray,
    biases: np.ndarray,
    last: np.ndarray,
    work: np.ndarray,
    places: np.ndarray,
    steps: int,
) -> None:
    """The last layer's sums replace the first rows of the inputs."""
    units, width = len(first), inputs.shape[1]
    for row in range(len(inputs)):
        places[row] = row * width
    _layer(first, biases[0], inputs, places, work[0], steps, False)
    for layer in range(len(taps)):
        for k in range(3 * units):
            places[k] = k % units * width + (k // units - 1) * DILATIONS[layer]
        _layer(taps[layer], biases[layer], work[layer % 2], places, work[1 - layer % 2], steps, True)
    _layer(last, biases[0], work[len(taps) % 2], places[units:], inputs, steps, False)


@compiled
def _layer(
    weights: np.ndarray,
    bias: np.ndarray,
    source: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
    steps: int,
    residual: bool,
) -> None:
    """out = W x, or source + max(W x + bias, 0), where x is the source at `places`, counted from each step."""
    depth, width = weights.shape[1], out.shape[1]
    for t in range(PAD, PAD + steps, LANES):
        for unit in range(0, len(weights), 4):
            row = unit * depth
            a = b = c = d = load(source, t) * 0
            for k in range(depth):
                x = load(source, places[k] + t)
                a = a + x * spread(weights, row + k)
                b = b + x * spread(weights, row + depth + k)
                c = c + x * spread(weights, row + 2 * depth + k)
                d = d + x * spread(weights, row + 3 * depth + k)
            at = unit * width + t
            if residual:
                a = load(source, at) + higher(a + spread(bias, unit), 0)
                b = load(source, at + width) + higher(b + spread(bias, unit + 1), 0)
                c = load(source, at + 2 * width) + higher(c + spread(bias, unit + 2), 0)
                d = load(source, at + 3 * width) + higher(d + spread(bias, unit + 3), 0)
            store(out, at, a)
            store(out, at + width, b)
            store(out, at + 2 * width, c)
            store(out, at + 3 * width, d)
    for unit in range(len(weights)):
        store(out, unit * width + PAD + steps, load(source, 0) * 0)


@helper
def _mean_of_bands(inputs: np.ndarray, out: np.ndarray, steps: int) -> None:
    """Into the first row, with its ends repeated over the padding."""
    width = inputs.shape[1]
    for t in range(PAD, PAD + steps, LANES):
        total = load(inputs, t)
        for band in range(1, COUNT):
            total = total + load(inputs, band * width + t)
        store(out, t, total * (1 / COUNT))
    store(out, 0, spread(out, PAD))
    for t in range(PAD + steps, width):
        out[0, t] = out[0, PAD + steps - 1]


@helper
def _overlap(ripple: np.ndarray, t: int, other: int) -> Lanes:
    width = ripple.shape[1]
    total = load(ripple, t) * load(ripple, other)
    for band in range(1, RIPPLES):
        total = total + load(ripple, band * width + t) * load(ripple, band * width + other)
    return total
