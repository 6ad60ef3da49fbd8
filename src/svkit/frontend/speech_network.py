"""The network behind `speech.find_speech`: what it hears, and its layers. recipes/speech-detector trains it.

Its inputs are ratios of energies within a second, so neither the level nor distant sounds move its output.
It uses NumPy alone, since starting numba would take longer than checking a recording.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

RATE = 8000
LENGTH, STEP = 256, 240  # samples in a spectrum, and from one to the next
FRAMES_A_STEP = 3  # of 10 ms
WINDOW = np.hanning(LENGTH + 1)[:-1].astype(np.float32)
SINGLE_BINS = 40  # bands of one FFT bin, which resolve the harmonics up to 1.3 kHz
EDGES = np.r_[2 : 2 + SINGLE_BINS, np.rint(np.geomspace(2 + SINGLE_BINS, 118, 25)).astype(int)]
BINS = np.arange(LENGTH // 2 + 1)
BANDS = ((EDGES[:-1] <= BINS[:, None]) & (BINS[:, None] < EDGES[1:])).astype(np.float32)  # bins × bands
NEARBY = 16  # steps on each side, over which the loudest and the quietest are taken
DEPTH = np.float32(1e-6)  # nothing is heard that lies further below the loudest nearby step
SILENCE = np.float32(1e-12)
LAGS = (1, 2, 4, 6)  # steps over which spectra are compared
DILATIONS = (1, 2, 4, 8, 16)
INPUTS = BANDS.shape[1] + 4 + len(LAGS)
WEIGHTS = Path(__file__).with_suffix(".npz")


def band_energies(samples: np.ndarray) -> np.ndarray:
    """Steps × bands, for each whole window of float32 samples at `RATE`."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, LENGTH)[::STEP]
    parts = np.fft.rfft(frames * WINDOW, norm="forward").astype(np.complex64, copy=False).view(np.float32)
    parts *= parts
    return (parts[:, ::2] + parts[:, 1::2]) @ BANDS


def network_inputs(energies: np.ndarray) -> np.ndarray:
    """Steps × `INPUTS`, from `band_energies`: the spectrum's shape, its level, and how long its ripple lasts.

    The ripple of a tone or a note stays in place, that of a voice glides, and that of noise is new at each step.
    """
    bands = energies.shape[1]
    average = np.full(bands, 1 / bands, np.float32)
    total = energies @ average + SILENCE
    loudest = _nearby(np.maximum, total)
    logs = np.log(energies + (DEPTH * loudest)[:, None])
    level = logs @ average
    inputs = np.zeros((len(logs), INPUTS), np.float32)
    inputs[:, :bands] = (logs - level[:, None]) * np.float32(0.4)
    inputs[:, bands] = np.log(total / loudest + DEPTH) / 4 + 1
    inputs[:, bands + 1] = (level - _nearby(np.minimum, level)) / 4 - 1
    inputs[1:, bands + 2] = np.tanh(np.diff(level) / 2) * 2

    ripple = logs[:, 2 : SINGLE_BINS - 2] * 2 - logs[:, : SINGLE_BINS - 4] - logs[:, 4:SINGLE_BINS]
    size = np.sqrt(np.einsum("tb,tb->t", ripple, ripple) + 1)
    inputs[:, bands + 3] = size / 12 - 2
    for column, lag in enumerate(LAGS, bands + 4):
        likeness = np.einsum("tb,tb->t", ripple[lag:], ripple[:-lag]) / (size[lag:] * size[:-lag])
        inputs[lag // 2 : lag // 2 + len(likeness), column] = 2 * likeness
    return inputs


def _nearby(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The maximum or minimum within `NEARBY` steps of each, by doubling."""
    values = np.concatenate([values[:1].repeat(NEARBY), values, values[-1:].repeat(NEARBY)])
    for width in (*(1 << power for power in range(NEARBY.bit_length())), 1):
        values = extreme(values[:-width], values[width:])
    return values


@dataclass(frozen=True)
class SpeechNetwork:
    """A linear layer, residual layers of dilated convolutions along time, and a linear layer."""

    first: np.ndarray  # inputs × units
    taps: np.ndarray  # layers × (earlier, now, later) × units × units
    biases: np.ndarray  # layers × units
    last: np.ndarray  # units × the frames of a step
    last_bias: np.ndarray

    @classmethod
    @cache
    def shipped(cls) -> Self:
        with np.load(WEIGHTS) as arrays:
            return cls(**{name: arrays[name].astype(np.float32) for name in arrays})

    def states(self, inputs: np.ndarray, sequences: int = 1) -> list[np.ndarray]:
        """The units before each residual layer, and after the last.

        Args:
            inputs: a row for each step.
            sequences: how many sequences take turns in the rows, which training uses.
        """
        states = [inputs @ self.first]
        for (earlier, now, later), bias, dilation in zip(self.taps, self.biases, DILATIONS, strict=True):
            state, shift = states[-1], dilation * sequences
            sums = state @ now
            sums[shift:] += state[:-shift] @ earlier
            sums[:-shift] += state[shift:] @ later
            sums += bias
            np.maximum(sums, 0, out=sums)
            sums += state
            states.append(sums)
        return states

    def log_odds(self, state: np.ndarray) -> np.ndarray:
        """Steps × frames: the log odds that each frame is speech, from the last of `states`."""
        return state @ self.last + self.last_bias


def odds_of(samples: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Steps × frames: the log odds that each frame is speech, by the shipped network.

    Args:
        samples: several signals at `RATE`, end to end, as float32.
        bounds: where each starts, and where the last one ends.
    """
    network = SpeechNetwork.shipped()
    inputs = (network_inputs(band_energies(signal)) for signal in np.split(samples, bounds[1:-1]))
    return np.concatenate([network.log_odds(network.states(own)[-1]) for own in inputs])
