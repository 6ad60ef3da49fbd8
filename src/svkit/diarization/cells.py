"""Speech in cells of about 0.3 s, each of which is given to one voice. A frame is 10 ms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svkit.frontend.speech import FRAMES_A_SECOND, phrases

CELL = 30  # frames
MIXED = -1  # in place of a channel
LEAD_DB, CROSSTALK_DB = 13.0, 10.0  # above the other channels, a channel has sound of its own; below one, it has not
ACTIVE_DB = 35.0  # below the loud parts of a recording, nobody speaks
BLOCK, LEAST_BLOCKS, LEAST_SHARE = 5, 6, 0.01  # channels are compared in blocks of frames, and lead in so many


@dataclass(frozen=True)
class Cells:
    """In the order of the channels, and within each in the order of time."""

    starts: np.ndarray  # frames
    stops: np.ndarray
    speech: np.ndarray  # how many of them are speech; the others are short pauses
    powers: np.ndarray
    channels: np.ndarray

    @classmethod
    def cut(cls, speech: np.ndarray, powers: np.ndarray, channel: int = MIXED) -> Self:
        """Each phrase in equal parts.

        Args:
            speech: for each frame, whether it is speech.
            powers: the power of each.
            channel: where they come from.
        """
        edges = [np.linspace(a, b, max(1, round((b - a) / CELL)) + 1).astype(int) for a, b in phrases(speech)]
        starts = np.concatenate([np.zeros(0, int), *(own[:-1] for own in edges)])
        stops = np.concatenate([np.zeros(0, int), *(own[1:] for own in edges)])
        spoken, power = _sums(speech, starts, stops), _sums(powers, starts, stops) / (stops - starts)
        return cls(starts, stops, spoken, power, np.full(len(starts), channel))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = (vars(part).values() for part in parts or [cls.cut(np.zeros(0, bool), np.zeros(0))])
        return cls(*map(np.concatenate, zip(*fields, strict=True)))

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def seconds(self) -> np.ndarray:
        return np.asarray((self.stops - self.starts) / FRAMES_A_SECOND)

    @property
    def follows(self) -> np.ndarray:
        """Whether each cell goes on from the one before, with no pause."""
        return np.r_[False, (self.starts[1:] == self.stops[:-1]) & (self.channels[1:] == self.channels[:-1])]

    def frames(self) -> np.ndarray:
        """The numbers of all their frames."""
        return np.concatenate([np.zeros(0, int), *map(np.arange, self.starts, self.stops)])

    def widened(self, margin: int) -> Self:
        """Each with up to `margin` frames of the pauses beside it. Neighbours share a short pause evenly."""
        pauses = np.where(np.diff(self.channels), 2 * margin, self.starts[1:] - self.stops[:-1]).clip(max=2 * margin)
        before, after = np.r_[margin, pauses // 2], np.r_[pauses - pauses // 2, margin]
        return replace(self, starts=(self.starts - before).clip(0), stops=self.stops + after)

    def is_crosstalk(self, powers: np.ndarray) -> np.ndarray:
        """Which cells only echo another channel. The `powers` are channels × frames."""
        loudest = _sums(powers.max(axis=0), self.starts, self.stops) / (self.stops - self.starts)
        return np.asarray(decibels(self.powers) < decibels(loudest) - CROSSTALK_DB)


def separate_channels(powers: np.ndarray) -> list[int]:
    """The channels that have sound of their own, from their `powers` as channels × frames.

    If there are not two such, all hear the same and are best `MIXED`.
    """
    blocks = powers.shape[1] // BLOCK
    if len(powers) < 2 or not blocks:
        return [MIXED]
    levels = decibels(powers[:, : blocks * BLOCK].reshape(len(powers), blocks, BLOCK).mean(axis=2))
    second, first = np.sort(levels, axis=0)[-2:]
    active = first > np.quantile(first, 0.98) - ACTIVE_DB
    leads = np.bincount(levels.argmax(axis=0)[active & (first > second + LEAD_DB)], minlength=len(powers))
    own: list[int] = np.flatnonzero(leads >= max(LEAST_BLOCKS, LEAST_SHARE * active.sum())).tolist()
    return own if len(own) > 1 else [MIXED]


def decibels(powers: np.ndarray) -> np.ndarray:
    return np.asarray(10 * np.log10(powers + 1e-20))


def _sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    totals = np.r_[0, np.cumsum(values, dtype=float)]
    return np.asarray(totals.take(stops, mode="clip") - totals.take(starts, mode="clip"))
