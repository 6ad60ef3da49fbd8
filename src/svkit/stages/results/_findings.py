"""What a report is about: the experiments that its arguments name, and what is measured of each system."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_128_hexdigest

from svkit.engine.arguments import TRIALS
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.evaluation.bootstrap import resample
from svkit.evaluation.costs import Costs
from svkit.evaluation.histogram import histogram
from svkit.evaluation.history import History, Step
from svkit.evaluation.results import Result, measure
from svkit.io.archive import Archive
from svkit.io.datadir import DataDir
from svkit.io.writer import digest_of
from svkit.passes.result_options import SCORES, Resampling
from svkit.passes.score_files import System, read_systems, speaker_warning, system_names
from svkit.stages.results._record import PAGE, Record

if TYPE_CHECKING:
    from svkit.evaluation.report import Finding


@dataclass(frozen=True)
class Experiment:
    name: str  # '' unless several are compared
    scores: list[Path]
    trials: Path
    costs: str = ""
    note: str = ""

    def digest(self) -> str:
        files = dict(zip(system_names(self.scores), map(SCORES.digest, self.scores), strict=True))
        return digest_of([self.name, list(files.items()), TRIALS.digest(self.trials)])


def find_experiments(inputs: Sequence[Path], trials: Path | None) -> list[Experiment]:
    """Score files are one experiment. A folder is the one that its report was about."""
    if not any(path.is_dir() for path in inputs):
        scores = [SCORES.load(path, {}) for path in inputs]
        if trials is None:
            raise UserError("A report on score files needs their key. Give it as --trials.")
        return [Experiment("", scores, trials)]
    experiments = []
    for folder, name in zip(inputs, system_names(inputs), strict=True):
        record = Record.read(folder)
        if not (record and record.scores):
            raise UserError(
                f"{folder} is no finished experiment: it has no {PAGE} on score files. "
                "Give either folders in which a recipe has finished, or score files alone."
            )
        key, *scores = (Path(os.path.normpath(folder.resolve() / path)) for path in (record.trials, *record.scores))
        if not (trials or key.is_file()):
            raise UserError(f"The key of {folder} is no longer at {key}. Give it as --trials.")
        scores = [SCORES.load(path, {}) for path in scores]
        name = (name or folder.resolve().name) if len(inputs) > 1 else ""
        experiments.append(Experiment(name, scores, trials or key, record.costs, record.note))
    return experiments


def findings(
    job: Job, experiment: Experiment, costs: Costs, settings: Resampling, data: list[DataDir], by: list[str], out: Path
) -> Iterator[tuple["Finding", str]]:
    """Each system's finding, and any warning about its intervals."""
    from svkit.evaluation.report import Finding

    for path, system in zip(
        experiment.scores, read_systems(job, experiment.scores, experiment.trials, data), strict=True
    ):
        scored, name = system.scored, "/".join(filter(None, [experiment.name, system.name]))
        resampled = resample(scored, costs, settings.resamples, settings.seed)
        arrays = (*vars(system.key).values(), scored.speakers)
        finding = Finding(
            experiment.name,
            system.name,
            digest_of([xxh3_128_hexdigest(np.ascontiguousarray(a).tobytes()) for a in arrays if a is not None]),
            measure(name, scored, costs, resampled),
            resampled,
            _by_condition(system, costs, by),
            scored.curve,
            histogram(scored),
            _history(path, out),
        )
        yield finding, speaker_warning(scored) if system.sides else "Intervals need the speakers, which --data gives."


def _by_condition(system: System, costs: Costs, by: list[str]) -> dict[str, Result]:
    """Groups and genders come unasked, where there are several."""
    own = {"group": system.sides[0].groups, "gender": system.sides[0].genders} if system.sides else {}
    names = dict.fromkeys([*(name for name, values in own.items() if len(set(values)) > 1), *by])
    return {label: measure(label, part, costs) for name in names for label, part in system.conditions(name)}


def _history(path: Path, folder: Path) -> History:
    """As `Archive.history`, but it goes on past archives that are gone."""
    from svkit.io.foreign.lists import is_archive

    if not is_archive(path):
        return History()
    scores = Archive.open(path)
    history, seen = History(origin=scores.origin), set()

    def shown(file: Path) -> str:
        return os.path.relpath(file, folder.resolve())

    def visit(archive: Archive) -> None:
        for entry in (entry for entries in archive.inputs.values() for entry in entries):
            if "path" in entry and entry["digest"] not in seen:
                seen.add(entry["digest"])
                try:
                    visit(*replace(archive, inputs={"": [entry]}).parents(""))
                except UserError:
                    history.lost.append(shown(archive.locate(entry)))
        history.steps.append(Step(shown(archive.path.resolve()), archive.stage, archive.settings, archive.seconds))

    visit(scores)
    return history
