"""Perceptual linear prediction (Hermansky 1990)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.frontend.mfcc import sine_lifter
from svkit.frontend.product import product
from svkit.frontend.spectrum import Framing
from svkit.jit import compiled, helper
from svkit.jit.simd import LANES, Lanes, higher, load, lower, store

MAX_REFLECTION = 0.9999  # rounding must not make the model unstable


def bark(hertz: np.ndarray | float) -> np.ndarray:
    return 6 * np.arcsinh(np.divide(hertz, 600))


def critical_band(distance: np.ndarray) -> np.ndarray:
    """The weight of a frequency so many Bark above a band's centre: 10 dB a Bark below it, and 25 above."""
    slopes = 10 ** np.minimum(0, np.minimum(distance + 0.5, -2.5 * (distance - 0.5)))
    return np.where((distance >= -2.5) & (distance <= 1.3), slopes, 0)


def equal_loudness(hertz: np.ndarray) -> np.ndarray:
    """The ear's sensitivity at about 40 dB."""
    square = (2 * np.pi * hertz) ** 2
    return (square + 56.8e6) * square**2 / ((square + 6.3e6) ** 2 * (square + 0.38e9))


def autocorrelation_matrix(points: int, order: int) -> np.ndarray:
    """The inverse DFT, up to the lag `order`, of a spectrum that is given at so many `points` from 0 to π."""
    return np.fft.irfft(np.eye(points), axis=0)[: order + 1]


def all_pole_cepstra(lags: np.ndarray) -> np.ndarray:
    """The cepstra of the all-pole model g / |A|² that has each row of `lags` as its autocorrelation."""
    cepstra = np.empty_like(lags)
    _all_pole_cepstra(lags, np.ones((3, lags.shape[1], LANES), lags.dtype), cepstra)
    cepstra[:, 0] = np.log(cepstra[:, 0])
    return cepstra


@compiled
def _all_pole_cepstra(lags: np.ndarray, work: np.ndarray, cepstra: np.ndarray) -> None:
    """Sixteen frames at a time, each a column of `work`. The first cepstrum is left as g."""
    columns, coefficients, sums = work[0], work[1], work[2]
    for first in range(0, len(lags), LANES):
        for lane in range(min(LANES, len(lags) - first)):
            for n in range(lags.shape[1]):
                columns[n, lane] = lags[first + lane, n]
        store(sums, 0, _levinson(columns, coefficients))
        _cepstral_recursion(coefficients, sums)
        for lane in range(min(LANES, len(lags) - first)):
            for n in range(lags.shape[1]):
                cepstra[first + lane, n] = sums[n, lane]


@helper
def _levinson(lags: np.ndarray, a: np.ndarray) -> Lanes:
    """Fill in the model's coefficients a₁, a₂..., and return its gain g."""
    gain = load(lags, 0)
    for order in range(1, len(lags)):
        error = load(lags, order * LANES)
        for k in range(1, order):
            error = error + load(a, k * LANES) * load(lags, (order - k) * LANES)
        reflection = higher(lower(0 - error / gain, MAX_REFLECTION), -MAX_REFLECTION)
        for k in range(1, order // 2 + 1):
            low, high = load(a, k * LANES), load(a, (order - k) * LANES)
            store(a, k * LANES, low + reflection * high)
            store(a, (order - k) * LANES, high + reflection * low)
        store(a, order * LANES, reflection)
        gain = gain * (1 - reflection * reflection)
    return gain


@helper
def _cepstral_recursion(a: np.ndarray, c: np.ndarray) -> None:
    """n cₙ = −n aₙ − Σ k cₖ aₙ₋ₖ over 0 < k < n."""
    for n in range(1, len(a)):
        total = load(a, n * LANES) * n
        for k in range(1, n):
            total = total + load(c, k * LANES) * k * load(a, (n - k) * LANES)
        store(c, n * LANES, total * (-1 / n))


@dataclass(frozen=True)
class Plp:
    bands: np.ndarray  # bands × FFT bins
    to_lags: np.ndarray  # lags × bands, with the cube root of each band's equal-loudness weight
    lifter: np.ndarray

    @classmethod
    def design(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        """As `Mfcc.design`. The auditory spectrum has a point at each edge too, which repeats its neighbour."""
        points = filters + 2 if filters else max(3, int(np.ceil(bark(high) - bark(low))) + 1)
        centres = np.linspace(bark(low), bark(high), points)[1:-1]
        inside = (framing.frequencies >= low) & (framing.frequencies <= high)
        bands = critical_band(bark(framing.frequencies) - centres[:, None]) * inside
        loudness = np.diag(np.cbrt(equal_loudness(600 * np.sinh(centres / 6))))
        to_lags = autocorrelation_matrix(points, cepstra - 1) @ np.pad(loudness, ((1, 1), (0, 0)), "edge")
        return cls(bands, to_lags.astype(np.float32), sine_lifter(cepstra, liftering).astype(np.float32))

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        loudness = np.exp(log_bands * np.float32(1 / 3))  # the cube root of intensity
        return all_pole_cepstra(product(loudness, self.to_lags.T)) * self.lifter
