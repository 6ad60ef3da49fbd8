"""The ids, labels and scores of a key or a score file, line by line. `layouts.py` says where they stand."""

import re
from dataclasses import dataclass
from functools import reduce

import numpy as np

from svkit.errors import UserError
from svkit.lists.layouts import IDS, LAYOUTS, LOOSE, NAME_THEM, Places, readings, unclear
from svkit.lists.names import LABEL_DIGITS, LABEL_WORDS, PARTITIONS
from svkit.lists.table import Table, Words

SIDE = "[ab]"


@dataclass(frozen=True)
class Columns:
    """A row for each line of the file."""

    models: Words
    tests: Words
    is_target: np.ndarray | None
    scores: np.ndarray | None
    speakers: tuple[Words, Words] | None  # of the models and the tests, in bob's files
    counts: np.ndarray | None = None  # where a key marks some of its trials as not scored

    def rows(self, rows: np.ndarray) -> "Columns":
        """The same for some `rows`, without the speakers."""
        is_target, scores, counts = (
            own if own is None else own[rows] for own in (self.is_target, self.scores, self.counts)
        )
        return Columns(self.models.rows(rows), self.tests.rows(rows), is_target, scores, None, counts)


def read_columns(table: Table, scored: bool, named: str = "") -> Columns:
    """The trials of a table. Of the layouts that it fits, one with labels must find both kinds of trial to be sure.

    Args:
        table: A key or a score file.
        scored: Whether the scores are needed.
        named: A layout's name, or the role of each column with commas, if the user gives them.
    """
    fitting, doubtful = readings(table, scored, named), []
    for is_loose in (False, True):
        read = _readable(table, {name: own for name, own in fitting.items() if (name in LOOSE) == is_loose})
        sure = [
            name for name, own in read.items() if own.is_target is None or own.is_target.any() != own.is_target.all()
        ]
        if len(sure) == 1:
            return read[sure[0]]
        if sure:
            choices = " or ".join(f"'{LAYOUTS[name]}' (--columns {name})" for name in sure)
            unclear(table, f"its lines could be {choices}")
        doubtful += [own for name, own in read.items() if not name.startswith("bob")]
    if not doubtful:
        unclear(table, f"its {table.form.width} columns are in no known layout")
    return doubtful[0]


def read_partitions(table: Table) -> tuple[Words, Words, Words]:
    """The model, the test and the partition of each line of a `table` that is one of NIST's keys."""
    places = [place for place, name in enumerate(table.form.header or ()) if name.lower() in PARTITIONS]
    if not places:
        raise UserError(
            f"{table.path} is a key with none of the columns that make NIST's partitions: {', '.join(PARTITIONS)}. "
            "Add those that apply, or give lines of 'model test condition'."
        )
    trials, parts = read_columns(table, False), table.columns(places).values()
    return trials.models, trials.tests, reduce(lambda a, b: a.joined(b, "{}_{}".format), parts)


def _readable(table: Table, layouts: dict[str, Places]) -> dict[str, Columns]:
    """The first lines may fit a layout that the others do not. If none is left, the first one's error is raised."""
    read, errors = {}, []
    for name, places in layouts.items():
        try:
            read[name] = _read(table, places)
        except UserError as error:
            errors.append(error)
    if errors and not read:
        raise errors[0]
    return read


def _read(table: Table, places: Places) -> Columns:
    columns = table.columns([place for role, place in places.items() if role != "score"], places.get("score"))
    return _assembled(table, {role: columns[place] for role, place in places.items()})


def _assembled(table: Table, columns: dict) -> Columns:
    for role, words in columns.items():
        if role in IDS and words.values[0] == "":
            table.refuse(np.flatnonzero(words.index == 0), f"an id as the {role}")
    is_target = counts = None
    if "scored" in columns:
        if (meanings := _meanings(columns["scored"], {"y": True, "n": False})).min() < 0:
            table.refuse(np.flatnonzero(meanings < 0), "Y or N, for whether the trial is scored")
        counts = meanings == 1
    if "label" in columns:
        meanings = _meanings(columns["label"], {}) * (1 if counts is None else counts)
        if meanings.min() < 0:
            expected = "a label (target or nontarget; 1 or 0), as in 'model test target' or '1 model test'"
            table.refuse(np.flatnonzero(meanings < 0), expected, NAME_THEM if meanings[0] < 0 else "")
        is_target = meanings == 1
    if "model-speaker" in columns:
        return _by_speakers(columns, is_target)
    if "model" not in columns:  # each line is a trial of its own
        rows = np.arange(len(columns["label"].index))
        lines = np.char.add("trial-", np.char.zfill((rows + 1).astype(str), len(str(len(rows)))))
        columns |= {"model": Words(np.array(["all"]), np.zeros_like(rows)), "test": Words(lines, rows)}
    models, tests = columns["model"], columns["test"]
    if marked := [name for name in models.values.tolist() if name[0] == "#" and name[1:] in models.values]:
        raise UserError(f"{table.path}: '{marked[0]}' could be an id or a comment. Start a comment with '# '.")
    if (side := columns.get("side")) and not (table.form.header and side.all_match("a")):
        tests = tests.joined(side, lambda name, letter: f"{_stem(name)}_{letter.lower()}")
    elif tests.all_match(rf".+\.sph:{SIDE}"):
        tests = tests.joined(tests, lambda name, _: f"{_stem(name[:-2])}_{name[-1].lower()}")
    return Columns(models, tests, is_target, columns.get("score"), None, counts)


def _by_speakers(columns: dict, is_target: np.ndarray | None) -> Columns:
    """In bob's files every line is a trial, whatever the ids: they may repeat, or be the same for everyone."""
    claimed, true = columns["model-speaker"], columns["test-speaker"]
    models, tests = _of_one_speaker(columns.get("model", claimed), claimed), _of_one_speaker(columns["test"], true)
    pairs = models.index.astype(np.int64) << 32 | tests.index
    order = np.argsort(pairs, kind="stable")
    turns = np.empty(len(pairs), int)
    turns[order] = np.arange(len(pairs)) - np.searchsorted(pairs[order], pairs[order])
    if turns.any():
        tests = tests.joined(Words.of(turns + 1), lambda name, turn: f"{name}~{turn}")
    is_target = _equal_rows(claimed, true) if is_target is None else is_target
    return Columns(models, tests, is_target, columns.get("score"), (claimed, true))


def _of_one_speaker(ids: Words, speakers: Words) -> Words:
    both = speakers.joined(ids, lambda speaker, name: f"{speaker}/{name}")
    return ids if len(both.values) == len(ids.values) else both


def _stem(name: str) -> str:
    return re.sub(r"^.*/|\.(sph|flac|wav)$", "", name, flags=re.IGNORECASE)


def _meanings(labels: Words, more: dict[str, bool]) -> np.ndarray:
    known = LABEL_WORDS | LABEL_DIGITS | more
    return np.array([known.get(word.lower(), -1) for word in labels.values.tolist()], np.int8).take(labels.index)


def _equal_rows(first: Words, second: Words) -> np.ndarray:
    numbers = Words.of(np.concatenate([first.values, second.values])).index
    return np.asarray(numbers[first.index] == numbers[len(first.values) :][second.index])
