"""Error rates of arrays of scores, and whole experiments as tables."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from svkit.errors import UserError, counted
from svkit.evaluation import sweeps
from svkit.evaluation.bootstrap import resample
from svkit.evaluation.costs import DEFAULT_COSTS, parse_costs
from svkit.evaluation.results import Row, measure, primary_columns
from svkit.evaluation.summary import read_results
from svkit.evaluation.tables import cautions
from svkit.evaluation.trials import Scored

if TYPE_CHECKING:
    import polars as pl

File = str | PathLike[str]


def evaluate(
    scores: ArrayLike,
    is_target: ArrayLike,
    *,
    costs: str = DEFAULT_COSTS,
    speakers: tuple[ArrayLike, ArrayLike] | None = None,
) -> Row:
    """The figures of results.tsv, such as `eer` (in percent), `min_dcf` and `cllr`, by their names.

    Args:
        scores: A score per trial, in an array of any shape. -inf marks a trial without speech.
        is_target: True or 1 for each target trial, and False or 0 for the others, in the same shape.
        costs: A preset or 'C_MISS,C_FA,P_TARGET', as for `svk evaluate --costs`.
        speakers: The speaker of each trial's model, and that of its test. With them, the result has 95% intervals.
            For a matrix of scores, they may be the speakers of its rows and those of its columns.
    """
    return figures_of(checked_trials(scores, is_target, speakers), costs)


def run_experiment(
    corpus: File,
    exp: File,
    config: File | None = None,
    systems: str | list[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> "pl.DataFrame":
    """Run an experiment as the recipe `custom` does, and return its results.tsv as a polars table.

    What is up to date is not run again.

    Args:
        corpus: The folder that holds the data directories and `trials`, itself or in `protocol`.
        exp: The folder that everything is written to.
        config: A YAML file of settings and systems; by default, the built-in ones.
        systems: The families or systems to run; by default, those that the config names.
        settings: Single values that override the config, as in `{"train-ubm.gaussians": 64}`.
        threads: By default, all usable cores.
    """
    from svkit.experiment import python

    return results_frame(python.run_experiment(corpus, exp, config, systems, settings, threads))


def results_frame(path: Path) -> "pl.DataFrame":
    """The results.tsv at `path`. A swept key whose values are all numbers is a column of numbers."""
    import polars as pl

    if not path.is_file():
        raise UserError(f"{path}: no such file. Give an archive, or a folder in which a recipe has finished.")
    rows = read_results(path)
    for text in cautions(rows):
        warnings.warn(text.removeprefix("Warning: "), stacklevel=3)
    frame = pl.DataFrame(rows, infer_schema_length=None)
    for key in sweeps.swept_keys(rows):
        casts = (frame[key].cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        frame = frame.with_columns(next((c for c in casts if c.null_count() == frame[key].null_count()), frame[key]))
    return frame


def figures_of(trials: Scored, costs: str) -> Row:
    """Every figure of the `trials`, at the `costs` that the text names."""
    parsed = parse_costs(costs if isinstance(costs, str) else ",".join(map(str, np.ravel(costs))))
    row = vars(measure("", trials, parsed, resample(trials, parsed))) | primary_columns(trials, parsed)
    del row["system"]
    return row


def checked_trials(
    scores: ArrayLike, is_target: ArrayLike, speakers: tuple[ArrayLike, ArrayLike] | None = None
) -> Scored:
    """The arguments of `evaluate` as trials, if they can give an error rate."""
    values, labels = np.asarray(scores), np.asarray(is_target)
    if values.dtype.kind not in "fiu":
        raise UserError(f"scores must be numbers, not {values.dtype}. The scores come first, and the labels second.")
    if labels.dtype.kind not in "bfiu" or not ((labels == 0) | (labels == 1)).all():
        raise UserError(
            "is_target must hold only True and False, or 1 and 0. The scores come first, and then the labels."
        )
    if values.shape != labels.shape:
        raise UserError(f"scores has the shape {values.shape}, and is_target {labels.shape}. Give one label per score.")
    if wrong := np.count_nonzero(~(values < np.inf)):
        raise UserError(
            f"scores has {counted(int(wrong), 'value')} of NaN or +inf. Only -inf, for no speech, is allowed."
        )
    numbers = None if speakers is None else _speaker_numbers(speakers, values.shape)
    trials = Scored(values.astype(float, copy=False).ravel(), labels.astype(bool, copy=False).ravel(), numbers)
    if not trials.has_both_classes:
        raise UserError("An error rate needs both target and non-target trials, and is_target lacks one kind.")
    return trials


def _speaker_numbers(speakers: tuple[ArrayLike, ArrayLike], shape: tuple[int, ...]) -> np.ndarray:
    sides = [np.asarray(side, str) for side in speakers]
    shapes = [side.shape for side in sides]
    if len(shape) == 2 and shapes == [shape[:1], shape[1:]]:
        sides[0] = sides[0][:, None]
    elif shapes != [shape, shape]:
        raise UserError(
            f"speakers must be two arrays, of the models and of the tests, that fit scores of shape {shape}."
        )
    names = np.union1d(*sides)
    return np.stack([np.broadcast_to(np.searchsorted(names, side), shape).ravel() for side in sides]).astype(np.int32)
