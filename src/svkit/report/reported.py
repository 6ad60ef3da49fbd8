"""What a report is about. Its folder keeps that in report.json, so that the experiment can be named by its folder."""

import csv
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Self

from svkit.engine.job import Job
from svkit.errors import UserError, examples
from svkit.evaluation.results import Row
from svkit.lists.text import not_text
from svkit.report.result_options import SCORES
from svkit.report.score_files import system_names
from svkit.report.summary import PAGE, RECORD, SPLITS

IN_PAGE = b'id="svkit-record">'  # where svkit 0.1.0 kept the record


@dataclass(frozen=True)
class Experiment:
    """Score files that share a key, except those on a further split of the corpus."""

    scores: list[Path]
    trials: Path | None  # None where the scores' own speakers say which trials are targets
    name: str = ""  # only where several are compared
    costs: str = ""
    note: str = ""
    runs: dict[str, Row] = field(default_factory=dict)  # of a sweep: the system and the swept values of each
    leaks: list[str] = field(default_factory=list)
    partitions: Path | None = None
    columns: str = ""  # the layout of score files that are text

    def by_split(self) -> list[Self]:
        """The same score files, in parts that each have one key."""
        parts: dict[Path | None, list[Path]] = {}
        for path in self.scores:
            own = path.parent.with_name("data") / "trials" if path.parts[-4:-3] == (SPLITS,) else None
            parts.setdefault(own if self.runs and own and own.is_file() else self.trials, []).append(path)
        return [replace(self, scores=scores, trials=trials) for trials, scores in parts.items()]


@dataclass(frozen=True)
class Record:
    """Paths are relative to the report's folder."""

    files: list[str]  # those that the report wrote
    scores: list[str]  # none in a comparison of experiments
    trials: str
    costs: str
    note: str
    absolute_trials: str = ""  # for an experiment that moves without its corpus
    needs_key: bool = False  # the key says more than the scores' own speakers do
    runs: dict[str, Row] = field(default_factory=dict)
    leaks: list[str] = field(default_factory=list)
    partitions: str = ""
    columns: str = ""

    @classmethod
    def of(cls, experiment: Experiment, folder: Path, files: list[str], needs_key: bool) -> Self:
        """The record of a report on `experiment` in `folder`. The other arguments become the fields of their names."""

        def relative(path: Path | None) -> str:
            return os.path.relpath(path.resolve(), folder.resolve()) if path else ""

        key = experiment.trials
        return cls(
            *(files, [*map(relative, experiment.scores)], relative(key), experiment.costs, experiment.note),
            absolute_trials=str(key.resolve()) if key else "",
            needs_key=needs_key,
            runs=experiment.runs,
            leaks=experiment.leaks,
            partitions=relative(experiment.partitions),
            columns=experiment.columns,
        )

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if no report has been written in `folder`."""
        try:
            if (folder / RECORD).is_file():
                stored = json.loads((folder / RECORD).read_bytes())
            else:
                stored = json.loads((folder / PAGE).read_bytes().partition(IN_PAGE)[2].partition(b"</script>")[0])
                stored["files"] = [PAGE, *stored["files"]]
            return cls(**{item.name: stored[item.name] for item in fields(cls) if item.name in stored})
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None

    def encoded(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()


def find_experiments(job: Job, inputs: Sequence[Path], trials: Path | None) -> list[Experiment]:
    """Score files in `inputs` are one experiment, and a folder is the one that its report was about.

    `trials` is the key, in place of any that a folder names. `job` takes the warnings.
    """
    if not any(path.is_dir() for path in inputs):
        return [Experiment([SCORES.load(path, {}) for path in inputs], trials)]
    experiments = [_recorded(job, folder, trials) for folder in inputs]
    names = [name or folder.resolve().name for name, folder in zip(system_names(inputs), inputs, strict=True)]
    return [replace(own, name=name if len(inputs) > 1 else "") for own, name in zip(experiments, names, strict=True)]


def read_runs(path: Path, scores: Sequence[Path]) -> dict[str, Row]:
    """The system and the swept values of each run, from the table at `path`. It must list all the `scores`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
    except UnicodeError:
        raise not_text(path) from None
    if not rows or not all(row.get("run") and row.get("system") and None not in row for row in rows):
        raise UserError(
            f"{path}: expected a row per run, with tabs between the columns run, system and each swept key."
        )
    runs: dict[str, Row] = {row.pop("run"): {key: value or None for key, value in row.items()} for row in rows}
    if len(runs) < len(rows):
        raise UserError(f"{path} lists a run twice. Keep one of its lines.")
    if missing := [name for name in system_names(scores) if name not in runs]:
        raise UserError(f"{path} lacks the runs {examples(missing)}. A run has the name of its score file.")
    return runs if len(rows[0]) > 1 else {}


def _recorded(job: Job, folder: Path, trials: Path | None) -> Experiment:
    record = Record.read(folder)
    if not (record and record.scores):
        raise UserError(
            f"{folder} is no finished experiment: it has no report on score files. "
            "Give either folders in which a recipe has finished, or score files alone."
        )

    def located(path: str) -> Path:
        return Path(os.path.normpath(folder.resolve() / path))

    if record.trials and not trials:
        trials = next((key for key in map(located, [record.trials, record.absolute_trials]) if key.is_file()), None)
        gone = f"the key of {folder} is no longer at {record.absolute_trials or located(record.trials)}"
        if not trials and record.needs_key:
            raise UserError(f"{gone}. Give it as --trials or, for analyze-errors, after the folder.")
        if not trials:
            job.note(f"{gone}, so the targets are the trials with one speaker on both sides")
    scores = [SCORES.load(located(path), {}) for path in record.scores]
    partitions = located(record.partitions) if record.partitions else None
    return Experiment(
        scores, trials, "", record.costs, record.note, record.runs, record.leaks, partitions, record.columns
    )
