"""Scores as text, and what any system's score file comes to once it is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.atomic import replacing
from svkit.lists.columns import read_columns
from svkit.lists.labels import Labels
from svkit.lists.table import Table, Words
from svkit.lists.trials import Trials, listed_trials

BLOCK_ROWS = 1 << 17
MAX_SCORE = 1e100


@dataclass(frozen=True)
class ScoreList:
    trials: Trials  # with `is_target`, if the file is its own key
    scores: np.ndarray
    sides: tuple[Labels, Labels] | None = None  # of the models and the tests, if the file names their speakers


def parse_scores(table: Table, columns: str = "") -> ScoreList:
    """The scores of a `table` in any of the layouts of `layouts.py`, whose `columns` the user may name."""
    listed = read_columns(table, True, columns)
    assert listed.scores is not None
    if not -MAX_SCORE <= listed.scores.min() <= listed.scores.max() <= MAX_SCORE and unusable(listed.scores).any():
        expected = "a score (a number with a decimal point, not NaN or inf; -inf for no speech)"
        table.refuse(np.flatnonzero(unusable(listed.scores)), expected)
    trials, order = listed_trials(table, listed)
    if listed.speakers is None:
        return ScoreList(trials, listed.scores[order])
    sides = _labels(listed.models, listed.speakers[0]), _labels(listed.tests, listed.speakers[1])
    return ScoreList(trials, listed.scores[order], sides)


def _labels(ids: Words, speakers: Words) -> Labels:
    speaker_of = np.empty(len(ids.values), int)
    speaker_of[ids.index] = speakers.index
    blank = np.full(len(ids.values), "")
    return Labels(ids.values, speakers.values[speaker_of], blank, blank)


def unusable(scores: np.ndarray) -> np.ndarray:
    """Which of the `scores` are NaN, too large, or infinite other than -inf."""
    return ~((scores <= MAX_SCORE) & ((scores >= -MAX_SCORE) | (scores == -np.inf)))


def write_columns(path: Path, columns: Sequence[Words | np.ndarray]) -> None:
    """Write the `columns` to `path`, a line per row. Numbers get the fewest digits that read back exactly."""
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines(_text(columns))


def write_trials(path: Path, trials: Trials, *more: Words | np.ndarray) -> None:
    """Write the `trials` to `path` as lines of `model test`, then the label if there is one, then `more`."""
    write_columns(path, [*_columns(trials), *more])


def trial_text(trials: Trials) -> bytes:
    """What `write_trials` would write of the `trials`."""
    return b"".join(_text(_columns(trials)))


def _columns(trials: Trials) -> list[Words]:
    labels = [] if trials.is_target is None else [Words(np.array(["nontarget", "target"]), trials.is_target.view("u1"))]
    return [Words(trials.model_ids, trials.model_index), Words(trials.test_ids, trials.test_index), *labels]


def _text(columns: Sequence[Words | np.ndarray]) -> Iterator[bytes]:
    import polars as pl

    texts = {i: pl.Series(column.values.tolist()) for i, column in enumerate(columns) if isinstance(column, Words)}
    arrays = [column.index if isinstance(column, Words) else column for column in columns]
    for start in range(0, len(arrays[0]), BLOCK_ROWS):
        blocks = [array[start : start + BLOCK_ROWS] for array in arrays]
        frame = pl.DataFrame({str(i): texts[i].gather(b) if i in texts else b for i, b in enumerate(blocks)})
        yield frame.write_csv(include_header=False, separator=" ", quote_style="never").encode()
