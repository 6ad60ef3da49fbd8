"""Mel cepstra as python_speech_features defines them, and the same on evenly spaced filters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from python_speech_features import get_filterbanks, lifter
from scipy.fft import dct

from svkit.frontend.product import product
from svkit.frontend.spectrum import Framing

FILTERS = 26


@dataclass(frozen=True)
class Mfcc:
    bands: np.ndarray  # bands × FFT bins
    transform: np.ndarray  # bands × cepstra

    @classmethod
    def design(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        """Mel filters, and the transform from their log energies to cepstra.

        Args:
            framing: it gives the frequencies of the FFT's bins.
            filters: how many; 0 for the usual number.
            low: the lower edge of the first, in Hz.
            high: the upper edge of the last.
            cepstra: how many coefficients a frame has, counting c0.
            liftering: the length of the sine lifter; 0 for none.
        """
        bands = get_filterbanks(filters or FILTERS, framing.fft_size, framing.rate, low, high)
        return cls.of(bands, cepstra, liftering)

    @classmethod
    def linear(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        """LFCC: triangles of one width in hertz, which resolve the upper formants better. See `design`."""
        edges, width = np.linspace(low, high, (filters or FILTERS) + 2, retstep=True)
        return cls.of(np.maximum(0, 1 - abs(framing.frequencies - edges[1:-1, None]) / width), cepstra, liftering)

    @classmethod
    def of(cls, bands: np.ndarray, cepstra: int, liftering: int) -> Self:
        cosines = dct(np.eye(len(bands)), norm="ortho")[:, :cepstra]
        return cls(bands, lifter(cosines, liftering).astype(np.float32))

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        return product(log_bands, self.transform)
