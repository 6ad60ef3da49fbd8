"""From samples to the energy in each band, for sixteen frames at once.

The frames lie side by side, so every step is a vector operation, and a block stays in the cache from its samples to its
bands. tests/benchmarks/features.py compares this with the FFTs of NumPy and SciPy.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.jit import compiled, helper
from svkit.jit.simd import LANES, Lanes, at_least, load, lower, spread, store


@dataclass(frozen=True)
class BandAnalysis:
    """|FFT|² of each frame, summed in bands."""

    shift: int
    preemphasis: np.float32
    window: np.ndarray
    order: np.ndarray  # the bit-reversed order, in which the transform leaves its bins
    turns: np.ndarray  # the cosine and sine of −2πk / size
    weights: np.ndarray  # bands × bins
    spans: np.ndarray  # each band's first bin, and the one after its last

    @classmethod
    def design(cls, window: np.ndarray, shift: int, weights: np.ndarray, preemphasis: float = 0) -> Self:
        """The tables for one kind of frame.

        Args:
            window: a weight for each sample of a frame.
            shift: the samples from one frame to the next.
            weights: bands × bins. The bins are those of an FFT whose size is a power of two.
            preemphasis: the a of y[n] = x[n] − a x[n − 1].
        """
        half, order = weights.shape[1] - 1, np.zeros(1, int)
        while len(order) < half:
            order = np.concatenate([2 * order, 2 * order + 1])
        turns = np.exp(-1j * np.pi * np.arange(half + 1) / half).astype(np.complex64).view(np.float32)
        used = weights != 0
        spans = np.column_stack([used.argmax(axis=1), half + 1 - used[:, ::-1].argmax(axis=1)])
        quarters = np.ascontiguousarray(weights / 4, np.float32)  # `_power` gives 4 |X|²
        return cls(shift, np.float32(preemphasis), window.astype(np.float32), order, turns, quarters, spans)

    def by_frame(self, samples: np.ndarray, out: np.ndarray, offset: float = 0) -> None:
        """Fill `out`, which has a row for each whole frame of the float32 `samples` and a column for each band.

        The `offset` is subtracted from the samples, except in digital silence.
        """
        self._run(samples, offset, out, -1)

    def by_band(self, samples: np.ndarray, out: np.ndarray, column: int) -> None:
        """The same with a row for each band, from this `column` on. Up to `LANES` further columns are overwritten."""
        self._run(samples, 0, out, column)

    def _run(self, samples: np.ndarray, offset: float, out: np.ndarray, column: int) -> None:
        tables = self.window, self.order, self.turns, self.weights, self.spans
        _analyse(samples, np.float32(offset), self.shift, self.preemphasis, *tables, out, column)


@compiled
def offset_of(samples: np.ndarray) -> float:
    """The mean of float32 `samples` outside digital silence, which is found in blocks of sixteen."""
    total, count = 0.0, len(samples)
    for n in range(len(samples)):
        total += samples[n]
    for start in range(0, len(samples) - LANES + 1, LANES):
        own = load(samples, start)
        count -= LANES * (at_least(own * 0, own * own) == (1 << LANES) - 1)
    return total / max(count, 1)


@compiled
def _analyse(
    samples: np.ndarray,
    offset: np.float32,
    shift: int,
    preemphasis: np.float32,
    window: np.ndarray,
    order: np.ndarray,
    turns: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    out: np.ndarray,
    column: int,
) -> None:
    parts, power = _aligned(2 * len(order)), _aligned(len(order) + 1)
    columns = LANES + (len(window) - 1) // shift
    phases, places = np.zeros((shift, columns), np.float32), np.empty(len(window), np.intp)
    for n in range(len(window)):
        places[n] = n % shift * columns + n // shift
    for first in range(0, (len(samples) - len(window)) // shift + 1, LANES):
        before = samples[first * shift - 1] if first else offset if samples[0] else np.float32(0)
        _preemphasise(samples[first * shift :], before, preemphasis, phases)
        _frame(phases, places, window, offset - preemphasis * offset, parts)
        _transform(parts, order, turns)
        _power(parts, order, turns, power)
        for band in range(len(weights)):
            energy = _sum_band(power, weights, band, spans[band, 0], spans[band, 1])
            if column >= 0:
                store(out, band * out.shape[1] + column + first, energy)
            else:
                store(parts, 0, energy)
                for lane in range(min(LANES, len(out) - first)):
                    out[first + lane, band] = parts[lane]


@helper
def _aligned(vectors: int) -> np.ndarray:
    """Room for so many vectors, each in one line of the cache."""
    room = np.empty((vectors + 1) * LANES, np.float32)
    start = -np.intp(room.ctypes.data) // 4 % LANES
    return room[start : start + vectors * LANES]


@helper
def _preemphasise(samples: np.ndarray, previous: np.float32, coefficient: np.float32, phases: np.ndarray) -> None:
    """y[n] = x[n] − a x[n − 1], with one shift of samples in each column."""
    shift = len(phases)
    for column in range(phases.shape[1]):
        own = samples[column * shift : (column + 1) * shift]
        for phase in range(len(own)):
            phases[phase, column] = own[phase] - coefficient * previous
            previous = own[phase]


@helper
def _frame(phases: np.ndarray, places: np.ndarray, window: np.ndarray, offset: np.float32, parts: np.ndarray) -> None:
    """Windowed and padded frames. Even samples will be real parts, and odd ones imaginary parts."""
    sounding = load(phases, 0) * 0
    for n in range(0, len(window), 8):
        sounding = sounding + load(phases, places[n]) * load(phases, places[n])
    offsets = lower(sounding * 1e15, 1) * offset  # 0 in digital silence
    for n in range(len(window)):
        store(parts, n * LANES, spread(window, n) * (load(phases, places[n]) - offsets))
    padding = parts[len(window) * LANES :]
    for n in range(len(padding)):
        padding[n] = 0


@helper
def _transform(parts: np.ndarray, order: np.ndarray, turns: np.ndarray) -> None:
    """A complex radix-2 FFT in place, arranged so that a run of butterflies shares one twiddle factor."""
    runs, half = 1, len(parts) // 2
    while half > LANES:
        for run in range(runs):
            cosine, sine = spread(turns, 4 * order[2 * run]), spread(turns, 4 * order[2 * run] + 1)
            for low in range(2 * run * half, (2 * run + 1) * half, 2 * LANES):
                a, b = load(parts, low), load(parts, low + LANES)
                c, d = load(parts, low + half), load(parts, low + half + LANES)
                x, y = c * cosine - d * sine, c * sine + d * cosine
                store(parts, low, a + x)
                store(parts, low + LANES, b + y)
                store(parts, low + half, a - x)
                store(parts, low + half + LANES, b - y)
        runs, half = 2 * runs, half // 2


@helper
def _power(parts: np.ndarray, order: np.ndarray, turns: np.ndarray, power: np.ndarray) -> None:
    """|2 X[k]|², where 2 X[k] = Z[k] + Z*[−k] − i w^k (Z[k] − Z*[−k]); its mirror bin has + for that −."""
    half = len(order)
    for k in range(half // 2 + 1):
        own, mirror = order[k] * 2 * LANES, order[(half - k) & (half - 1)] * 2 * LANES
        a, b, c, d = load(parts, own), load(parts, own + LANES), load(parts, mirror), load(parts, mirror + LANES)
        cosine, sine = spread(turns, 2 * k), spread(turns, 2 * k + 1)
        x, y = (b + d) * cosine - (c - a) * sine, (b + d) * sine + (c - a) * cosine
        real, imaginary = a + c + x, b - d + y
        store(power, k * LANES, real * real + imaginary * imaginary)
        real, imaginary = a + c - x, b - d - y
        store(power, (half - k) * LANES, real * real + imaginary * imaginary)


@helper
def _sum_band(power: np.ndarray, weights: np.ndarray, band: int, first: int, end: int) -> Lanes:
    row = band * weights.shape[1]
    total = spread(weights, row + first) * load(power, first * LANES)
    for k in range(first + 1, end):
        total = total + spread(weights, row + k) * load(power, k * LANES)
    return total
