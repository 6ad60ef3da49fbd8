"""From samples to the log energy in each band of each frame. MFCC and PLP differ here only in their bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from svkit.frontend.batch import BLOCK, Batch

WINDOWS: dict[str, Callable[[int], np.ndarray]] = {"hamming": np.hamming, "hann": np.hanning, "rectangular": np.ones}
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


def flat_weights(framing: Framing) -> np.ndarray:
    """Each bin's share in a frame's mean squared sample, without pre-emphasis, offset or mains hum."""
    frequencies = framing.frequencies
    emphasis = np.abs(1 - framing.preemphasis * np.exp(2j * np.pi * frequencies / framing.rate)) ** 2
    window = WINDOWS[framing.window](framing.length)
    return np.divide(2 / (window @ window), emphasis, out=np.zeros_like(emphasis), where=frequencies >= HUM_HZ)


def log_energies(signals: Sequence[np.ndarray], framing: Framing, bands: np.ndarray) -> Batch:
    """The log of each frame's power spectrum |FFT|² / N, summed with the weights `bands` (bands × bins)."""
    # Each signal starts on a multiple of the shift and after a zero, so that all can be framed as one.
    lengths = np.array([len(signal) for signal in signals])
    slots = lengths // framing.shift + 1
    firsts, blocks = np.cumsum(slots) - slots, -(-slots.sum() // BLOCK)
    samples = np.zeros(1 + blocks * BLOCK * framing.shift + framing.length, np.result_type(*{s.dtype for s in signals}))
    for signal, start in zip(signals, (1 + firsts * framing.shift).tolist(), strict=True):
        samples[start : start + len(signal)] = signal

    window = WINDOWS[framing.window](framing.length).astype(np.float32)
    weights = np.repeat(bands.T / framing.fft_size, 2, axis=0).astype(np.float32)  # for real and imaginary parts
    emphasised = np.empty((BLOCK - 1) * framing.shift + framing.length, np.float32)
    frames = sliding_window_view(emphasised, framing.length)[:: framing.shift]
    padded = np.zeros((BLOCK, framing.fft_size), np.float32)
    energies = np.empty((blocks * BLOCK, len(bands)), np.float32)
    for first in range(0, len(energies), BLOCK):
        preemphasise(samples[first * framing.shift :][: len(emphasised) + 1], framing.preemphasis, emphasised)
        np.multiply(frames, window, out=padded[:, : framing.length])
        parts = rfft(padded).view(np.float32)
        np.matmul(np.square(parts, out=parts), weights, out=energies[first : first + BLOCK])

    logs = np.log(np.maximum(energies, FLOOR, out=energies), out=energies)[: slots.sum()]
    return Batch(logs, slots).select(np.arange(len(logs)) < np.repeat(firsts + framing.count(lengths), slots))


def preemphasise(samples: np.ndarray, coefficient: float, out: np.ndarray) -> None:
    """y[n] = x[n] − a x[n − 1], from the second sample on."""
    samples = samples.astype(np.float32, copy=False)
    np.multiply(samples[:-1], np.float32(-coefficient), out=out)
    out += samples[1:]
