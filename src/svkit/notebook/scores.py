"""A score archive, as a table with its labels."""

import warnings
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from svkit.engine.job import Job
from svkit.errors import counted
from svkit.evaluation.costs import DEFAULT_COSTS
from svkit.evaluation.results import Row
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.lists.trials import Trials, same_speaker, target_mask
from svkit.notebook.contents import UnknownId
from svkit.notebook.results import figures_of
from svkit.report.cautions import cautions_of
from svkit.report.result_options import KEY
from svkit.report.score_files import read_systems
from svkit.report.tables import cautions

File = str | PathLike[str]


class LoadedScores:
    """`scores[model, test]` is one score, and `values` has them all. A trial without speech scores -inf."""

    def __init__(self, archive: Archive) -> None:
        self.archive, self._scores = archive, archive.get(Scores)
        self.values = self._scores.scores

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<scores {self.archive.path}: {counted(len(self), 'trial')}>"

    def __getitem__(self, trial: tuple[str, str]) -> float:
        if not (isinstance(trial, tuple) and len(trial) == 2):
            raise UnknownId(f"A trial is a pair of ids, as in scores['model', 'test'], unlike {trial!r}.")
        own = self._scores
        model, test = (
            int(np.searchsorted(side.ids, str(id_))) for side, id_ in zip((own.models, own.tests), trial, strict=True)
        )
        first, last = np.searchsorted(own.model_index, np.array([model, model + 1], own.model_index.dtype))
        row = first + np.searchsorted(own.test_index[first:last], test)
        if row == last or (own.models.ids[model], own.tests.ids[own.test_index[row]]) != trial:
            raise UnknownId(f"{self.archive.path} has no trial '{trial[0]} {trial[1]}'.")
        return float(self.values[row])

    def is_target(self, trials: File | None = None) -> np.ndarray:
        """Which of the `values` are of target trials: by the key `trials`, or else by their two speakers."""
        own = self._scores
        if trials:
            return target_mask(own, KEY.load(trials, {}))
        return same_speaker(Trials.of(own), own.models.speakers, own.tests.speakers)

    def to_frame(self, trials: File | None = None) -> pl.DataFrame:
        """A polars table with a row per trial.

        Its columns are model, test, score and target, and for each side its speaker, gender, group and seconds.

        Args:
            trials: The key. Without it, a target is a trial with one speaker on both sides.
        """
        own = self._scores
        sides = {"model": (own.models, own.model_index), "test": (own.tests, own.test_index)}
        columns = [pl.Series(name, side.ids).gather(index) for name, (side, index) in sides.items()]
        columns += [pl.Series("score", self.values), pl.Series("target", self.is_target(trials))]
        for name, (side, index) in sides.items():
            seconds = [None] * len(side.ids) if side.seconds is None else side.seconds
            labels = {"speaker": side.speakers, "gender": side.genders, "group": side.groups}
            columns += [pl.Series(f"{name}_{key}", values).gather(index) for key, values in labels.items()]
            columns.append(pl.Series(f"{name}_seconds", seconds, pl.Float64).gather(index))
        return pl.DataFrame(columns)

    def evaluate(self, trials: File | None = None, costs: str = DEFAULT_COSTS) -> Row:
        """The figures of results.tsv, with their intervals. A leak or scores that are out of date give a warning.

        Args:
            trials: The key, as for `to_frame`.
            costs: A preset or 'C_MISS,C_FA,P_TARGET', as for `svk evaluate --costs`.
        """
        key: Path | None = KEY.load(trials, {}) if trials else None
        (system,) = read_systems(Job("evaluate"), [self.archive.path], key)
        for text in cautions([{"system": system.name, **cautions_of(system)}]):
            warnings.warn(text.removeprefix("Warning: "), stacklevel=2)
        return figures_of(system.scored, costs)
