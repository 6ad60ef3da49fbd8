"""Where a recording may have several voices, by its cepstra alone. This serves systems that have no network."""

from collections.abc import Callable

import numpy as np

from svkit.diarization.cells import Cells
from svkit.diarization.labelling import Evidence
from svkit.frontend.fbank import Filterbank
from svkit.frontend.pauses import frame_powers
from svkit.frontend.speech import find_speech
from svkit.speakers.channels import Channels

BANDS, HIGH_HZ, CEPSTRA = 40, 3800.0, 20
WEAKEST = 0.25  # the share of frames that say more of the room than of the voice
PRIOR_FRAMES = 3  # draws the mean of a nearly empty cell towards that of all
COMMON = 0.3  # a coordinate that all cells share, so that a cosine falls with their distance
SURE, LEAST_SECONDS = 0.83, 2.0


def cepstral_evidence(sound: Channels, judge: Callable[[Cells, list[np.ndarray]], np.ndarray]) -> Evidence:
    """The cells of a `sound`, each with its mean cepstra. The `judge` is that of `Evidence`, and gets the cells too."""
    parts = []
    for channel, signal in sound.signals.items():
        cells = Cells.cut(find_speech(signal, sound.rate), frame_powers(signal, sound.rate), channel)
        parts.append(cells if sound.powers is None else cells[~cells.is_crosstalk(sound.powers)])
    cells = Cells.joined(parts)
    vectors = np.ones((len(cells), 1), np.float32)
    if cells.seconds.sum() >= 2 * LEAST_SECONDS:
        filterbank = Filterbank(sound.rate, BANDS, high_hz=min(HIGH_HZ, sound.rate / 2))
        frames = [
            filterbank(signal).take(own.frames() - 1, axis=0, mode="clip")  # a frame's middle is in the next 10 ms
            for own, signal in zip(parts, sound.signals.values(), strict=True)
        ]
        vectors = _cell_means(np.concatenate(frames), cells.stops - cells.starts)
    return Evidence(cells, vectors, SURE, LEAST_SECONDS, lambda groups: judge(cells, groups))


def _cell_means(bands: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From the log `bands` of all the cells' frames, whitened so that each direction counts alike."""
    energies = np.exp(bands).sum(axis=1)
    strong = energies >= np.quantile(energies, WEAKEST)
    cepstra = bands @ np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(1, CEPSTRA + 1)))
    cepstra -= cepstra[strong].mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(cepstra[strong].T))
    white, starts = cepstra @ axes / np.sqrt(CEPSTRA * (variances + 1e-6)), np.cumsum(counts) - counts
    totals, frames = np.add.reduceat(white * strong[:, None], starts), np.add.reduceat(strong.astype(int), starts)
    return np.c_[totals / (frames + PRIOR_FRAMES)[:, None], np.full(len(counts), COMMON)].astype(np.float32)
