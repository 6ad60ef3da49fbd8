"""Error rates of arrays of scores."""

import numpy as np
from numpy.typing import ArrayLike

from svkit.errors import UserError, counted
from svkit.evaluation.bootstrap import resample
from svkit.evaluation.costs import DEFAULT_COSTS, parse_costs
from svkit.evaluation.results import Row, measure, primary_columns
from svkit.evaluation.trials import Scored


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
