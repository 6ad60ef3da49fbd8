"""From samples to the log energy in each band of each frame. MFCC and PLP differ here only in their bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend import fft
from svkit.frontend.batch import Batch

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
    firsts = np.cumsum(slots) - slots
    kind = np.int16 if all(signal.itemsize == 2 for signal in signals) else np.float32
    samples = np.zeros(fft.samples_needed(slots.sum(), framing.shift, framing.length), kind)
    for signal, start in zip(signals, (1 + firsts * framing.shift).tolist(), strict=True):
        samples[start : start + len(signal)] = signal

    window, weights = WINDOWS[framing.window](framing.length), bands.T / framing.fft_size
    energies = fft.band_energies(samples, framing.shift, framing.preemphasis, window, framing.fft_size, weights)
    logs = np.log(np.maximum(energies, FLOOR, out=energies), out=energies)[: slots.sum()]
    return Batch(logs, slots).select(np.arange(len(logs)) < np.repeat(firsts + framing.count(lengths), slots))
