"""A bundle's calibration: from its systems' scores, and the speech on each side, to log-likelihood ratios."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.calibration import Calibration
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer

GROUP = "calibration"
TEST_SECONDS = (1.0, 3.0)  # where the error rates of short, middling and long tests part
FEW_SPEAKERS = 20


@dataclass(frozen=True)
class Speech:
    """A row per enrolment, or per test."""

    seconds: np.ndarray  # of speech, in all of its recordings
    recordings: np.ndarray
    narrow: np.ndarray | None = None  # it has only the telephone band, and the system listens to more

    def bands(self) -> np.ndarray:
        """1 for each narrow row, and 0 for the others."""
        return np.zeros(len(self.seconds), int) if self.narrow is None else np.asarray(self.narrow, int)


def trial_amounts(enrolled: Speech, tests: Speech) -> np.ndarray:
    """Enrolments × tests × 3: the seconds of the `enrolled`, those of the `tests`, and the recordings enrolled."""
    columns = enrolled.seconds[:, None], tests.seconds[None, :], enrolled.recordings[:, None]
    return np.stack(np.broadcast_arrays(*columns), axis=-1).astype(float)


def narrow_sides(enrolled: Speech, tests: Speech) -> np.ndarray:
    """Enrolments × tests: how many sides of each trial of the `enrolled` and the `tests` are narrow."""
    return np.add.outer(enrolled.bands(), tests.bands())


@dataclass(frozen=True)
class Basis:
    """The trials that a calibration rests on."""

    source: str
    targets: int
    nontargets: int
    eer: float
    eer_by_length: np.ndarray  # by TEST_SECONDS; -1 where there were no such trials


@dataclass(frozen=True)
class BundleCalibration:
    """One fit for all trials, or one each for those with no narrow side, with one and with two."""

    fits: tuple[Calibration, ...]
    basis: Basis | None = None

    @classmethod
    def read(cls, bundle: Archive) -> Self:
        """That of a `bundle`. Version 0.1 stored one weighted sum."""
        if bundle.find(f"{GROUP}/weights") is not None:
            return cls((bundle.get(Calibration, GROUP),))
        return bundle.get(cls, GROUP)

    def write(self, bundle: Writer) -> None:
        bundle.put(GROUP, self)

    @property
    def bounds(self) -> tuple[float, float]:
        """The ratios that its speakers can vouch for. Beyond them, ratios grow only logarithmically."""
        caution = self.fits[0].caution
        return (caution.low, caution.high) if caution else (-np.inf, np.inf)

    def ratios(self, scores: np.ndarray, enrolled: Speech, tests: Speech) -> np.ndarray:
        """The log-likelihood ratios, as enrolments × tests.

        Args:
            scores: enrolments × tests × systems; -inf without speech.
            enrolled: the speech of the enrolments.
            tests: that of the tests.
        """
        amounts, ratios = trial_amounts(enrolled, tests), np.empty(scores.shape[:2])
        chosen = np.minimum(narrow_sides(enrolled, tests), len(self.fits) - 1)
        for number, fit in enumerate(self.fits):
            if (own := chosen == number).any():
                ratios[own] = fit(scores[own], _known_amounts(fit, amounts[own]))
        return ratios

    def describe(self) -> list[str]:
        """What it rests on, a line for each of speakers, error rate, lengths and range."""
        fit, basis = self.fits[0], self.basis
        if not (basis and fit.caution):
            return ["calibration: from svkit 0.1, which ignores the amount of speech"]
        speakers, few = fit.caution.speakers, f". That is few: {FEW_SPEAKERS} or more give firmer decisions"
        return [
            f"calibration: {counted(speakers, 'speaker')}, in {basis.targets:,} target and {basis.nontargets:,} "
            f"non-target trials {basis.source}{few * (speakers < FEW_SPEAKERS)}",
            f"error rate: EER {basis.eer:.1%} on those trials{_by_length(basis.eer_by_length)}",
            f"lengths: {_lengths(fit)}{'; wideband and telephone speech' * (len(self.fits) > 1)}",
            f"ratios: supported from {fit.caution.low:.1f} to {fit.caution.high:.1f}, and damped beyond",
        ]


def _by_length(rates: np.ndarray) -> str:
    short, long = TEST_SECONDS
    names = f"under {short:g} s", f"of {short:g} to {long:g} s", f"over {long:g} s"
    known = [f"{rate:.1%} for tests {name}" for name, rate in zip(names, rates, strict=True) if rate >= 0]
    return f" ({', '.join(known)})" if len(known) > 1 else ""


def _lengths(fit: Calibration) -> str:
    if not fit.amounts:
        return "unknown, so the ratios hold only for as much speech as the experiment had"
    ranges = zip(fit.amounts.least.round(1), fit.amounts.most.round(1), strict=True)
    enrolled, tested, *recordings = (f"{least:g} to {most:g}" for least, most in ranges)
    counts = f" in {recordings[0]} recordings" if recordings else ""
    return f"enrolments of {enrolled} s of speech{counts}, tests of {tested} s"


def _known_amounts(fit: Calibration, amounts: np.ndarray) -> np.ndarray | None:
    """Those that the fit uses. Version 0.1 did not record an enrolment's, so it is taken to be a fairly full one."""
    if not fit.amounts:
        return None
    least, most = fit.amounts.least, fit.amounts.most
    amounts = amounts[:, : len(least)]
    return np.where(amounts > 0, amounts, least**0.25 * most**0.75)
