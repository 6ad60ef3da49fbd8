"""From samples to the energy in each band, for sixteen frames at once.

The frames lie side by side, so every step is a vector operation, and a block stays in the cache from its samples to its
bands. tests/benchmarks/features.py compares this with the FFTs of NumPy and SciPy.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.jit import compiled, helper
from svkit.jit.logarithm import log
from svkit.jit.simd import LANES, Lanes, higher, load, lower, spread, store
from svkit.jit.transpose import TILE, transpose_tile

FLOOR = 1e-6  # of a band's energy; far below the rounding noise of 16-bit samples, which is 0.08
ODD_POWERS = 0x2AAA_AAAA  # of two: sizes that need an odd number of rounds

Complex = tuple[Lanes, Lanes]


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

    def logs(self, samples: np.ndarray, bounds: np.ndarray, offsets: np.ndarray, frames: int) -> np.ndarray:
        """Frames × bands: the log of each energy, for several signals.

        Args:
            samples: the signals, end to end, as float32.
            bounds: where each starts, and where the last one ends.
            offsets: what is subtracted from each, except in digital silence.
            frames: how many whole frames they have together.
        """
        out = np.empty((frames + LANES + TILE, len(self.weights)), np.float32)
        self._run(samples, bounds, offsets, out, by_frame=True)
        return out[:frames]

    def by_band(self, samples: np.ndarray, bounds: np.ndarray, frames: int) -> np.ndarray:
        """Bands × frames, and at least `LANES` columns of no meaning: the energies. See `logs`."""
        width = LANES * (frames // LANES + 2 | 1)  # an odd number of cache lines spreads rows over the cache
        out = np.empty((len(self.weights), width), np.float32)
        self._run(samples, bounds, np.zeros(len(bounds) - 1, np.float32), out, by_frame=False)
        return out

    def _run(
        self, samples: np.ndarray, bounds: np.ndarray, offsets: np.ndarray, out: np.ndarray, by_frame: bool
    ) -> None:
        tables = self.window, self.order, self.turns, self.weights, self.spans
        _analyse(samples, bounds, offsets, self.shift, self.preemphasis, *tables, out, by_frame)


@compiled
def _analyse(
    samples: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    shift: int,
    preemphasis: np.float32,
    window: np.ndarray,
    order: np.ndarray,
    turns: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    out: np.ndarray,
    by_frame: bool,
) -> None:
    parts, power = aligned(2 * len(order) + len(weights) + TILE), aligned(len(order) + 1)
    emphasised, done = np.zeros((LANES - 1) * shift + len(window) + TILE, np.float32), 0
    for signal in range(len(offsets)):
        own, offset = samples[bounds[signal] : bounds[signal + 1]], offsets[signal]
        frames = (len(own) - len(window)) // shift + 1
        for first in range(0, frames, LANES):
            block = own[first * shift :]
            if preemphasis or len(block) < len(emphasised):  # the copy is also what makes the last block whole
                before = own[first * shift - 1] if first else offset if own[0] else np.float32(0)
                _preemphasise(block, before, preemphasis, emphasised)
                block = emphasised
            _frame(block, shift, window, offset - preemphasis * offset, parts, 2 * len(order))
            _transform(parts, order, turns)
            _power(parts, order, turns, power)
            if by_frame:
                for band in range(len(weights)):
                    store(parts, band * LANES, _sum_band(power, weights, band, spans[band, 0], spans[band, 1]))
                for at in range(0, len(weights) * LANES, LANES):  # in a loop of their own, the logs overlap in time
                    store(parts, at, log(higher(load(parts, at), FLOOR)))
                _store_rows(parts, out, done)
            else:
                for band in range(len(weights)):
                    energy = _sum_band(power, weights, band, spans[band, 0], spans[band, 1])
                    store(out, band * out.shape[1] + done, energy)
            done += LANES if first + LANES < frames else frames - first


@compiled
def aligned(vectors: int) -> np.ndarray:
    """Room for so many `vectors`, each in one line of the cache."""
    room = np.empty((vectors + 1) * LANES, np.float32)
    start = -np.intp(room.ctypes.data) // 4 % LANES
    return room[start : start + vectors * LANES]


@helper
def _preemphasise(samples: np.ndarray, previous: np.float32, coefficient: np.float32, out: np.ndarray) -> None:
    """y[n] = x[n] − a x[n − 1], for as many samples as there are and fit."""
    out[0] = samples[0] - coefficient * previous
    later, rest = samples[1 : len(out)], out[1:]
    for n in range(len(later)):
        rest[n] = later[n] - coefficient * samples[n]


@helper
def _frame(
    samples: np.ndarray, shift: int, window: np.ndarray, offset: np.float32, parts: np.ndarray, size: int
) -> None:
    """Windowed frames, padded to this size. Even samples will be real parts, and odd ones imaginary parts."""
    sounding = load(samples, 0) * 0
    for n in range(0, len(window), TILE):
        for lane in range(0, LANES, TILE):
            transpose_tile(samples, lane * shift + n, shift, parts, n * LANES + lane, LANES)
    for n in range(0, len(window), TILE):
        sounding = sounding + load(parts, n * LANES) * load(parts, n * LANES)
    offsets = lower(sounding * 1e15, 1) * offset  # 0 in digital silence
    for n in range(len(window)):
        store(parts, n * LANES, spread(window, n) * (load(parts, n * LANES) - offsets))
    for n in range(len(window), size):
        store(parts, n * LANES, sounding * 0)


@helper
def _transform(parts: np.ndarray, order: np.ndarray, turns: np.ndarray) -> None:
    """A complex FFT in place. A run of butterflies shares its twiddle factors, and a pass makes two rounds of them."""
    runs, half, pair = 1, len(order) * LANES, 2 * LANES
    if len(order) & ODD_POWERS:
        for at in range(0, half, pair):
            for part in (at, at + LANES):
                low, high = load(parts, part), load(parts, part + half)
                store(parts, part, low + high)
                store(parts, part + half, low - high)
        runs, half = 2, half // 2
    while half > LANES:
        quarter = half // 2
        for run in range(runs):
            outer, inner = _turn(turns, order[2 * run]), _turn(turns, order[4 * run])
            other = _turn(turns, order[4 * run + 2])
            for at in range(2 * run * half, 2 * run * half + quarter, pair):
                a, c = _butterfly(_complex(parts, at), _complex(parts, at + half), outer)
                b, d = _butterfly(_complex(parts, at + quarter), _complex(parts, at + half + quarter), outer)
                _store_pair(parts, at, quarter, _butterfly(a, b, inner))
                _store_pair(parts, at + half, quarter, _butterfly(c, d, other))
        runs, half = 4 * runs, half // 4


@helper
def _turn(turns: np.ndarray, k: int) -> Complex:
    return spread(turns, 4 * k), spread(turns, 4 * k + 1)


@helper
def _complex(parts: np.ndarray, at: int) -> Complex:
    return load(parts, at), load(parts, at + LANES)


@helper
def _butterfly(a: Complex, b: Complex, w: Complex) -> tuple[Complex, Complex]:
    """a + w b and a − w b."""
    x, y = b[0] * w[0] - b[1] * w[1], b[0] * w[1] + b[1] * w[0]
    return (a[0] + x, a[1] + y), (a[0] - x, a[1] - y)


@helper
def _store_pair(parts: np.ndarray, at: int, apart: int, pair: tuple[Complex, Complex]) -> None:
    store(parts, at, pair[0][0])
    store(parts, at + LANES, pair[0][1])
    store(parts, at + apart, pair[1][0])
    store(parts, at + apart + LANES, pair[1][1])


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
    odd = total * 0  # two sums, so that neither waits for the other
    for k in range(first + 1, end - 1, 2):
        odd = odd + spread(weights, row + k) * load(power, k * LANES)
        total = total + spread(weights, row + k + 1) * load(power, (k + 1) * LANES)
    if (end - first) % 2 == 0:
        odd = odd + spread(weights, row + end - 1) * load(power, (end - 1) * LANES)
    return total + odd


@helper
def _store_rows(bands: np.ndarray, out: np.ndarray, row: int) -> None:
    """The last tile of a row spills into the next row, so that one's first tile is written later."""
    width = out.shape[1]
    for lane in range(0, LANES, TILE):
        for band in range((width - 1) // TILE * TILE, -1, -TILE):
            transpose_tile(bands, band * LANES + lane, LANES, out, (row + lane) * width + band, width)
