"""Where a recording may have several voices, by its cepstra and the ratios of a system that has no network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.diarization.cells import Cells
from svkit.diarization.labelling import Evidence, sample_of
from svkit.frontend.fbank import Filterbank
from svkit.frontend.pauses import frame_powers
from svkit.frontend.speech import find_speech
from svkit.speakers.channels import Channels

BANDS, HIGH_HZ, CEPSTRA = 40, 3800.0, 20
UPPER_BANDS, UPPER_CEPSTRA = 24, 12  # from 800 Hz
UPPER_SHARE = 0.4  # of the distance between two people, these bands usually have this much
WEAKEST = 0.25  # the share of frames that say more of the room than of the voice
PRIOR_FRAMES = 3  # draws the mean of a nearly empty cell towards that of all
FLOOR = 1e-6  # of a variance
COMMON = 0.3  # a coordinate that all cells share, so that a cosine falls with their distance
SURE, LEAST_SECONDS = 0.83, 2.0
# Two groups' ratio falls with the logarithm of their distance, and rises by so much for each with one second of speech.
DISTANCE_WEIGHT, BREVITY_WEIGHT = 4.0, 7.0
TWO_VOICES, ONE_VOICE = -4.0, 3.0  # that sum, where the judge's margin is 0 and 1

Ratios = Callable[[Cells, list[np.ndarray]], np.ndarray]  # a system's, between all the groups of cells at these rows


def cepstral_evidence(sound: Channels, ratios: Ratios) -> Evidence:
    """The cells of a `sound`, each with its mean cepstra. A system's `ratios` help to judge their groups."""
    parts = []
    for channel, signal in sound.signals.items():
        cells = Cells.cut(find_speech(signal, sound.rate), frame_powers(signal, sound.rate), channel)
        parts.append(cells if sound.powers is None else cells[~cells.is_crosstalk(sound.powers)])
    if len(cells := Cells.joined(parts)) < 2:
        return Evidence(cells, np.ones((len(cells), 1)), SURE, LEAST_SECONDS, lambda _: np.ones((1, 1)))
    filterbank = Filterbank(sound.rate, BANDS, high_hz=min(HIGH_HZ, sound.rate / 2))
    frames = [
        filterbank(signal).take(own.frames() - 1, axis=0, mode="clip")  # a frame's middle is in the next 10 ms
        for own, signal in zip(parts, sound.signals.values(), strict=True)
    ]
    cepstra = _Cepstra.of(np.concatenate(frames), cells)

    def judge(groups: list[np.ndarray]) -> np.ndarray:
        """A system ignores the mean cepstra, which change from day to day. Within a recording they tell much."""
        samples = list(map(sample_of, groups))
        found, brevity = ratios(cells, samples), np.array([1 / cells.seconds[rows].sum() for rows in samples])
        found = (found + found.T) / 2 - DISTANCE_WEIGHT * np.log(cepstra.distances(samples).clip(FLOOR))
        return np.asarray(found + BREVITY_WEIGHT * np.add.outer(brevity, brevity) - TWO_VOICES) / (
            ONE_VOICE - TWO_VOICES
        )

    return Evidence(cells, cepstra.cell_means(), SURE, LEAST_SECONDS, judge)


@dataclass(frozen=True)
class _Cepstra:
    """A row for each frame of some cells."""

    values: np.ndarray
    upper: np.ndarray  # those of the upper bands alone
    energies: np.ndarray
    cells: np.ndarray  # the row of the frame's cell

    @classmethod
    def of(cls, bands: np.ndarray, cells: Cells) -> Self:
        """From the log `bands` of all the frames of the `cells`."""
        values, upper = _cepstra(bands, CEPSTRA), _cepstra(bands[:, -UPPER_BANDS:], UPPER_CEPSTRA)
        return cls(values, upper, np.exp(bands).sum(axis=1), np.arange(len(cells)).repeat(cells.stops - cells.starts))

    def cell_means(self) -> np.ndarray:
        """Whitened, so that each direction counts alike."""
        strong, starts = _strong(self.energies), np.flatnonzero(np.diff(self.cells, prepend=-1))
        centred = self.values - self.values[strong].mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(centred[strong].T, bias=True))
        white = centred @ axes / np.sqrt(CEPSTRA * (variances + FLOOR))
        totals, frames = np.add.reduceat(white * strong[:, None], starts), np.add.reduceat(strong.astype(int), starts)
        return np.c_[totals / (frames + PRIOR_FRAMES)[:, None], np.full(len(starts), COMMON)].astype(np.float32)

    def distances(self, groups: list[np.ndarray]) -> np.ndarray:
        """Between each two `groups` of cells. The lesser counts: a mood moves the lower bands, and noise the upper."""
        frames = [np.flatnonzero(np.isin(self.cells, rows)) for rows in groups]
        frames = [own[_strong(self.energies[own])] for own in frames]
        whole, upper = (_mahalanobis([values[own] for own in frames]) for values in (self.values, self.upper))
        return np.asarray(np.minimum(UPPER_SHARE * whole, upper))


def _mahalanobis(groups: list[np.ndarray]) -> np.ndarray:
    """The squared distance between the means of each two `groups` of rows, in units of their own spread."""
    means, counts = np.array([own.mean(axis=0) for own in groups]), np.array(list(map(len, groups)))
    scatters = np.array([len(own) * np.cov(own.T, bias=True) for own in groups])
    spreads = (scatters[:, None] + scatters) / np.add.outer(counts, counts)[..., None, None]
    gaps = (means[:, None] - means)[..., None]
    return np.asarray((gaps * np.linalg.solve(spreads + FLOOR * np.eye(means.shape[1]), gaps)).sum(axis=(2, 3)))


def _cepstra(bands: np.ndarray, count: int) -> np.ndarray:
    size = bands.shape[1]
    return np.asarray(bands @ np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(1, count + 1))))


def _strong(energies: np.ndarray) -> np.ndarray:
    return np.asarray(energies >= np.quantile(energies, WEAKEST))
