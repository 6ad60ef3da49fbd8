"""`speech_network.odds_of` in compiled loops, for the stages that hear hours of audio. A test holds the two together.

Arrays have a row for each band or unit and a column for each step, so that a vector holds sixteen steps. `PAD`
columns lie before the first step, and at least as many after the last.
"""

from functools import cache

import numpy as np

from svkit.frontend.fft import BandAnalysis, aligned
from svkit.frontend.speech_network import (
    BANDS,
    DEPTH,
    DILATIONS,
    FRAMES_A_STEP,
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
from svkit.jit.simd import LANES, WIDE, Lanes, four_products, four_wide_products, higher, load, lower, spread, store

ANALYSIS = BandAnalysis.design(WINDOW, STEP, BANDS.T / LENGTH**2)
PAD = max(NEARBY, *DILATIONS)
COUNT, RIPPLES = BANDS.shape[1], SINGLE_BINS - 4


def odds_of(samples: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Steps × frames: the log odds that each frame is speech. The parameters are those of `speech_network.odds_of`."""
    steps = (np.diff(bounds) - LENGTH) // STEP + 1
    odds = np.empty((steps.sum(), FRAMES_A_STEP), np.float32)
    _hear(ANALYSIS.by_band(samples, bounds, len(odds)), steps, odds, *_weights())
    return odds


@cache
def _weights() -> tuple[np.ndarray, ...]:
    """With a row for each output, in fours."""
    network = SpeechNetwork.shipped()
    taps = network.taps.reshape(len(DILATIONS), -1, network.taps.shape[-1]).swapaxes(1, 2)
    last = np.pad(network.last.T, ((0, -FRAMES_A_STEP % 4), (0, 0)))
    return tuple(map(np.ascontiguousarray, (network.first.T, taps, network.biases, last, network.last_bias)))


@compiled
def _hear(
    energies: np.ndarray,
    counts: np.ndarray,
    odds: np.ndarray,
    first: np.ndarray,
    taps: np.ndarray,
    biases: np.ndarray,
    last: np.ndarray,
    last_bias: np.ndarray,
) -> None:
    """The energies are those of several signals, with these counts of steps."""
    done, rows = 0, INPUTS + 2 * max(RIPPLES, len(first))
    for steps in counts:
        width = LANES * ((steps + 2 * PAD) // LANES + 1 | 1)  # an odd number of cache lines spreads rows over the cache
        room = aligned((rows * width + max(INPUTS, taps.shape[2]) * WIDE) // LANES)
        for at in range(rows * width):
            room[at] = 0
        inputs = room[: INPUTS * width].reshape(-1, width)
        work = room[INPUTS * width : rows * width].reshape(2, -1, width)
        for band in range(COUNT):
            for t in range(0, steps, LANES):
                store(inputs, band * width + PAD + t, load(energies, band * energies.shape[1] + done + t))
            store(inputs, band * width + PAD + steps, load(inputs, 0))  # the next signal's steps are cleared
        _floored_logs(inputs, work[0], steps)
        _describe(inputs, work[0], work[1], steps)
        _layers(inputs, first, taps, biases, last, work, room[rows * width :], steps)
        for t in range(steps):
            for frame in range(FRAMES_A_STEP):
                odds[done + t, frame] = inputs[frame, PAD + t] + last_bias[frame]
        done += steps


@helper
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


@helper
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


@helper
def _layers(
    inputs: np.ndarray,
    first: np.ndarray,
    taps: np.ndarray,
    biases: np.ndarray,
    last: np.ndarray,
    work: np.ndarray,
    panel: np.ndarray,
    steps: int,
) -> None:
    """The last layer's sums replace the first rows of the inputs."""
    state, sums, width, end = work[0], work[1], inputs.shape[1], PAD + steps
    _convolve(first, inputs, 0, panel, state, end)
    zero = load(state, PAD) * 0
    for layer in range(len(taps)):
        for row in range(0, len(first) * width, width):
            for t in range(0, PAD, LANES):
                store(state, row + t, zero)
                store(state, row + end + t, zero)
        _convolve(taps[layer], state, DILATIONS[layer], panel, sums, end)
        for unit in range(len(first)):
            for at in range(unit * width + PAD, unit * width + end, LANES):
                store(state, at, load(state, at) + higher(load(sums, at) + biases[layer, unit], 0))
    _convolve(last, state, 0, panel, inputs, end)


@compiled
def _convolve(
    weights: np.ndarray, source: np.ndarray, dilation: int, panel: np.ndarray, out: np.ndarray, end: int
) -> None:
    """out = W x, where x is a step's column of the source; with a dilation, between an earlier and a later one."""
    width, taps, t = out.shape[1], 3 if dilation else 1, PAD
    rows = weights.shape[1] // taps
    while t < end:
        count = WIDE if end - t > WIDE - LANES else LANES
        for tap in range(taps):
            for lane in range(0, count, LANES):
                for row in range(rows):
                    x = load(source, row * width + t + (tap - 1) * dilation + lane)
                    store(panel, (tap * rows + row) * count + lane, x)
        for unit in range(0, len(weights), 4):
            four = unit, unit + 1, unit + 2, unit + 3
            if count == WIDE:
                _store_four(four_wide_products(weights, four, panel, 0), out, unit * width + t)
            else:
                _store_four(four_products(weights, four, panel, 0), out, unit * width + t)
        t += count


@helper
def _store_four(sums: tuple[Lanes, ...], out: np.ndarray, at: int) -> None:
    for row in range(4):
        store(out, at + row * out.shape[1], sums[row])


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
