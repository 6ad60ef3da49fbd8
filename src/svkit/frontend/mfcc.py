"""Mel cepstra as python_speech_features defines them."""

import numpy as np
from python_speech_features import get_filterbanks, lifter
from scipy.fft import dct

from svkit.frontend.spectrum import Framing


def mel_bands(framing: Framing, filters: int, low: float, high: float) -> np.ndarray:
    return get_filterbanks(filters, framing.fft_size, framing.rate, low, high)


def cosine_transform(bands: int, cepstra: int) -> np.ndarray:
    """The matrix that takes log energies to cepstra."""
    return dct(np.eye(bands), norm="ortho")[:, :cepstra]


def lifter_weights(cepstra: int, length: int) -> np.ndarray:
    return lifter(np.ones((1, cepstra)), length)[0]
