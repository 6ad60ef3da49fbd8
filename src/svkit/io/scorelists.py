"""Scores as text, and what any system's score file comes to once it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from svkit.errors import UserError
from svkit.io.atomic import replacing
from svkit.io.labels import Labels
from svkit.io.table import Table, Words
from svkit.io.trials import Trials, sorted_trials

LAYOUT = "model test score"
BLOCK_ROWS = 1 << 20
MAX_SCORE = 1e100


@dataclass(frozen=True)
class ScoreList:
    trials: Trials  # with `is_target`, if the file is its own key
    scores: np.ndarray
    sides: tuple[Labels, Labels] | None = None  # of the models and the tests, if the file names their speakers


def parse_scores(table: Table) -> ScoreList:
    """Lines of `model test score` or of `score model test`."""
    if len(table.first) != 3:
        table.refuse([0], f"'{LAYOUT}', split at spaces or tabs")
    position = 0 if is_number(table.first[0]) and not is_number(table.first[2]) else 2
    columns = table.columns(LAYOUT, position)
    scores = columns.pop(position)
    if position == 0 and np.isin(scores, (0, 1)).all():
        raise UserError(f"{table.path} holds labels, where scores are needed. The key comes after the scores.")
    return score_list(table, columns[0], columns[1], scores)


def score_list(table: Table, models: Words, tests: Words, scores: np.ndarray) -> ScoreList:
    """Check and sort the columns of a table."""
    if len(wrong := np.flatnonzero(unusable(scores))):
        table.refuse(wrong, "a score (a number with a decimal point, not NaN or inf; -inf for no speech)")
    trials, order = sorted_trials(models, tests, table.path)
    return ScoreList(trials, scores[order])


def unusable(scores: np.ndarray) -> np.ndarray:
    return ~((scores <= MAX_SCORE) & ((scores >= -MAX_SCORE) | (scores == -np.inf)))


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def write_columns(path: Path, columns: Sequence[Words | np.ndarray]) -> None:
    """A line per row. Numbers get the fewest digits that read back exactly."""
    texts = {i: pl.Series(column.values.tolist()) for i, column in enumerate(columns) if isinstance(column, Words)}
    arrays = [column.index if isinstance(column, Words) else column for column in columns]
    with replacing(path) as temporary, temporary.open("wb") as file:
        for start in range(0, len(arrays[0]), BLOCK_ROWS):
            blocks = [array[start : start + BLOCK_ROWS] for array in arrays]
            frame = pl.DataFrame({str(i): texts[i].gather(b) if i in texts else b for i, b in enumerate(blocks)})
            file.write(frame.write_csv(include_header=False, separator=" ", quote_style="never").encode())


def write_trials(path: Path, trials: Trials, *more: Words | np.ndarray) -> None:
    """Lines of `model test`, then the label if there is one, then `more`."""
    labels = [] if trials.is_target is None else [Words(np.array(["nontarget", "target"]), trials.is_target.view("u1"))]
    ids = Words(trials.model_ids, trials.model_index), Words(trials.test_ids, trials.test_index)
    write_columns(path, [*ids, *labels, *more])
