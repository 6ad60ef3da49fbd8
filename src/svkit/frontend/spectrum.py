"""From samples to the energy in each band of each frame. MFCC and PLP differ here only in their bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from svkit.frontend.batch import BLOCK, Batch, blockwise

WINDOWS = {"hamming": np.hamming, "hann": np.hanning, "rectangular": np.ones}
FLOOR = 1e-6  # of a band's energy; far below the rounding noise of 16-bit samples, which is 0.08
HUM_HZ = 150


@dataclass(frozen=True)
class Framing:
    """Sizes are in samples."""

    rate: int
    length: int
    shift: int
    fft_size: int
    window: str
    preemphasis: float

    @property
    def frequencies(self) -> np.ndarray:
        return np.fft.rfftfreq(self.fft_size, 1 / self.rate)

    def count(self, samples: np.ndarray) -> np.ndarray:
        """Only whole frames count, as in Kaldi."""
        return np.maximum(0, (samples - self.length) // self.shift + 1)


def power_weights(framing: Framing) -> np.ndarray:
    """The band that gives a frame's mean squared sample, without pre-emphasis, offset or mains hum."""
    frequencies = framing.frequencies
    emphasis = np.abs(1 - framing.preemphasis * np.exp(2j * np.pi * frequencies / framing.rate)) ** 2
    window = WINDOWS[framing.window](framing.length)
    return np.divide(2 / (window @ window), emphasis, out=np.zeros_like(emphasis), where=frequencies >= HUM_HZ)


def band_energies(signals: Sequence[np.ndarray], framing: Framing, bands: np.ndarray) -> Batch:
    """The power spectrum |FFT|² / N of each frame, summed with the weights `bands` (bands × bins)."""
    window = WINDOWS[framing.window](framing.length).astype(np.float32)
    weights = np.repeat(bands.T / framing.fft_size, 2, axis=0).astype(np.float32)  # for real and imaginary parts
    padded = np.zeros((BLOCK, framing.fft_size), np.float32)

    def analyse(frames: np.ndarray) -> np.ndarray:
        np.multiply(frames, window, out=padded[:, : framing.length])
        parts = rfft(padded).view(np.float32)
        return np.maximum(np.square(parts, out=parts) @ weights, FLOOR)

    # Each signal starts on a multiple of the shift, so one strided view frames them all.
    lengths = np.array([len(signal) for signal in signals])
    counts, slots = framing.count(lengths), -(-lengths // framing.shift)
    firsts = np.cumsum(slots) - slots
    samples = np.zeros(slots.sum() * framing.shift + framing.length, np.float32)
    for signal, start in zip(signals, (firsts * framing.shift).tolist(), strict=True):
        preemphasise(signal, framing.preemphasis, samples[start : start + len(signal)])
    energies = blockwise(analyse, sliding_window_view(samples, framing.length)[:: framing.shift][:-1])
    return Batch(energies, slots).select(np.arange(len(energies)) < np.repeat(firsts + counts, slots))


def preemphasise(signal: np.ndarray, coefficient: float, out: np.ndarray) -> None:
    """y[n] = x[n] − a x[n − 1], into zeros."""
    np.multiply(signal[:-1], np.float32(-coefficient), out=out[1:])
    out += signal
