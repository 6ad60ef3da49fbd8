"""Run a bundle's steps on new recordings, through the stages that made its scores."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from svkit.engine.arguments import ReadsArchive
from svkit.engine.catalogue import load_stage, stage_names
from svkit.engine.job import Job
from svkit.engine.settings import definitions, from_values, to_values
from svkit.engine.stage import Stage
from svkit.errors import UserError, examples
from svkit.io.archive import Archive
from svkit.io.datadir import DataDir, Utterance
from svkit.io.features import Features
from svkit.stages.features._settings import AudioSettings
from svkit.stages.speakers._plan import ENROLL, Step


@dataclass
class Replay:
    """The steps' results for some recordings, each made when it is first needed."""

    bundle: Archive
    steps: dict[str, Step]
    recordings: DataDir
    audio: dict[str, Any]  # settings that differ from the experiment's
    folder: Path
    made: dict[str, Archive] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def of(cls, bundle: Archive, speaker: str, files: Iterable[Path], audio: AudioSettings) -> Iterator[Self]:
        paths = sorted({str(path.absolute()) for path in files})
        recordings = DataDir([Utterance(path, speaker, path, path) for path in paths])
        given = {
            key: getattr(audio, key)
            for key, usual in to_values(AudioSettings()).items()
            if getattr(audio, key) != usual
        }
        with tempfile.TemporaryDirectory(prefix="svkit-") as folder:
            yield cls(bundle, _read_steps(bundle), recordings, given, Path(folder))

    def enrolment_results(self) -> list[str]:
        """The steps on the enrolment speech alone that scoring reads."""
        later = (step for step in self.steps.values() if step.sides != [ENROLL])
        read = {name for step in later for names in step.inputs.values() for name in names}
        return [name for name, step in self.steps.items() if step.sides == [ENROLL] and name in read]

    def use_speaker(self, result: Callable[[str], Archive]) -> None:
        """Take an enrolled speaker's results, and keep what depends on the recording alone."""
        self.made = {name: made for name, made in self.made.items() if ENROLL not in self.steps[name].sides}
        self.made |= {name: result(name) for name in self.enrolment_results()}

    def result(self, name: str) -> Archive:
        if name not in self.steps:
            return self.bundle.member(f"archives/{name}")
        if name not in self.made:
            self.made[name] = self._run(self.steps[name], self.folder / f"{list(self.steps).index(name)}.h5")
        return self.made[name]

    def _run(self, step: Step, path: Path) -> Archive:
        stage = load_stage(step.stage)
        assert stage.output
        given: dict[str, Any] = {"data": self.recordings, "trials": "all", stage.output.name: path}
        for argument in stage.arguments:
            if isinstance(argument, ReadsArchive) and argument.name in step.inputs:
                given[argument.name] = self.result(step.inputs[argument.name][0])
        from_audio = step.stage == "extract-features"
        settings = from_values(stage.settings, step.settings | (self.audio if from_audio else {}))
        stage.execute(Job(step.stage, force=True, quiet=True), settings, given)
        made = Archive.open(path)
        if from_audio:
            features = Features.open(made)
            if len(silent := features.labels.ids[features.frame_counts == 0]):
                raise UserError(f"No speech was found in {examples(silent)}. Give a recording of someone speaking.")
        return made


def _read_steps(bundle: Archive) -> dict[str, Step]:
    """A bundle may come from a stranger: its steps can only turn earlier steps' archives into archives."""
    try:
        steps = {name: Step(**step) for name, step in json.loads(bundle.get(str, "steps")).items()}
        later = set(steps)
        for name, step in steps.items():
            stage = load_stage(step.stage) if step.stage in stage_names() else None
            if not stage or not stage.output or any(later.intersection(names) for names in step.inputs.values()):
                raise ValueError(f"the step '{step.stage}'")
            _check_version(bundle, step, stage)
            known = definitions(stage.settings)
            step.settings.update({key: known[key].parse(str(value)) for key, value in step.settings.items()})
            later.remove(name)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(
            f"{bundle.path} is damaged, or from a newer svkit ({error}). Bundle the system again."
        ) from None
    return steps


def _check_version(bundle: Archive, step: Step, stage: Stage) -> None:
    if step.version != stage.version:
        raise UserError(
            f"{bundle.path} was made by svkit {bundle.svkit_version}, whose {step.stage} gave other results. "
            "Use that version, or run the recipe and bundle it again."
        )
