"""Running a bundle's steps: each is its stage, on archives in memory."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from svkit.engine.arguments import ReadsArchive, ReadsData, ReadsTrials
from svkit.engine.job import Job
from svkit.engine.stage import Stage
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import MemoryWriter, Provenance
from svkit.lists.datadir import DataDir
from svkit.speakers.steps import CALIBRATE, Step

Inputs = Mapping[str, list[Archive]]  # by argument


def replay(
    job: Job,
    stage: Stage,
    steps: Sequence[Step],
    settings: Sequence[Any],
    inputs: Sequence[Inputs],
    data: DataDir | None,
) -> list[Archive]:
    """The result of each step.

    Args:
        job: Gives the number of threads.
        stage: That of all the steps.
        steps: One, or several that read nothing but the audio and can run together.
        settings: Of each step.
        inputs: The archives that each step reads.
        data: The recordings, for a stage that reads audio.
    """
    if stage.name == CALIBRATE:
        return [_calibrated(steps[0], inputs[0]["fit"][0], inputs[0]["scores"])]
    runs = [
        (Job(stage.name, job.threads, quiet=True), own, _arguments(stage, archives, data))
        for own, archives in zip(settings, inputs, strict=True)
    ]
    return list(map(_as_recorded, stage.all_in_memory(runs), steps, inputs))


def _arguments(stage: Stage, inputs: Inputs, data: DataDir | None) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for argument in stage.arguments:
        if isinstance(argument, ReadsData):
            given[argument.name] = [data] if argument.many else data
        elif isinstance(argument, ReadsTrials):
            given[argument.name] = "all"
        elif isinstance(argument, ReadsArchive) and argument.name in inputs:
            given[argument.name] = inputs[argument.name] if argument.many else inputs[argument.name][0]
    return given


def _as_recorded(result: Archive, step: Step, inputs: Inputs) -> Archive:
    """Leave settings that are newer than the bundle out of the origin, which must agree with its kept archives'."""
    added = set(result.settings) - set(step.settings)
    origin = {
        part: values
        if any(archive.origin.get(part) == values for own in inputs.values() for archive in own)
        else {key: value for key, value in values.items() if key not in added}
        for part, values in result.origin.items()
    }
    assert result.memory is not None
    result.memory.attrs["origin"] = json.dumps(origin)
    return replace(result, origin=origin)


def _calibrated(step: Step, fit: Archive, parts: list[Archive]) -> Archive:
    from svkit.passes.fusion import apply_stored

    writer = MemoryWriter(Path("the calibrated scores"), {})
    writer.put("", apply_stored(fit, [part.get(Scores) for part in parts]))
    return writer.finish(Provenance("scores", step.stage, step.version, step.settings, {}))
