"""Perceptual linear prediction (Hermansky 1990). From the autocorrelation on, a frame is a column."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from python_speech_features import lifter

from svkit.frontend.batch import blockwise
from svkit.frontend.product import product
from svkit.frontend.spectrum import Framing

COLUMNS = 4096  # frames in one pass of the recursions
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
    """Lags × points: the inverse DFT of a spectrum that is given from 0 to π."""
    return np.fft.irfft(np.eye(points), axis=0)[: order + 1]


def levinson(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients 1, a₁, a₂... of the all-pole model g / |A|² with this autocorrelation, and g."""
    coefficients, gain = np.zeros_like(lags), lags[0].copy()
    coefficients[0] = 1
    for order in range(1, len(lags)):
        reflection = np.einsum("kt,kt->t", coefficients[:order], lags[order:0:-1]) / -gain
        reflection = np.maximum(np.minimum(reflection, MAX_REFLECTION), -MAX_REFLECTION)
        coefficients[1 : order + 1] += reflection * coefficients[order - 1 :: -1]
        gain *= 1 - reflection**2
    return coefficients, gain


def all_pole_cepstra(coefficients: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """c₀ = log g, and n cₙ = −n aₙ − Σ k cₖ aₙ₋ₖ over 0 < k < n."""
    ranks = np.arange(len(coefficients), dtype=coefficients.dtype)[:, None]
    cepstra = -ranks * coefficients
    for n in range(2, len(cepstra)):
        cepstra[n] -= np.einsum("kt,kt->t", cepstra[1:n], coefficients[n - 1 : 0 : -1])
    cepstra[1:] /= ranks[1:]
    cepstra[0] = np.log(gain)
    return cepstra


@dataclass(frozen=True)
class Plp:
    bands: np.ndarray  # bands × FFT bins
    to_lags: np.ndarray  # lags × bands, with the cube root of each band's equal-loudness weight
    lifter: np.ndarray

    @classmethod
    def design(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        """The auditory spectrum has a point at each edge too; those two repeat their neighbours."""
        points = filters + 2 if filters else max(3, int(np.ceil(bark(high) - bark(low))) + 1)
        centres = np.linspace(bark(low), bark(high), points)[1:-1]
        inside = (framing.frequencies >= low) & (framing.frequencies <= high)
        bands = critical_band(bark(framing.frequencies) - centres[:, None]) * inside
        loudness = np.diag(np.cbrt(equal_loudness(600 * np.sinh(centres / 6))))
        to_lags = autocorrelation_matrix(points, cepstra - 1) @ np.pad(loudness, ((1, 1), (0, 0)), "edge")
        return cls(bands, to_lags.astype(np.float32), lifter(np.ones((1, cepstra)), liftering).astype(np.float32))

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        return blockwise(self._cepstra, log_bands, COLUMNS)

    def _cepstra(self, log_bands: np.ndarray) -> np.ndarray:
        lags = product(np.exp(log_bands / 3), self.to_lags.T).T.copy()  # loudness is the cube root of intensity
        return (all_pole_cepstra(*levinson(lags)) * self.lifter.T).T
