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
    samples, bounds = np.concatenate(signals, dtype=np.float32), np.cumsum([0, *map(len, signals)])
    counts, offsets = framing.count(np.diff(bounds)), np.zeros(len(signals), np.float32)
    if framing.remove_offset:
        parts = spoken or [slice(None)] * len(signals)
        spans = np.array([part.indices(len(signal))[:2] for signal, part in zip(signals, parts, strict=True)])
        _measure_offsets(samples, spans + bounds[:-1, None], offsets)
    if counts.max() <= 2 * PIECE:
        return Batch(analysis.logs(samples, bounds, offsets, counts.sum()), counts)

    def analyse(piece: tuple[int, int]) -> np.ndarray:
        row, first = piece
        start, stop = max(0, first - 1), min(first + PIECE, counts[row])  # pre-emphasis needs what went before
        ends = bounds[row] + np.array([start * framing.shift, (stop - 1) * framing.shift + framing.length])
        return analysis.logs(samples, ends, offsets[row : row + 1], stop - start)[first - start :]

    pieces = [(row, first) for row, count in enumerate(counts) for first in range(0, count, PIECE)]
    return Batch(np.concatenate([*spread(analyse, pieces)]), counts)


@compiled
def _measure_offsets(samples: np.ndarray, spans: np.ndarray, offsets: np.ndarray) -> None:
    """The mean of each span of the samples outside digital silence, which is found in blocks of sixteen."""
    for span in range(len(spans)):
        own = samples[spans[span, 0] : spans[span, 1]]
        total, count = 0.0, len(own)
        for n in range(len(own)):
            total += own[n]
        for start in range(0, len(own) - LANES + 1, LANES):
            block = load(own, start)
            count -= LANES * (at_least(block * 0, block * block) == (1 << LANES) - 1)
        offsets[span] = total / max(count, 1)
