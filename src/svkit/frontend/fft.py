"""Framing and the FFT, for many frames at once.

Frames lie side by side, so that each step is one vector loop whatever the transform's size. A library's FFT, which
takes frames one by one, costs more than all the rest of the front end.
"""

import numpy as np

from svkit.frontend.product import product
from svkit.gmm.memory import aligned_zeros
from svkit.jit import compiled

LANES = 64  # frames in a block


def band_energies(
    samples: np.ndarray, shift: int, preemphasis: float, window: np.ndarray, size: int, weights: np.ndarray
) -> np.ndarray:
    """|FFT|² of each frame, times `weights` (bins × bands), for as many whole blocks of frames as there are.

    The first sample serves only the pre-emphasis. `size` is a power of two.
    """
    order = np.zeros(1, int)  # the bit-reversed order, in which the transform leaves its bins
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    turns = np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size).astype(np.complex64)
    weights = np.ascontiguousarray(weights, np.float32)
    parts, power = aligned_zeros((2, len(order) * LANES), np.float32), aligned_zeros((len(turns), LANES), np.float32)
    window = window.astype(np.float32)
    return product(_analyse(samples, shift, np.float32(preemphasis), window, order, turns, parts, power), weights)


def samples_needed(frames: int, shift: int, length: int) -> int:
    return 1 + (-(-frames // LANES) * LANES + length // shift) * shift


@compiled
def _analyse(
    samples: np.ndarray,
    shift: int,
    preemphasis: np.float32,
    window: np.ndarray,
    order: np.ndarray,
    turns: np.ndarray,
    parts: np.ndarray,
    power: np.ndarray,
) -> np.ndarray:
    overlap = len(window) // shift
    energies = np.empty(((len(samples) - 1) // shift - overlap, len(turns)), np.float32)
    phases = np.empty((shift, LANES + overlap), np.float32)
    for first in range(0, len(energies), LANES):
        _preemphasise(samples[first * shift :], preemphasis, phases)
        _frame(phases, window, parts)
        _transform(parts[0], parts[1], order, turns)
        _power(parts[0], parts[1], order, turns, power)
        energies[first : first + LANES] = power.T
    return energies


@compiled
def _preemphasise(samples: np.ndarray, coefficient: np.float32, phases: np.ndarray) -> None:
    """y[n] = x[n] − a x[n − 1], with one shift of samples in each column."""
    shift = len(phases)
    for column in range(phases.shape[1]):
        own = samples[column * shift :]
        previous = np.float32(own[0])
        for phase in range(shift):
            sample = np.float32(own[phase + 1])
            phases[phase, column] = sample - coefficient * previous
            previous = sample


@compiled
def _frame(phases: np.ndarray, window: np.ndarray, parts: np.ndarray) -> None:
    """Windowed and padded frames, with even samples as real parts and odd ones as imaginary parts."""
    for n in range(parts.size // LANES):
        inside = min(n, len(window) - 1)
        weight = window[n] if n == inside else np.float32(0)
        source, row = phases[inside % len(phases), inside // len(phases) :], parts[n % 2, n // 2 * LANES :]
        for lane in range(LANES):
            row[lane] = weight * source[lane]


@compiled
def _transform(real: np.ndarray, imaginary: np.ndarray, order: np.ndarray, turns: np.ndarray) -> None:
    """A complex radix-2 FFT in place, arranged so that a run of butterflies shares one twiddle factor."""
    runs, half = 1, len(real) // 2
    while half >= LANES:
        for run in range(runs):
            turn, low = turns[2 * order[2 * run]], 2 * run * half
            a, b, c, d = real[low:], imaginary[low:], real[low + half :], imaginary[low + half :]
            for i in range(half):
                x, y = c[i] * turn.real - d[i] * turn.imag, c[i] * turn.imag + d[i] * turn.real
                a[i], b[i], c[i], d[i] = a[i] + x, b[i] + y, a[i] - x, b[i] - y
        runs, half = 2 * runs, half // 2


@compiled
def _power(real: np.ndarray, imaginary: np.ndarray, order: np.ndarray, turns: np.ndarray, power: np.ndarray) -> None:
    """|X[k]|², where 2 X[k] = Z[k] + Z*[−k] − i w^k (Z[k] − Z*[−k])."""
    for k in range(len(turns)):
        own, mirror = order[k % len(order)] * LANES, order[-k % len(order)] * LANES
        a, b, c, d = real[own:], imaginary[own:], real[mirror:], imaginary[mirror:]
        turn, row = turns[k], power[k]
        for i in range(LANES):
            odd_real, odd_imaginary = b[i] + d[i], c[i] - a[i]
            x = a[i] + c[i] + odd_real * turn.real - odd_imaginary * turn.imag
            y = b[i] - d[i] + odd_real * turn.imag + odd_imaginary * turn.real
            row[i] = np.float32(0.25) * (x * x + y * y)
