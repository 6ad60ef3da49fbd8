"""Mel cepstra as python_speech_features defines them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from python_speech_features import get_filterbanks, lifter
from scipy.fft import dct

from svkit.frontend.batch import blockwise
from svkit.frontend.spectrum import Framing

FILTERS = 26


@dataclass(frozen=True)
class Mfcc:
    bands: np.ndarray  # bands × FFT bins
    transform: np.ndarray  # bands × cepstra

    @classmethod
    def design(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        bands = get_filterbanks(filters or FILTERS, framing.fft_size, framing.rate, low, high)
        cosines = dct(np.eye(len(bands)), norm="ortho")[:, :cepstra]
        return cls(bands, lifter(cosines, liftering).astype(np.float32))

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        return blockwise(lambda block: block @ self.transform, log_bands)
