"""The front end on an array. It runs the stages themselves, so the frames are those of an experiment."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from svkit.engine.blas import one_blas_thread
from svkit.engine.catalogue import load_stage
from svkit.engine.config import read_config
from svkit.engine.job import Job
from svkit.engine.settings import definitions, from_values, stored_values
from svkit.engine.stage import Stage
from svkit.errors import UserError, suggestion
from svkit.io.archive import Archive
from svkit.lists.datadir import DataDir
from svkit.speakers.recordings import Audio, File, Finder

EXTRACT, TRANSFORM = "extract-features", "transform-features"
TRAINED = ("train-feature-map", "train-hlda")
# These stages change which speech there is, and keep the front end of this input.
SAME_FRONT_END = {"augment-features": "feats", "select-cohort": "background", "subset-archive": "whole"}


@dataclass(frozen=True)
class Step:
    stage: Stage
    settings: Any
    models: dict[str, Archive] = field(default_factory=dict)


class FrontEnd:
    """Turns a recording into its speech frames: `FrontEnd(type="plp")(samples, 8000)`.

    For a front end with trained parts, take that of an experiment: `svkit.load(FEATURES).front_end`.

    Args:
        config: A YAML file whose settings are used; by default, the built-in ones.
        system: A system of the config, whose overrides then apply.
        **settings: Those of `svk extract-features`, with '_' for '-'. They override the config.
    """

    def __init__(self, config: File | None = None, system: str | None = None, **settings: Any) -> None:
        extract, chosen = load_stage(EXTRACT), read_config(Path(config) if config else None)
        known = [name.replace("-", "_") for name in definitions(extract.settings)]
        for name in settings.keys() - known:
            raise UserError(f"{EXTRACT} has no setting '{name}'. {suggestion(name, known)}")
        self.settings = from_values(extract.settings, chosen.values(EXTRACT, system) | settings)
        if self.settings.vad == "mlp" or any(chosen.values(stage, system)["enabled"] for stage in TRAINED):
            raise UserError(
                "This front end has parts that must be trained. Run its experiment, and take it from the features: "
                "svkit.load('exp/features/test.h5').front_end."
            )
        self._steps = [Step(extract, self.settings)]
        if (later := chosen.values(TRANSFORM, system))["normalize"] != "none":
            self._steps.append(Step(load_stage(TRANSFORM), from_values(load_stage(TRANSFORM).settings, later)))

    @classmethod
    def of(cls, features: Archive) -> Self:
        """The front end that made the archive `features`. The archives before it must still be there."""
        front_end = cls.__new__(cls)
        front_end._steps = _steps_to(features)
        front_end.settings = front_end._steps[0].settings
        return front_end

    @one_blas_thread()
    def __call__(self, audio: Audio, rate: int | None = None) -> np.ndarray:
        """The speech of one recording, frames × dimensions. Without speech, there are no frames.

        Args:
            audio: The path of a file, or an array of samples. Floats have a full scale of 1.
            rate: The samples in a second of an array.
        """
        speech: Any = DataDir([Finder().recording(audio, rate)])
        for step in self._steps:
            given = step.models | dict.fromkeys(step.stage.speech, speech)
            speech = step.stage.in_memory(Job(step.stage.name, 1, quiet=True), step.settings, given)
        return np.asarray(speech.read("frames"))

    def __repr__(self) -> str:
        return f"<FrontEnd: {self.settings.type} at {self.settings.sample_rate} Hz>"


def _steps_to(archive: Archive) -> list[Step]:
    if archive.stage in SAME_FRONT_END:
        return _steps_to(*archive.parents(SAME_FRONT_END[archive.stage]))
    if archive.stage not in (EXTRACT, TRANSFORM):
        raise UserError(f"{archive.path} was made by `svk {archive.stage}`, so its front end is not known.")
    stage = load_stage(archive.stage)
    parents = {name: found[0] for name in archive.inputs if (found := archive.parents(name))}
    earlier = _steps_to(parents.pop("feats")) if archive.stage == TRANSFORM else []
    settings = from_values(stage.settings, stored_values(stage.settings, archive.settings))
    return [*earlier, Step(stage, settings, {name: model.loaded() for name, model in parents.items()})]
