"""From labelled cells to voices: their turns, their levels, and which of them are too faint to count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from svkit.diarization.cells import MIXED, Cells, decibels
from svkit.diarization.clustering import renumbered
from svkit.errors import counted, examples
from svkit.frontend.speech import FRAMES_A_SECOND

FAINT_DB = 16.0  # below the loudest voice
LEAST_FAINT_SECONDS = 0.7  # less than this is only the end of a word
LEAST_SECONDS = 0.4  # a briefer sound, alone on its channel, says nothing of the other voices
PEAK_CELLS = 5  # at most so many must reach a level before it is a peak
NEARBY = 3  # cells on each side that show how loud a phrase is
LONGEST_PAUSE, MARGIN = 150, 20  # frames within a turn, and beyond each of its ends


class Turn(NamedTuple):
    start: float  # seconds
    end: float
    channel: int | None = None  # counted from 0, if the channels have voices of their own

    def __str__(self) -> str:
        return f"{self.start:.1f}-{self.end:.1f}"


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


def voices_of(cells: Cells, labels: np.ndarray, length: float) -> list[Voice]:
    """The voices in the order in which they first speak. The recording has this `length` in seconds."""
    if not len(cells):
        return []
    order = np.argsort(cells.starts, kind="stable")
    labels = renumbered(labels[order])[order.argsort()]
    turns = _turns(cells, labels, length)
    groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    groups = [rows[_foreground(cells[rows])] for rows in groups]
    seconds = cells.seconds
    levels = decibels(np.array([np.average(cells.powers[rows], weights=seconds[rows]) for rows in groups]))
    levels -= max(levels[[seconds[rows].sum() >= LEAST_SECONDS for rows in groups]], default=levels.max())
    return [
        Voice(turns[label], int(cells.speech[rows].sum()) / FRAMES_A_SECOND, float(level), rows)
        for label, (rows, level) in enumerate(zip(groups, levels.clip(max=0), strict=True))
    ]


def times_of(voices: Sequence[Voice | None]) -> str:
    """For a message, as in `2 voices (one at 0.0-4.2 s; one at 4.2-9.0 s)`."""
    parts = []
    for turns in (voice.turns for voice in voices if voice):
        channels = {turn.channel for turn in turns}
        side = {0: "a", 1: "b"}.get(channels.pop()) if len(channels) == 1 else None  # type: ignore[arg-type]
        parts.append(f"one at {examples(list(map(str, turns)))} s" + (f" on channel {side}" if side else ""))
    return f"{counted(len(parts), 'voice')} ({'; '.join(parts)})"


def _foreground(cells: Cells) -> np.ndarray:
    """Which cells of one voice are not far below its usual peaks. Those that are may be another's, heard too badly."""
    levels, phrase = decibels(cells.powers), np.cumsum(~cells.follows)
    near = (np.arange(len(cells))[:, None] + np.arange(-NEARBY, NEARBY + 1)).clip(0, len(cells) - 1)
    peaks = np.where(phrase[near] == phrase[:, None], levels[near], -np.inf).max(axis=1)
    least = np.sort(levels)[-min(len(cells), 2 + len(cells) // 30, PEAK_CELLS)] - FAINT_DB
    faint = (peaks < least)[near].any(axis=1) & (levels < least)  # right up to the loud speech
    return np.asarray(~faint | (cells.seconds[faint].sum() < LEAST_FAINT_SECONDS))


def _turns(cells: Cells, labels: np.ndarray, length: float) -> dict[int, list[Turn]]:
    """Each voice's. On one channel they do not overlap."""
    pauses, wide = cells.starts[1:] - cells.stops[:-1], cells.widened(MARGIN)
    goes_on = (np.diff(cells.channels) == 0) & (np.diff(labels) == 0) & (pauses < LONGEST_PAUSE)
    starts, ends = ((own / FRAMES_A_SECOND).clip(max=length).round(3).tolist() for own in (wide.starts, wide.stops))
    turns: dict[int, list[Turn]] = {}
    for first, last in zip(np.flatnonzero(np.r_[True, ~goes_on]), np.flatnonzero(np.r_[~goes_on, True]), strict=True):
        channel = None if cells.channels[first] == MIXED else int(cells.channels[first])
        turns.setdefault(int(labels[first]), []).append(Turn(starts[first], ends[last], channel))
    return {label: sorted(own) for label, own in turns.items()}
