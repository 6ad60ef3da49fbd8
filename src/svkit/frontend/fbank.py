"""Kaldi's log mel filterbanks, as `compute-fbank-feats --dither=0` gives them. Pretrained networks take these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svkit.frontend.batch import in_pieces

WINDOWS: dict[str, Callable[[int], np.ndarray]] = {
    "povey": lambda length: np.hanning(length) ** 0.85,
    "hamming": np.hamming,
    "hann": np.hanning,
    "rectangular": np.ones,
}
FLOOR = np.finfo(np.float32).eps  # of a band's energy
BLOCK = 256  # frames whose spectra stay in the cache; with fewer, threads wait on each other for the interpreter


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def mel_triangles(bins_hz: np.ndarray, low_hz: float, high_hz: float, bands: int) -> np.ndarray:
    """Each bin's weight in each band. The sides are straight on the mel scale, and no edge is rounded to a bin."""
    edges = np.linspace(mel(low_hz), mel(high_hz), bands + 2)
    return np.maximum(0, 1 - np.abs(mel(bins_hz)[:, None] - edges[1:-1]) / (edges[1] - edges[0])).astype(np.float32)


@dataclass(frozen=True)
class Filterbank:
    """Call it on a signal to get its frames × bands. The defaults are Kaldi's, but for the number of bands."""

    rate: int = 16_000
    bands: int = 80
    window: str = "povey"
    frame_ms: float = 25.0
    shift_ms: float = 10.0
    preemphasis: float = 0.97
    low_hz: float = 20.0
    high_hz: float = 0.0  # 0 is half the rate
    gain: float = 1.0  # multiplies the samples, which matters only where a band reaches the floor
    remove_mean: bool = True  # of each frame

    @property
    def length(self) -> int:
        return int(self.rate * self.frame_ms / 1000)

    @property
    def shift(self) -> int:
        return int(self.rate * self.shift_ms / 1000)

    @property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length()

    @property
    def bins_hz(self) -> np.ndarray:
        return np.fft.rfftfreq(self.fft_size, 1 / self.rate)

    @cached_property
    def triangles(self) -> np.ndarray:
        """Bins × bands."""
        return mel_triangles(self.bins_hz, self.low_hz, self.high_hz or self.rate / 2, self.bands)

    @cached_property
    def taper(self) -> np.ndarray:
        return WINDOWS[self.window](self.length)

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        """The log energy of each band in each whole frame of `signal`, whose samples are in the 16-bit range."""
        if len(signal) < self.length:
            return np.zeros((0, self.bands), np.float32)
        frames = sliding_window_view(signal, self.length)[:: self.shift]
        window = (self.gain * self.taper).astype(np.float32)

        def logs(rows: np.ndarray) -> np.ndarray:
            blocks = (self._power(rows[start : start + BLOCK], window) for start in range(0, len(rows), BLOCK))
            return np.log(np.maximum(np.concatenate([power @ self.triangles for power in blocks]), FLOOR))

        return in_pieces(logs, frames, 16 * BLOCK)

    def _power(self, frames: np.ndarray, window: np.ndarray) -> np.ndarray:
        """|FFT|² of each frame, which is pre-emphasised on its own."""
        centred = frames.astype(np.float32)
        if self.remove_mean:
            centred -= centred.mean(axis=1, keepdims=True)
        centred[:, 1:] -= np.float32(self.preemphasis) * centred[:, :-1]
        centred[:, 0] *= np.float32(1 - self.preemphasis)
        spectra = np.fft.rfft(centred * window, self.fft_size)
        return spectra.real**2 + spectra.imag**2


class SlaneyFilterbank(Filterbank):
    """With librosa's filters and window, which NeMo's networks were trained on."""

    @cached_property
    def triangles(self) -> np.ndarray:
        """The edges are evenly spaced up to 1 kHz, and in a constant ratio above. Each triangle has an area of 1."""
        ends = np.array([self.low_hz, self.high_hz or self.rate / 2]) / 1000
        growth = np.log(6.4) / 1.8
        low, high = np.minimum(ends, 1) + np.log(np.maximum(ends, 1)) / growth
        scale = np.linspace(low, high, self.bands + 2)
        edges = 1000 * np.where(scale < 1, scale, np.exp(growth * (scale - 1)))
        bands = [np.interp(self.bins_hz, own, [0, 2 / (own[2] - own[0]), 0]) for own in sliding_window_view(edges, 3)]
        return np.column_stack(bands).astype(np.float32)

    @cached_property
    def taper(self) -> np.ndarray:
        """Periodic: it lacks the last point of a symmetric window."""
        return WINDOWS[self.window](self.length + 1)[:-1]
