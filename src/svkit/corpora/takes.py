"""Finding copies of one take by their sound: in another format, at another rate or level, or cut a little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.corpora.protocol import recording

RATE = 2000  # every codec keeps the shape of the wave below 1 kHz
SECONDS = 10.0  # of each recording
HOP = 20  # samples in a step of the loudness
LEAST_SHARED = 0.6  # of the shorter recording
ALIKE = 0.8  # the least correlation; copies through MP3, AAC, Opus and AMR have 0.88 or more


@dataclass(frozen=True)
class Sketch:
    """The low band of a recording's start."""

    loudness: np.ndarray  # with no mean
    wave: np.ndarray  # evened out, so that no single vowel decides

    @classmethod
    def of(cls, path: Path, seconds: float) -> Self:
        """Of the file at `path`, which lasts so many `seconds`."""
        start = recording(path.name, "", path)._replace(end=SECONDS if seconds > SECONDS else None)
        (samples,) = read_utterances([start], AudioOptions(RATE, "mix", upsample=True))
        steps = np.diff(samples, prepend=samples[:1])[: len(samples) // HOP * HOP].reshape(-1, HOP)
        if not steps.any():
            return cls(np.zeros(1), np.zeros(HOP))
        level = steps.std(axis=1)
        loudness = np.sqrt(level)
        return cls(loudness - loudness.mean(), (steps / (level + level.max() / 10)[:, None]).ravel())


def find_takes(sketches: Sequence[Sketch]) -> Iterator[tuple[int, int]]:
    """The pairs of `sketches`, by their places, that are of one take. The loudness is the quick test."""
    size = _fft_size(2 * max(len(sketch.loudness) for sketch in sketches))
    spectra = np.array([np.fft.rfft(sketch.loudness.astype(np.float32), size) for sketch in sketches])
    for first, ours in enumerate(sketches):
        products = np.fft.irfft(spectra[first] * spectra[first + 1 :].conj(), size)
        for second, (theirs, row) in enumerate(zip(sketches[first + 1 :], products, strict=True), first + 1):
            lag = (int(row.argmax()) + size // 2) % size - size // 2
            loudness = _shared(ours.loudness, theirs.loudness, lag)
            if (
                len(loudness[0]) >= LEAST_SHARED * min(len(ours.loudness), len(theirs.loudness))
                and row.max() > ALIKE * _norms(*loudness)
                and _wave_likeness(*_shared(ours.wave, theirs.wave, lag * HOP)) > _least(len(loudness[0]))
            ):
                yield first, second


def _least(steps: int) -> float:
    """One vowel can be much like another of the same speaker."""
    return ALIKE if steps * HOP > RATE / 2 else (3 + ALIKE) / 4


def _shared(first: np.ndarray, second: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    first, second = first[max(lag, 0) :], second[max(-lag, 0) :]
    return first[: len(second)], second[: len(first)]


def _wave_likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The peak of their correlation's envelope, which ignores a codec's shift of phase."""
    size = _fft_size(len(first) + 2 * HOP)
    analytic = 2 * np.fft.ifft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj(), size)
    return float(np.abs(analytic).max()) / _norms(first, second)


def _norms(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.sqrt((first @ first) * (second @ second))) + 1e-9


def _fft_size(least: int) -> int:
    return 1 << (least - 1).bit_length()
