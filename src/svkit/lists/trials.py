"""Trial lists: which model is tried against which test utterance, and whether they are one speaker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from svkit.errors import UserError, counted, examples
from svkit.lists.columns import Columns, read_columns
from svkit.lists.table import Table, Words
from svkit.lists.text import as_listed, other_spelling

PAIRS = ("model_ids", "test_ids", "model_index", "test_index")


class HasTrials(Protocol):
    """Such as `Scores`."""

    @property
    def models(self) -> Any: ...
    @property
    def tests(self) -> Any: ...
    @property
    def model_index(self) -> np.ndarray: ...
    @property
    def test_index(self) -> np.ndarray: ...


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
    def of(cls, scores: HasTrials) -> Self:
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

    def id_rows(self, wanted: "Trials") -> tuple[np.ndarray, np.ndarray]:
        """Where the models and the tests of the `wanted` trials are among those of this list, after `find`."""
        pairs = (self.model_ids, wanted.model_ids), (self.test_ids, wanted.test_ids)
        models, tests = (places(known, as_listed(ids, known)) for known, ids in pairs)
        return models, tests

    def find(self, wanted: "Trials", here: Path | str, there: Path | str) -> np.ndarray:
        """The same, where none may be missing. `here` and `there` name the two lists.

        Their ids may differ as those of two toolkits do; see `plain_id`.
        """
        rows = self.rows_of(wanted)
        if rows.min(initial=0) < 0:
            ids = {name: as_listed(getattr(wanted, name), getattr(self, name)) for name in ("model_ids", "test_ids")}
            rows = self.rows_of(replace(wanted, **ids))
        if len(missing := np.flatnonzero(rows < 0)):
            hint = other_spelling(wanted.model_ids, self.model_ids) or other_spelling(wanted.test_ids, self.test_ids)
            raise UserError(
                f"{here} lacks {len(missing):,} of the {counted(len(wanted), 'trial')} of {there}: "
                f"{wanted.named(missing)}. Its own look like {self.named(np.arange(1))}. {hint}"
                "Make the two lists agree."
            )
        return rows


def read_trials(path: Path) -> Trials:
    """The trials of the text file at `path`, in any of the layouts of `layouts.py`."""
    return parse_trials(Table.read(path))


def target_mask(scores: HasTrials, path: Path) -> np.ndarray:
    """Which trials of the `scores` are targets, by the trial list at `path`, which must hold them all."""
    key = read_trials(path)
    return key.targets(path)[key.find(Trials.of(scores), path, "the scores")]


def same_speaker(trials: Trials, model_speakers: np.ndarray, test_speakers: np.ndarray) -> np.ndarray:
    """Which of the `trials` have one speaker on both sides, given the `model_speakers` and the `test_speakers`."""
    numbers = Words.of(np.concatenate([model_speakers, test_speakers])).index
    return np.asarray(numbers[trials.model_index] == numbers[len(model_speakers) :][trials.test_index])


def parse_trials(table: Table, columns: str = "", warn: Callable[[str], None] | None = None) -> Trials:
    """The trials of a `table`, whose `columns` the user may name. With `warn`, an exact repeat is no error."""
    listed = read_columns(table, False, columns)
    if warn:  # published lists have some
        if listed.counts is not None and (unscored := int((~listed.counts).sum())):
            warn(f"left out {counted(unscored, 'trial')} that {table.path} marks as not scored")
        codes = _pair_codes(listed.models.index, listed.tests.index) * 2
        rows = np.unique(codes if listed.is_target is None else codes + listed.is_target, return_index=True)[1]
        if repeats := len(codes) - len(rows):
            warn(f"left out {counted(repeats, 'line')} of {table.path} with the same trial as an earlier line")
            listed = listed.rows(rows)
    return listed_trials(table, listed)[0]


def listed_trials(table: Table, columns: Columns) -> tuple[Trials, np.ndarray | slice]:
    """The trials of a `table`'s `columns` that count, with their labels, and the row that each came from."""
    if columns.counts is not None and not columns.counts.all():
        if not len(rows := np.flatnonzero(columns.counts)):
            raise UserError(f"{table.path} marks none of its trials as scored.")
        trials, order = listed_trials(table, columns.rows(rows))
        return trials, rows[order]
    values = [column for column in (columns.is_target, columns.scores) if column is not None]
    trials, order = sorted_trials(columns.models, columns.tests, table.path, values)
    return trials if columns.is_target is None else replace(trials, is_target=columns.is_target[order]), order


def sorted_trials(
    models: Words, tests: Words, path: Path, values: Sequence[np.ndarray] = ()
) -> tuple[Trials, np.ndarray | slice]:
    """The trials of the columns `models` and `tests` of the file at `path`, and the row that each came from.

    The file's other `values` only help to explain a repeated trial.
    """
    order = _order(models, tests)
    indices = (words.index[order].astype(np.int32, copy=False) for words in (models, tests))
    trials = Trials(models.values, tests.values, *indices)
    if isinstance(order, slice):
        return trials, order
    codes = _pair_codes(trials.model_index, trials.test_index)
    if len(repeats := np.flatnonzero(codes[1:] == codes[:-1])):
        if values and all((column[order][repeats] == column[order][repeats + 1]).all() for column in values):
            remedy = "These lines say the same each time, so keep one of each: awk '!seen[$0]++' FILE does that."
        else:
            remedy = "Give different recordings different ids, and each system or run a file of its own."
        repeats = repeats[np.unique(codes[repeats], return_index=True)[1]]
        raise UserError(
            f"{path} lists {counted(len(repeats), 'trial')} more than once: {trials.named(repeats)}. {remedy}"
        )
    return trials, order


def _order(models: Words, tests: Words) -> np.ndarray | slice:
    """The rows by model and test; a slice if they are so already, without repeats."""
    cells, rows = len(models.values) * len(tests.values), len(models.index)
    codes = models.index.astype(np.int32 if cells < 2**31 else np.int64) * len(tests.values) + tests.index
    if (codes[1:] > codes[:-1]).all():
        return slice(None)
    if cells <= 4 * rows:  # most pairs are trials, so a table of all pairs is quicker than a sort
        row_of = np.full(cells, -1, np.int32)
        row_of[codes] = np.arange(rows, dtype=np.int32)
        if len(order := row_of[row_of >= 0]) == rows:
            return order
    return np.argsort(codes)


def places(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each `wanted` value is among the sorted `known` ones, or -1."""
    rows = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return np.where(known[rows] == wanted, rows, -1)


def _pair_codes(models: np.ndarray, tests: np.ndarray) -> np.ndarray:
    return models.astype(np.int64) << 32 | tests
