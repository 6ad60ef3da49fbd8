"""The diarisation error rate: the share of the speakers' time that is missed, added, or given to the wrong speaker."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Turns = Sequence[tuple[float, float, str]]  # start, end and speaker


class Errors(NamedTuple):
    """In seconds. Where two people speak at once, each of them counts."""

    speech: float
    missed: float
    false_alarm: float
    confusion: float

    @property
    def rate(self) -> float:
        """Without any speech, it is 0 if nothing was found, and else 1."""
        wrong = self.missed + self.false_alarm + self.confusion
        return wrong / self.speech if self.speech else float(wrong > 0)


def diarization_errors(guess: Turns, reference: Turns, collar: float = 0.25) -> Errors:
    """The errors of one recording, with the guessed speakers matched to the true ones in the best way.

    Args:
        guess: the turns that were found.
        reference: the true turns.
        collar: the seconds that are not scored on each side of a true turn's start and end.
    """
    from scipy.optimize import linear_sum_assignment

    collars = [
        (time - collar, time + collar, "") for start, end, _ in reference if end > start for time in (start, end)
    ]
    times = np.unique([time for turn in (*guess, *reference, *collars) for time in turn[:2]])
    seconds = np.diff(times) * ~_speaking(collars, times).any(axis=0)
    found, true = _speaking(guess, times), _speaking(reference, times)
    rows, columns = linear_sum_assignment(true * seconds @ found.T, maximize=True)
    right, said, heard = np.minimum(true[rows], found[columns]).sum(axis=0), true.sum(axis=0), found.sum(axis=0)
    parts = said, np.maximum(said - heard, 0), np.maximum(heard - said, 0), np.minimum(said, heard) - right
    return Errors(*(float(part @ seconds) for part in parts))


def _speaking(turns: Turns, times: np.ndarray) -> np.ndarray:
    """Speakers × the stretches between `times`: how many turns cover each."""
    rows = {speaker: row for row, speaker in enumerate(dict.fromkeys(speaker for *_, speaker in turns))}
    counts = np.zeros((len(rows), max(len(times) - 1, 0)), np.int32)
    for start, end, speaker in turns:
        counts[rows[speaker], slice(*times.searchsorted([start, end]))] += 1
    return counts
