"""Score archives side by side, as calibration and fusion take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from svkit.backend.calibration import PRIOR, Calibration
from svkit.backend.calibration.labelled import Labelled
from svkit.engine.arguments import SAME, ReadsArchive, ReadsTrials
from svkit.engine.settings import setting
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.scores import Scores

SYSTEMS = ReadsArchive(
    "scores", "one or more systems' scores of the same trials", "scores", many=True, related=False, speech=SAME
)
KEY = ReadsTrials("trials", "lines of 'model test target|nontarget'")


@dataclass(frozen=True)
class CalibrationSettings:
    prior: float = setting(PRIOR, "The share of targets at which the fit is to be best.", minimum=1e-4, maximum=0.9999)
    tie: float = setting(0.0, "How firmly a fusion holds to equal weights; 0 leaves them free.", minimum=0, maximum=1e6)


@dataclass(frozen=True)
class Systems:
    """The scores that one or more systems gave to the same trials."""

    trials: Scores  # the first system's
    columns: np.ndarray  # trials × systems
    seconds: np.ndarray | None  # trials × 2: of the model's speech and of the test's, by the first system that knows

    @classmethod
    def read(cls, archives: Sequence[Archive]) -> Self:
        """From score `archives`, which must hold the same trials."""
        from svkit.lists.trials import Trials

        systems = [archive.get(Scores) for archive in archives]
        first = Trials.of(systems[0])
        for archive, other in zip(archives[1:], map(Trials.of, systems[1:]), strict=True):
            first.find(other, archives[0].path, archive.path)
            other.find(first, archive.path, archives[0].path)
        return cls.of(systems)

    @classmethod
    def of(cls, systems: Sequence[Scores]) -> Self:
        """From `systems` that hold the same trials, and so have them in the same order."""
        seconds = (
            np.column_stack([own.models.seconds[own.model_index], own.tests.seconds[own.test_index]])
            for own in systems
            if own.models.seconds is not None and own.tests.seconds is not None
        )
        return cls(systems[0], np.column_stack([own.scores for own in systems]), next(seconds, None))

    @cached_property
    def speech(self) -> np.ndarray:
        """The trials that every system has a score for."""
        return np.asarray(np.isfinite(self.columns).all(axis=1))

    @cached_property
    def speakers(self) -> np.ndarray:
        return self.numbered(self.trials.models.speakers, self.trials.tests.speakers)[1]

    def numbered(self, of_models: np.ndarray, of_tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a label per model and one per test: the labels, sorted, and the two numbers of each trial among them."""
        names, numbers = np.unique(np.concatenate([of_models, of_tests]), return_inverse=True)
        sides = numbers[self.trials.model_index], numbers[len(of_models) :][self.trials.test_index]
        return names, np.column_stack(sides)

    def labelled(self, key: Path | None, prior: float) -> Labelled:
        """All the trials, with their classes by the `key`, to be fitted at the target `prior`."""
        from svkit.lists.trials import target_mask

        if key is None:
            raise UserError("Calibration must know which trials are targets. Give the trial list in place of 'all'.")
        return Labelled(self.columns, target_mask(self.trials, key), self.speakers, self.seconds, prior)

    def calibrated(self, calibration: Calibration) -> Scores:
        return self.with_ratios(calibration(self.columns, self.seconds))

    def with_ratios(self, ratios: np.ndarray) -> Scores:
        return self.trials.with_scores(ratios, np.isneginf(ratios))


def leaves(*archives: Archive) -> list[Archive]:
    """The score `archives`, each once, with every output of `calibrate` replaced by its own inputs."""
    found: dict[str, Archive] = {}
    for archive in archives:
        parts = leaves(*_parts_of(archive)) if archive.stage == "calibrate" else [archive]
        found |= {part.digest: part for part in parts}
    return list(found.values())


def _parts_of(fusion: Archive) -> list[Archive]:
    try:
        return fusion.parents("scores")
    except UserError as error:
        raise UserError(
            f"{fusion.path} is calibrated, so the scores that it was made from are needed. {error}"
        ) from None


def summary(calibration: Calibration, names: Sequence[str]) -> str:
    """What a `calibration` of the systems with these `names` does, for the last line of a stage."""
    weights = ", ".join(f"{name} {weight:.3g}" for name, weight in zip(names, calibration.weights, strict=True))
    text = f"weights {weights}; offset {calibration.offset:.3g}"
    text += "; allows for the amount of speech" if calibration.amounts else ""
    return text + (f"; from {counted(calibration.caution.speakers, 'speaker')}" if calibration.caution else "")
