"""bob's score files, which name the speakers of both sides and so are their own key."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from svkit.errors import UserError, counted, examples
from svkit.io.labels import Labels
from svkit.io.scorelists import ScoreList, unusable
from svkit.io.table import Table, Words
from svkit.io.trials import same_speaker, sorted_trials

LAYOUT = "claimed-speaker [model] true-speaker test score"
# Each role's column in a CSV file, with the names that it has had, best first.
CSV_COLUMNS = (
    ("bio_ref_subject_id",),
    ("bio_ref_template_id", "bio_ref_reference_id", "bio_ref_subject_id"),
    ("probe_subject_id",),
    ("probe_template_id", "probe_key", "probe_reference_id"),
    ("score",),
)


def is_csv(table: Table) -> bool:
    return "probe_subject_id" in " ".join(table.first).lower()


def parse_columns(table: Table) -> ScoreList:
    """The four-column or five-column form."""
    columns = table.columns(LAYOUT, len(table.first) - 1)
    if len(wrong := np.flatnonzero(unusable(columns[-1]))):
        table.refuse(wrong, f"'model test score', or bob's '{LAYOUT}', with a score that is not NaN or inf")
    return _score_list(table.path, columns[0], columns[-4], *columns[-3:])


def parse_csv(table: Table) -> ScoreList:
    data = table.data().replace(b"\r", b"\n").lstrip()  # the blank lines that this makes are dropped below
    separator = max(",;\t", key=lambda mark: data.partition(b"\n")[0].count(mark.encode()))
    try:
        frame = pl.read_csv(data, separator=separator, infer_schema=False).rename(lambda name: name.strip().lower())
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{table.path} cannot be read as CSV: {str(error).splitlines()[0]}") from None
    frame = frame.select(pl.all().str.strip_chars().replace("", None)).filter(pl.any_horizontal(pl.all().is_not_null()))
    columns = []
    for names in CSV_COLUMNS:
        name = next((name for name in names if name in frame.columns), None)
        if name is None:
            raise UserError(f"{table.path} has no column '{names[0]}'. Its first line must name the columns.")
        wrong = frame[name].str.contains(r"\s").fill_null(True).arg_true()
        if len(wrong) or frame.is_empty():
            table.refuse(wrong.to_numpy() + 1 if len(wrong) else [0], f"rows with one word as '{name}'")
        columns.append(table.column(frame[name].cast(pl.Float64 if name == "score" else pl.Categorical, strict=False)))
    if len(rows := np.flatnonzero(unusable(columns[-1]))):
        table.refuse(rows + 1, "a score (a number with a decimal point, not NaN or inf)")
    return _score_list(table.path, *columns)


def _score_list(path: Path, claimed: Words, models: Words, true: Words, tests: Words, scores: np.ndarray) -> ScoreList:
    trials, order = sorted_trials(models, tests, path)
    sides = _labels(models, claimed, path), _labels(tests, true, path)
    is_target = same_speaker(trials, sides[0].speakers, sides[1].speakers)
    return ScoreList(replace(trials, is_target=is_target), scores[order], sides)


def _labels(ids: Words, speakers: Words, path: Path) -> Labels:
    speaker_of = np.empty(len(ids.values), int)
    speaker_of[ids.index] = speakers.index
    if len(mixed := ids.values[np.unique(ids.index[speaker_of[ids.index] != speakers.index])]):
        raise UserError(f"{path} gives {counted(len(mixed), 'id')} more than one speaker: {examples(mixed)}.")
    blank = np.full(len(ids.values), "")
    return Labels(ids.values, speakers.values[speaker_of], blank, blank)
