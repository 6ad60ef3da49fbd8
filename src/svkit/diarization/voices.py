"""From labelled cells to voices: their turns, their levels, and which of them are too faint to count."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from svkit.diarization.cells import MIXED, Cells, decibels
from svkit.diarization.clustering import renumbered
from svkit.frontend.speech import FRAMES_A_SECOND

FAINT_DB = 16.0  # below the loudest voice
LEAST_FAINT_SECONDS = 0.7  # less than this is only the end of a word
PEAK_CELLS = 5  # at most so many must reach a level before it is a peak
NEARBY = 3  # cells on each side that show how loud a phrase is
LONGEST_PAUSE, MARGIN = 1.5, 0.2  # seconds within a turn, and beyond each of its ends


class Turn(NamedTuple):
    start: float  # seconds
    end: float
    channel: int | None = None  # counted from 0, if the channels have voices of their own


@dataclass(frozen=True)
class Voice:
    """One of the voices of a recording."""

    turns: list[Turn]
    seconds: float  # of speech
    level: float  # in dB against the loudest voice, so 0 or less
    cells: np.ndarray = field(repr=False, compare=False)  # the rows of those that stand for it

    @property
    def faint(self) -> bool:
        """Whether it is in the background, as a radio is. Such a voice never decides."""
        return self.level < -FAINT_DB


def voices_of(cells: Cells, labels: np.ndarray, frames: int) -> list[Voice]:
    """The voices in the order in which they first speak. The recording has so many `frames`."""
    if not len(cells):
        return []
    order = np.argsort(cells.starts, kind="stable")
    labels = renumbered(labels[order])[order.argsort()]
    turns = _turns(cells, labels, frames / FRAMES_A_SECOND)
    groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    groups = [rows[_foreground(cells[rows])] for rows in groups]
    seconds = cells.seconds
    levels = decibels(np.array([np.average(cells.powers[rows], weights=seconds[rows]) for rows in groups]))
    return [
        Voice(sorted(turns[label]), float(seconds[rows].sum()), float(levels[label] - levels.max()), rows)
        for label, rows in enumerate(groups)
    ]


def _foreground(cells: Cells) -> np.ndarray:
    """Which cells of one voice are not far below its usual peaks. Those that are may be another's, heard too badly."""
    levels, phrase = decibels(cells.powers), np.cumsum(~cells.follows)
    near = (np.arange(len(cells))[:, None] + np.arange(-NEARBY, NEARBY + 1)).clip(0, len(cells) - 1)
    peaks = np.where(phrase[near] == phrase[:, None], levels[near], -np.inf).max(axis=1)
    faint = peaks < np.sort(levels)[-min(len(cells), 2 + len(cells) // 30, PEAK_CELLS)] - FAINT_DB
    return np.asarray(~faint | (cells.seconds[faint].sum() < LEAST_FAINT_SECONDS))


def _turns(cells: Cells, labels: np.ndarray, length: float) -> dict[int, list[Turn]]:
    """Each voice's. On one channel they do not overlap."""
    starts, ends = cells.starts / FRAMES_A_SECOND, cells.stops / FRAMES_A_SECOND
    same_channel, pauses = np.diff(cells.channels) == 0, starts[1:] - ends[:-1]
    goes_on = same_channel & (np.diff(labels) == 0) & (pauses < LONGEST_PAUSE)
    margins = np.r_[MARGIN, np.where(same_channel, np.minimum(MARGIN, pauses / 2), MARGIN), MARGIN]
    starts, ends = (times.clip(0, length).round(3).tolist() for times in (starts - margins[:-1], ends + margins[1:]))
    turns: dict[int, list[Turn]] = {}
    for first, last in zip(np.flatnonzero(np.r_[True, ~goes_on]), np.flatnonzero(np.r_[~goes_on, True]), strict=True):
        channel = None if cells.channels[first] == MIXED else int(cells.channels[first])
        turns.setdefault(int(labels[first]), []).append(Turn(starts[first], ends[last], channel))
    return turns
