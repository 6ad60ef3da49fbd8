"""What a recognizer answers, and the threshold that it uses."""

import math
from dataclasses import dataclass, field

import numpy as np

from svkit.diarization.voices import Turn
from svkit.errors import UserError

UNKNOWN, ERROR = "unknown", "error"  # what tables show in place of a speaker
LEAD = 4.0  # the ratio by which the likeliest speaker should pass the second


@dataclass(frozen=True)
class Verdict:
    """On one speaker and one recording. It is true only if accepted, so `if verify(...)` lets no impostor in."""

    speaker: str
    llr: float  # the calibrated natural-log likelihood ratio
    accepted: bool
    scores: dict[str, float]  # each system's, before calibration
    seconds: float = math.nan  # of speech in the voice
    turns: list[Turn] = field(default_factory=list)  # when that voice speaks
    voices: int = 1  # among how many it was chosen. The ratio allows for their number

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Answer:
    """On one recording, or on one of its voices. It is true only if a speaker is accepted."""

    recording: str  # its path, or its id in a data directory
    verdicts: list[Verdict]  # the likeliest first
    threshold: float  # NaN after an error
    error: str | None = None  # why there is no verdict
    voices: list["Answer"] = field(default_factory=list)  # one for each voice, in the order in which they first speak
    faint: bool = False  # of a voice: it is far fainter than the loudest, so nobody is accepted for it

    @property
    def speaker(self) -> str | None:
        """The likeliest speaker, if accepted."""
        return self.verdicts[0].speaker if self else None

    @property
    def speakers(self) -> list[str]:
        """All who are accepted for one of the voices."""
        return list(dict.fromkeys(own.speaker for own in self.voices if own.speaker))

    @property
    def turns(self) -> list[Turn]:
        """When the voice of the likeliest speaker speaks."""
        return self.verdicts[0].turns if self.verdicts else []

    def __bool__(self) -> bool:
        return bool(self.verdicts and self.verdicts[0])


def default_thresholds(ratios: np.ndarray) -> np.ndarray:
    """For each recording, from its `ratios` as speakers × recordings. Against one speaker it is 0.

    Each further speaker is one more chance for a stranger, so the odds that we ask for grow with their number. How
    far depends on how alike the voices are, which no calibration knows, and the second highest ratio shows.
    """
    others = len(ratios) - 1
    second = np.partition(ratios, others - 1, axis=0)[others - 1]
    least, most = math.log1p(others / 1.5), math.log1p(8 * others)
    return np.asarray(np.clip(second + LEAD, least, most))


def checked_threshold(threshold: float | str | None) -> float | None:
    """A `threshold` as a user gave it, or None for the default."""
    if threshold is None or threshold == "auto":
        return None
    try:
        if not math.isnan(value := float(threshold)):
            return value
    except (ValueError, TypeError):
        pass
    raise UserError(f"The threshold is a number, such as 2.29, or auto; found '{threshold}'.")
