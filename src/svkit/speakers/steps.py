"""The steps of a bundle: the stage runs behind an experiment's scores that depend on whose speech was tried."""

import json
from collections.abc import Container
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from svkit.engine.arguments import ENROLL, SAME, TEST, ReadsArchive, ReadsData, ReadsTrials
from svkit.engine.catalogue import load_stage, shipped_stages
from svkit.engine.settings import definitions
from svkit.engine.stage import ADDED_STAGES, Stage
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.speakers.held import held_fit, held_network

EMBED = "extract-embeddings"  # its setting names a network, which the bundle holds as the input `network`
CALIBRATE = "calibrate"  # it needs labelled trials, so the bundle holds its result as the input `fit`
ROW_KINDS = ("features", "vectors")  # these can have a row for each recording

Sides = tuple[str, ...]  # which of ENROLL and TEST a step's result depends on


@dataclass(frozen=True)
class Step:
    """A run of a stage. Its inputs name earlier steps, or else archives that the bundle keeps."""

    stage: str
    version: int
    settings: dict[str, Any]  # as the experiment's archive recorded them
    inputs: dict[str, list[str]]
    sides: list[str]
    pools: bool = False  # it joins several recordings in one row


@dataclass
class Plan:
    """Steps, each after those that it reads, and the archives that stay as the experiment made them."""

    steps: dict[str, Step] = field(default_factory=dict)
    kept: dict[str, Archive] = field(default_factory=dict)

    def add(self, archive: Archive, sides: Sides) -> str:
        """Add what it takes to make `archive` again from new speech on these `sides`, and return its name."""
        if not sides:
            self.kept[archive.digest] = archive
            return archive.digest
        name = "-".join([*sides, archive.digest])
        if name not in self.steps:
            stage = _repeatable_stage(archive.stage, archive.path, archive.inputs)
            parents = {argument: found for argument in archive.inputs if (found := archive.parents(argument))}
            passed = {argument: _sides_of(stage.speech.get(argument), sides) for argument in parents}
            _require_speech(stage, sides, set().union(*passed.values()), archive.path)
            inputs = {
                argument: [self.add(parent, passed[argument]) for parent in found]
                for argument, found in parents.items()
            }
            inputs |= {argument: [self.add(held, ())] for argument, held in _held_inputs(archive).items()}
            pools = _pools(
                archive, [parent for argument in parents if passed[argument] for parent in parents[argument]]
            )
            self.steps[name] = Step(archive.stage, archive.stage_version, archive.settings, inputs, list(sides), pools)
        return name


def steps_as_text(steps: dict[str, Step]) -> str:
    """The JSON in which a bundle stores its `steps`."""
    return json.dumps({name: asdict(step) for name, step in steps.items()})


def read_steps(text: str, bundle: Path) -> dict[str, Step]:
    """The steps in the JSON `text` of a `bundle`.

    A bundle may come from a stranger, so its steps can only turn recordings and earlier archives into archives.
    """
    try:
        steps = {name: Step(**step) for name, step in json.loads(text).items()}
        later = set(steps)
        for name, step in steps.items():
            known = definitions(_repeatable_stage(step.stage, bundle).settings)
            step.settings.update({key: known[key].parse(str(value)) for key, value in step.settings.items()})
            if any(later.intersection(names) for names in step.inputs.values()):
                raise ValueError(f"the step '{step.stage}'")
            later.remove(name)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{bundle} is damaged, or from a newer svkit ({error}). Bundle the system again.") from None
    return steps


def reads_audio(stage: Stage) -> bool:
    """Whether the `stage` takes a data directory."""
    return any(isinstance(argument, ReadsData) for argument in stage.arguments)


def _sides_of(speech: str | None, sides: Sides) -> Sides:
    return sides if speech == SAME else tuple(side for side in sides if side == speech)


def _repeatable_stage(name: str, source: Path, given: Container[str] = ()) -> Stage:
    """A stage that needs, and was `given`, nothing but archives, audio and trials."""
    if name not in shipped_stages() and name not in ADDED_STAGES:
        raise UserError(
            f"{source} needs the stage '{name}', which this svkit does not have. "
            "Give the file that defines it, as in `svk --plugin FILE ...`, or install its package."
        )
    stage = load_stage(name)
    needed = [a for a in stage.arguments if a.required or not (a.option or a.optional) or a.name in given]
    outside = [a for a in needed if a is not stage.output and not isinstance(a, ReadsArchive | ReadsData | ReadsTrials)]
    if outside or not stage.output:
        raise UserError(
            f"{source} rests on `svk {name}`, which cannot be repeated on a recording. "
            "Bundle a system that svkit ran from the audio on."
        )
    return stage


def _require_speech(stage: Stage, sides: Sides, reached: set[str], source: Path) -> None:
    """Scores that no new recording reaches would be the same for everyone."""
    assert stage.output
    if reads_audio(stage):
        if len(sides) == 1 and stage.output.kind in ROW_KINDS:
            return
        raise UserError(f"{source} rests on `svk {stage.name}`, which must turn audio into features or vectors.")
    if missing := [side.upper() for side in (ENROLL, TEST) if side in sides and side not in reached]:
        raise UserError(
            f"{source} cannot be bundled: `svk {stage.name}` does not say whose speech its inputs carry. "
            f"Give its ReadsArchive arguments speech={' and speech='.join(missing)}, or speech=SAME."
        )


def _held_inputs(archive: Archive) -> dict[str, Archive]:
    if archive.stage == EMBED:
        return {"network": held_network(archive)}
    return {"fit": held_fit(archive)} if archive.stage == CALIBRATE else {}


def _pools(archive: Archive, parents: list[Archive]) -> bool:
    rows = [parent for parent in parents if parent.kind in ROW_KINDS and archive.kind in ROW_KINDS]
    return any(not np.array_equal(archive.read("ids"), parent.read("ids")) for parent in rows)
