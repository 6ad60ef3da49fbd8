"""Score files of any format, joined to their key and their speakers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, counted
from svkit.evaluation.bootstrap import FEW_SPEAKERS, MIN_SPEAKERS, target_speakers
from svkit.evaluation.thresholds import held_out_decisions
from svkit.evaluation.trials import Scored
from svkit.io.archive import Archive
from svkit.io.datadir import DataDir
from svkit.io.scores import Scores, Side, grouped_sides
from svkit.io.speakers import trial_sides

if TYPE_CHECKING:
    from svkit.io.table import Words
    from svkit.io.trials import Trials


MAX_CONDITIONS = 1000


@dataclass(frozen=True)
class System:
    """A score file's scores, in the order of the key."""

    name: str
    scored: Scored
    key: "Trials"
    sides: tuple[Side, Side] | None

    def conditions(self, by: str) -> Iterator[tuple[str, Scored]]:
        """The trials of each gender, client group or condition of a file."""
        words = self._conditions(by)
        if len(words.values) > MAX_CONDITIONS:
            raise UserError(f"{by} has {len(words.values):,} conditions, and the limit is {MAX_CONDITIONS:,}.")
        for number, value in enumerate(words.values.tolist()):
            yield f"{Path(by).stem}={value or 'unknown'}", self.scored[words.index == number]

    def _conditions(self, by: str) -> "Words":
        from svkit.io.conditions import read_conditions
        from svkit.io.table import Words

        if by not in ("gender", "group"):
            if not Path(by).is_file():
                raise UserError(f"--by takes gender, group or a condition file, and there is no file '{by}'.")
            return read_conditions(Path(by), self.key, self.sides)
        models = self.require_speakers(f"--by {by}")[0]
        if by == "gender" and not any(models.genders):
            raise UserError(f"{self.name}: no model has a gender. Give --data a folder with spk2gender.")
        return Words.of(models.genders if by == "gender" else models.groups).rows(self.key.model_index)

    def require_speakers(self, purpose: str) -> tuple[Side, Side]:
        if self.sides is None:
            raise UserError(f"{purpose} needs the speakers behind {self.name}. Give --data a folder with utt2spk.")
        return self.sides


def read_systems(job: Job, paths: Sequence[Path], key_path: Path, data: Sequence[DataDir] = ()) -> Iterator[System]:
    """One at a time, so that memory does not grow with their number. Every trial of the key needs a score."""
    from svkit.io.foreign.lists import read_any_trials
    from svkit.io.trials import places

    key = read_any_trials(key_path)
    is_target = key.targets(key_path)
    if is_target.all() or not is_target.any():
        lacking = "non-target" if is_target.all() else "target"
        raise UserError(f"{key_path} has no {lacking} trials, and an error rate needs both kinds.")
    for path, name in zip(paths, system_names(paths), strict=True):
        trials, values, sides = read_scores(path, key_path)
        values = values[trials.find(key, path, key_path)]
        if len(trials) > len(key):
            job.warn(f"left out {counted(len(trials) - len(key), 'score')} of {path} that {key_path} does not list")
        if data:
            sides = data_sides(data, key, key_path)
        elif sides:
            sides = (
                _side_rows(sides[0], places(trials.model_ids, key.model_ids)),
                _side_rows(sides[1], places(trials.test_ids, key.test_ids)),
            )
        scored = Scored(values, is_target)
        yield System(name, _with_speakers(scored, key, sides) if sides else scored, key, sides)


def read_scores(path: Path, key_path: Path | None) -> tuple["Trials", np.ndarray, tuple[Side, Side] | None]:
    """Any score file's trials and scores, and its speakers if it names them."""
    from svkit.io.foreign.lists import is_archive, read_any_scores
    from svkit.io.trials import Trials

    if is_archive(path):
        scores = Archive.open(path, "scores").get(Scores)
        return Trials.of(scores), scores.scores, (scores.models, scores.tests)
    listed = read_any_scores(path)
    return listed.trials, listed.scores, grouped_sides(*listed.sides, key_path) if listed.sides else None


def data_sides(data: Sequence[DataDir], trials: "Trials", key_path: Path | None) -> tuple[Side, Side]:
    return grouped_sides(*trial_sides(data, trials.model_ids, trials.test_ids), key_path)


def system_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name without its ending, or its path where that would not tell them apart."""
    stems = [
        path.stem if path.suffix[1:].lower() in ("h5", "hdf5", "txt", "csv", "tsv") else path.name for path in paths
    ]
    counts = Counter(stems)
    names = [stem if counts[stem] == 1 else str(path) for stem, path in zip(stems, paths, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{repeated[0]} is given twice.")
    return [name.encode(errors="replace").decode() for name in names]


def speaker_warning(trials: Scored) -> str:
    """What to say beside intervals that rest on few speakers."""
    count = target_speakers(trials)
    if count >= FEW_SPEAKERS:
        return ""
    outcome = "no intervals are given" if count < MIN_SPEAKERS else "the intervals are probably too narrow"
    return f"Target trials come from only {counted(count, 'speaker')}, so {outcome}."


def _side_rows(side: Side, rows: np.ndarray) -> Side:
    return Side(**{name: values[rows] for name, values in vars(side).items() if values is not None})


def _with_speakers(scored: Scored, key: "Trials", sides: tuple[Side, Side]) -> Scored:
    def numbered(of_models: np.ndarray, of_tests: np.ndarray) -> np.ndarray:
        numbers = np.unique(np.concatenate([of_models, of_tests]), return_inverse=True)[1].astype(np.int32)
        return np.stack([numbers[key.model_index], numbers[len(of_models) :][key.test_index]])

    models, tests = sides
    accepted = held_out_decisions(scored, *numbered(models.groups, tests.groups))
    return replace(scored, speakers=numbered(models.speakers, tests.speakers), accepted=accepted)
