"""From samples to the log energy in each band of each frame. MFCC and PLP differ here only in their bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend.batch import PIECE, Batch
from svkit.frontend.fbank import WINDOWS
from svkit.frontend.fft import BandAnalysis
from svkit.jit import compiled
from svkit.jit.simd import LANES, at_least, load
from svkit.threads import spread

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
    analysis = BandAnalysis.design(window, framing.shift, bands / framing.fft_size, framing.preemphasis)
    bounds, parts = np.cumsum([0, *map(len, signals)]), spoken or [slice(None)] * len(signals)
    counts, offsets = framing.count(np.diff(bounds)), np.zeros(len(signals), np.float32)
    if counts.max() > 2 * PIECE:
        logs = [_long_logs(analysis, framing, signal, part) for signal, part in zip(signals, parts, strict=True)]
        return Batch(logs[0] if len(logs) == 1 else np.concatenate(logs), counts)
    samples = np.concatenate(signals, dtype=np.float32)
    if framing.remove_offset:
        spans = np.array([part.indices(len(signal))[:2] for signal, part in zip(signals, parts, strict=True)])
        offsets[:] = _mean(_sounding_sums(samples, spans + bounds[:-1, None]))
    return Batch(analysis.logs(samples, bounds, offsets, counts.sum()), counts)


def _long_logs(analysis: BandAnalysis, framing: Framing, signal: np.ndarray, spoken: slice) -> np.ndarray:
    """The same for one signal, in pieces that idle threads can take."""
    logs = np.empty((int(framing.count(np.array(len(signal)))), len(analysis.weights)), np.float32)
    offset, heard, size = np.zeros(1, np.float32), signal[spoken], PIECE * framing.shift // LANES * LANES

    def measure(start: int) -> np.ndarray:
        piece = heard[start : start + size].astype(np.float32)
        return _sounding_sums(piece, np.array([[0, len(piece)]]))

    def analyse(first: int) -> None:
        start, stop = max(0, first - 1), min(first + PIECE, len(logs))  # pre-emphasis needs what went before
        piece = signal[start * framing.shift : (stop - 1) * framing.shift + framing.length].astype(np.float32)
        logs[first:stop] = analysis.logs(piece, np.array([0, len(piece)]), offset, stop - start)[first - start :]

    if framing.remove_offset:
        offset[:] = _mean(sum(spread(measure, range(0, len(heard), size)), np.zeros((2, 1))))
    list(spread(analyse, range(0, len(logs), PIECE)))
    return logs


def _mean(sums: np.ndarray) -> np.ndarray:
    return sums[0] / np.maximum(sums[1], 1)


@compiled
def _sounding_sums(samples: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Each span's sum, and its count of samples outside digital silence, which is found in blocks of sixteen."""
    sums = np.empty((2, len(spans)))
    for span in range(len(spans)):
        own = samples[spans[span, 0] : spans[span, 1]]
        total, count = 0.0, len(own)
        for n in range(len(own)):
            total += own[n]
        for start in range(0, len(own) - LANES + 1, LANES):
            block = load(own, start)
            count -= LANES * (at_least(block * 0, block * block) == (1 << LANES) - 1)
        sums[0, span], sums[1, span] = total, count
    return sums
