"""From a score archive's history, the steps that would score a new speaker against a new recording."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svkit.backend.calibration import Calibration, fit_calibration
from svkit.engine.catalogue import load_stage, stage_names
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores

ENROLL, TEST = "enroll", "test"
SPEECH_KINDS = ("features", "vectors", "clients", "svms", "sequence-svms")  # a row per utterance or per model

Sides = tuple[str, ...]  # which of ENROLL and TEST a step's result depends on


@dataclass(frozen=True)
class Step:
    """A run of a stage. Its inputs name other steps, or else archives that the bundle keeps."""

    stage: str
    version: int
    settings: dict[str, Any]
    inputs: dict[str, list[str]]
    sides: list[str]


@dataclass
class Plan:
    steps: dict[str, Step] = field(default_factory=dict)
    kept: dict[str, Archive] = field(default_factory=dict)

    def add(self, archive: Archive, sides: Sides) -> str:
        """Add what it takes to make the like of `archive` for new speech on these sides, and return its name."""
        if not sides:
            self.kept[archive.digest] = archive
            return archive.digest
        name = "-".join([*sides, archive.digest])
        if name not in self.steps:
            _require_replayable(archive)
            parents = {argument: found for argument in archive.inputs if (found := archive.parents(argument))}
            passed = _sides_of_inputs(archive, parents, sides)
            inputs = {
                argument: [self.add(parent, passed.get(argument, ())) for parent in found]
                for argument, found in parents.items()
            }
            self.steps[name] = Step(archive.stage, archive.stage_version, archive.settings, inputs, list(sides))
        return name


def calibrated_parts(scores: Archive) -> tuple[list[Archive], Calibration]:
    """The scores before calibration, and the fit on all their trials that makes them one log-likelihood ratio."""
    if scores.stage == "calibrate":
        return _fused_parts(scores)
    trials = scores.get(Scores)
    is_target = (trials.models.speakers[trials.model_index] == trials.tests.speakers[trials.test_index])[
        ~trials.no_speech
    ]
    if is_target.all() or not is_target.any():
        raise UserError(f"{scores.path} cannot be calibrated: it needs both same-speaker and other-speaker trials.")
    return [scores], fit_calibration(trials.scores[~trials.no_speech, None], is_target)


def _fused_parts(scores: Archive) -> tuple[list[Archive], Calibration]:
    """A fusion of fusions is one weighted sum."""
    if scores.stage != "calibrate":
        return [scores], Calibration(np.ones(1), 0.0)
    outer = scores.get(Calibration, "calibration")
    parts, inner = zip(*map(_fused_parts, scores.parents("scores")), strict=True)
    weights = np.concatenate([weight * own.weights for weight, own in zip(outer.weights, inner, strict=True)])
    offset = float(outer(np.array([own.offset for own in inner])))
    return [part for group in parts for part in group], Calibration(weights, offset)


def _sides_of_inputs(archive: Archive, parents: dict[str, list[Archive]], sides: Sides) -> dict[str, Sides]:
    """Which arguments carry the new speech. The rest (models, negatives, cohorts) stay as they were."""
    models, tests = (tuple(side for side in sides if side == own) for own in (ENROLL, TEST))
    if archive.stage == "normalize-scores":
        return {"scores": sides, "z_scores": models, "t_scores": tests}
    speech = [argument for argument, found in parents.items() if found[0].kind in SPEECH_KINDS]
    if archive.kind == "scores":  # every scorer takes its models, then its tests
        return dict(zip(speech, (models, tests), strict=True))
    return dict.fromkeys([*speech[:1], "enroll"], sides)


def _require_replayable(archive: Archive) -> None:
    if archive.stage not in stage_names() or archive.stage.startswith("import") or archive.stage == "calibrate":
        raise UserError(
            f"{archive.path} was made by `svk {archive.stage}`, which cannot be repeated on a recording. "
            "Bundle a system that svkit ran from the audio on."
        )
    if archive.stage_version != load_stage(archive.stage).version:
        raise UserError(f"{archive.path} was made by another version of {archive.stage}. Run the recipe again.")
