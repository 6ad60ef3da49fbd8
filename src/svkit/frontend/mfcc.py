"""Mel cepstra as python_speech_features defines them, and the same on evenly spaced filters."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import numpy as np

from svkit.cache import note, recall
from svkit.frontend.product import product
from svkit.frontend.spectrum import Framing

FILTERS = 26


def cosine_transform(size: int) -> np.ndarray:
    """The orthonormal DCT-II of this `size`, as a matrix of bands × cepstra."""
    n = np.arange(size)
    return np.cos(np.pi * (n[:, None] + 0.5) * n / size) * np.sqrt(np.where(n, 2, 1) / size)


def sine_lifter(cepstra: int, length: int) -> np.ndarray:
    """The weight 1 + (L / 2) sin(πn / L) of each of so many `cepstra`. A `length` L of 0 gives ones."""
    return 1 + length / 2 * np.sin(np.pi * np.arange(cepstra) / max(length, 1))


def _mel_filters(*design: float) -> np.ndarray:
    """The library's. They are noted, since it loads much of SciPy, which takes as long as an hour of frames."""
    library = find_spec("python_speech_features")
    name = Path(str(library and library.origin), " ".join(map(str, design)))
    if not (bands := recall("mel-filters", name, np.__version__)):
        from python_speech_features import get_filterbanks

        note("mel-filters", name, np.__version__, bands := get_filterbanks(*design).tolist())
    return np.array(bands)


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
        bands = _mel_filters(filters or FILTERS, framing.fft_size, framing.rate, low, high)
        return cls.of(bands, cepstra, liftering)

    @classmethod
    def linear(cls, framing: Framing, filters: int, low: float, high: float, cepstra: int, liftering: int) -> Self:
        """LFCC: triangles of one width in hertz, which resolve the upper formants better. See `design`."""
        edges, width = np.linspace(low, high, (filters or FILTERS) + 2, retstep=True)
        return cls.of(np.maximum(0, 1 - abs(framing.frequencies - edges[1:-1, None]) / width), cepstra, liftering)

    @classmethod
    def of(cls, bands: np.ndarray, cepstra: int, liftering: int) -> Self:
        cosines = cosine_transform(len(bands))[:, :cepstra]
        return cls(bands, (cosines * sine_lifter(cosines.shape[1], liftering)).astype(np.float32))

    def __call__(self, log_bands: np.ndarray) -> np.ndarray:
        return product(log_bands, self.transform)
