"""Trial lists: which model is tried against which test utterance, and whether they are one speaker."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from svkit.errors import UserError, counted, examples
from svkit.io.scores import Scores
from svkit.io.table import Table, Words
from svkit.io.text import other_spelling

LAYOUT = "model test [target|nontarget]"
LABELS = {"target": True, "nontarget": False, "non-target": False, "tgt": True, "imp": False}
PAIRS = ("model_ids", "test_ids", "model_index", "test_index")
DIGITS = {"1": True, "0": False}


@dataclass(frozen=True)
class Trials:
    """Unique pairs of indices into the sorted, unique ids, sorted by model and then by test."""

    model_ids: np.ndarray
    test_ids: np.ndarray
    model_index: np.ndarray
    test_index: np.ndarray
    is_target: np.ndarray | None = None  # None for a list without labels

    def __len__(self) -> int:
        return len(self.model_index)

    @classmethod
    def of(cls, scores: Scores) -> Self:
        return cls(scores.models.ids, scores.tests.ids, scores.model_index, scores.test_index)

    def targets(self, path: Path) -> np.ndarray:
        if self.is_target is None:
            raise UserError(
                f"{path} does not say which trials are targets. Give lines of 'model test target|nontarget'."
            )
        return self.is_target

    def named(self, rows: np.ndarray) -> str:
        """The first few of these trials, for a message."""
        names = [f"'{self.model_ids[self.model_index[i]]} {self.test_ids[self.test_index[i]]}'" for i in rows[:3]]
        return examples(names) + (f" and {len(rows) - 3:,} more" if len(rows) > 3 else "")

    def rows_of(self, wanted: "Trials") -> np.ndarray:
        """The row in this list of each trial of another, or -1."""
        if all(np.array_equal(getattr(self, name), getattr(wanted, name)) for name in PAIRS):
            return np.arange(len(self))
        models = places(self.model_ids, wanted.model_ids)[wanted.model_index]
        tests = places(self.test_ids, wanted.test_ids)[wanted.test_index]
        codes = _pair_codes(models, tests)  # negative where either id is unknown
        return places(_pair_codes(self.model_index, self.test_index), codes)

    def find(self, wanted: "Trials", here: Path | str, there: Path | str) -> np.ndarray:
        """The same, where none may be missing. `here` and `there` name the two lists."""
        rows = self.rows_of(wanted)
        if len(missing := np.flatnonzero(rows < 0)):
            hint = other_spelling(wanted.model_ids, self.model_ids) or other_spelling(wanted.test_ids, self.test_ids)
            raise UserError(
                f"{here} lacks {len(missing):,} of the {counted(len(wanted), 'trial')} of {there}: "
                f"{wanted.named(missing)}. Its own look like {self.named(np.arange(1))}. {hint}"
                "Make the two lists agree."
            )
        return rows


def read_trials(path: Path) -> Trials:
    """Lines of `model test [target|nontarget]`, or VoxCeleb's `1|0 model test`."""
    return parse_trials(Table.read(path))


def target_mask(scores: Scores, path: Path) -> np.ndarray:
    """Which of the scored trials are targets, by the trial list at `path`, which must hold them all."""
    key = read_trials(path)
    return key.targets(path)[key.find(Trials.of(scores), path, "the scores")]


def same_speaker(trials: Trials, model_speakers: np.ndarray, test_speakers: np.ndarray) -> np.ndarray:
    numbers = Words.of(np.concatenate([model_speakers, test_speakers])).index
    return np.asarray(numbers[trials.model_index] == numbers[len(model_speakers) :][trials.test_index])


def parse_trials(table: Table) -> Trials:
    if len(table.first) not in (2, 3):
        table.refuse([0], f"'{LAYOUT}', split at spaces or tabs")
    columns = table.columns(LAYOUT)
    if len(columns) == 2:
        return sorted_trials(columns[0], columns[1], table.path)[0]
    first, last = (set(columns[i].values.tolist()) <= set(DIGITS) for i in (0, 2))
    if first and last:
        raise UserError(f"{table.path}: the labels could be its first or its last field. Write '{LAYOUT}'.")
    if not last and table.first[0] in DIGITS and table.first[2].lower() not in LABELS:
        columns = [*columns[1:], columns[0]]
    meanings = [(LABELS | DIGITS).get(word.lower(), -1) for word in columns[2].values.tolist()]
    labels = np.array(meanings, np.int8)[columns[2].index]
    if len(unknown := np.flatnonzero(labels < 0)):
        table.refuse(unknown, "'model test target|nontarget' or '1|0 model test'")
    trials, order = sorted_trials(columns[0], columns[1], table.path)
    return replace(trials, is_target=labels[order] == 1)


def sorted_trials(models: Words, tests: Words, path: Path) -> tuple[Trials, np.ndarray | slice]:
    """The trials of a file's rows, and the row that each came from."""
    codes = _pair_codes(models.index, tests.index)
    order = slice(None) if (codes[1:] > codes[:-1]).all() else pl.Series(codes).arg_sort().to_numpy().astype(int)
    codes, indices = codes[order], (words.index[order].astype(np.int32, copy=False) for words in (models, tests))
    trials = Trials(models.values, tests.values, *indices)
    if len(repeats := np.flatnonzero(codes[1:] == codes[:-1])):
        repeats = repeats[np.unique(codes[repeats], return_index=True)[1]]
        raise UserError(
            f"{path} lists {counted(len(repeats), 'trial')} more than once: {trials.named(repeats)}. "
            "Remove the duplicate lines."
        )
    return trials, order


def places(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value is in a sorted array, or -1."""
    rows = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return np.where(known[rows] == wanted, rows, -1)


def _pair_codes(models: np.ndarray, tests: np.ndarray) -> np.ndarray:
    return models.astype(np.int64) << 32 | tests
