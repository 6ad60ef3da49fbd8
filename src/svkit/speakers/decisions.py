"""What a recognizer answers, and the threshold that it uses."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from svkit.diarization.voices import Turn
from svkit.errors import UserError
from svkit.evaluation.false_accepts import parse_rate, ratio_threshold

UNKNOWN, ERROR = "unknown", "error"  # what tables show in place of a speaker
SURE = 1.8  # six to one: from this ratio on, two voices are one person
DIFFERENT = -2.7  # fifteen to one against. It is further out, since a short or poor clip can hide a likeness
ODDS_GROWTH = (0.11, 1.3)  # the least and the most by which each further speaker raises those odds, as a share of them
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
    unsure: bool = False  # it is not accepted, but the voices may well be one person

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


@dataclass(frozen=True)
class Threshold:
    """What a user asks for: a `ratio`, a rate of `false_accepts`, or neither."""

    ratio: float | None = None
    false_accepts: float | None = None

    @classmethod
    def of(cls, threshold: float | str | None, false_accepts: float | str | None) -> Self:
        """From a `threshold` and a rate of `false_accepts` as a user gave them."""
        ratio = None if threshold is None or threshold == "auto" else _number(threshold)
        if false_accepts is None or false_accepts == "":
            return cls(ratio)
        if ratio is not None:
            raise UserError("A rate of false accepts sets the threshold. Give one of the two.")
        return cls(None, parse_rate(false_accepts))

    def against(self, ratios: np.ndarray) -> float:
        """For a voice that has these `ratios` with the speakers. They share a rate of false accepts."""
        if self.ratio is not None:
            return self.ratio
        if self.false_accepts:
            return ratio_threshold(self.false_accepts / len(ratios))
        return float(default_thresholds(ratios[:, None])[0])

    def doubts(self, ratio: float) -> bool:
        """Whether a `ratio` that was not accepted is too high to call two voices different. A given ratio is sharp."""
        return self.ratio is None and ratio > DIFFERENT


def default_thresholds(ratios: np.ndarray) -> np.ndarray:
    """For each recording, from its `ratios` as speakers × recordings. Against one speaker it is SURE.

    Each further speaker is one more chance for a stranger, so the odds that we ask for grow with their number. How
    far depends on how alike the voices are, which the second highest ratio shows.
    """
    others = len(ratios) - 1
    second = np.partition(ratios, others - 1, axis=0)[others - 1]
    least, most = (SURE + math.log1p(others * growth) for growth in ODDS_GROWTH)
    return np.asarray(np.clip(second + LEAD, least, most))


def _number(threshold: float | str) -> float:
    try:
        if not math.isnan(value := float(threshold)):
            return value
    except (ValueError, TypeError):
        pass
    raise UserError(f"The threshold is a number, such as 2.29, or auto; found '{threshold}'.")
