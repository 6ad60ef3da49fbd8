"""From samples to the log energy in each band of each frame. MFCC and PLP differ here only in their bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend.batch import Batch
from svkit.frontend.fbank import WINDOWS
from svkit.frontend.fft import BandAnalysis, offset_of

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
    remove_offset: bool = False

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


def log_energies(
    signals: Sequence[np.ndarray], framing: Framing, bands: np.ndarray, spoken: Sequence[slice] | None = None
) -> Batch:
    """The log of each frame's power spectrum |FFT|² / N, summed in bands.

    Args:
        signals: the samples of each utterance.
        framing: how they are cut into frames.
        bands: the weights, bands × bins.
        spoken: the part of each signal in which its offset is measured; by default, all.
    """
    window = WINDOWS[framing.window](framing.length)
    weights = bands / framing.fft_size
    analysis = BandAnalysis.design(window, framing.shift, weights, framing.preemphasis)
    counts = framing.count(np.array([len(signal) for signal in signals]))
    energies = np.empty((counts.sum(), len(bands)), np.float32)
    parts = spoken or [slice(None)] * len(signals)
    for signal, part, end, count in zip(signals, parts, np.cumsum(counts).tolist(), counts.tolist(), strict=True):
        samples = signal.astype(np.float32)
        offset = offset_of(samples[part]) if framing.remove_offset else 0
        analysis.by_frame(samples, energies[end - count : end], offset)
    return Batch(np.log(np.maximum(energies, FLOOR, out=energies), out=energies), counts)
