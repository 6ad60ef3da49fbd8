"""A fitted calibration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svkit.backend.calibration.amounts import AmountModel
from svkit.backend.calibration.caution import Caution
from svkit.errors import UserError, counted

BLOCK = 1 << 15  # trials whose polynomials' terms are held at once


@dataclass(frozen=True)
class Calibration:
    """A weighted sum of scores, corrected for the amount of speech, and then made cautious."""

    weights: np.ndarray  # one per system
    offset: float
    amounts: AmountModel | None = None
    caution: Caution | None = None
    spares: np.ndarray | None = None  # the weights and then the offset of each system alone, a row each, the best first

    def __call__(self, scores: ArrayLike, amounts: ArrayLike | None = None) -> np.ndarray:
        """The natural-log likelihood ratio of each trial.

        Args:
            scores: trials × systems, or one per trial for one system. A system gives -inf where it found no speech.
                The best of the others then decides alone, and if there is none, the ratio is -inf.
            amounts: trials × amounts of speech, as the fit had them. Without them, all trials are taken as typical.
        """
        columns = require_scores(scores, len(self.weights))
        ratios, speech = _weighted_sum(columns, self.weights, self.offset)
        if self.amounts and amounts is not None:
            amounts = require_amounts(amounts, len(ratios), len(self.amounts.least))
            for rows in (slice(start, start + BLOCK) for start in range(0, len(ratios), BLOCK)):
                ratios[rows] = self.amounts(ratios[rows], amounts[rows])
        for spare in () if self.spares is None else self.spares:
            lacking = ~speech
            ratios[lacking], speech[lacking] = _weighted_sum(columns[lacking], spare[:-1], spare[-1])
        return np.where(speech, self.caution(ratios) if self.caution else ratios, -np.inf)


def _weighted_sum(columns: np.ndarray, weights: np.ndarray, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """With the trials for which it holds: some system has a score, and so has each one whose weight is not zero."""
    known = np.isfinite(columns)
    sums = (np.where(known, columns, 0) * weights).sum(axis=1) + offset
    return sums, known[:, weights != 0].all(axis=1) & known.any(axis=1)


def require_scores(scores: ArrayLike, systems: int | None = None) -> np.ndarray:
    """`scores` as trials × systems, of so many `systems` if that is given."""
    columns = np.asarray(scores, float)
    columns = columns[:, None] if columns.ndim == 1 else columns
    if columns.ndim != 2 or not columns.shape[1] or columns.shape[1] != (systems or columns.shape[1]):
        wanted = f"{counted(systems, 'column')}, like the calibration" if systems else "a column for each system"
        raise UserError(f"scores must have a row for each trial and {wanted}, but their shape is {np.shape(scores)}.")
    if len(wrong := np.flatnonzero(~(columns < np.inf).all(axis=1))):
        raise UserError(f"scores has NaN or +inf in row {wrong[0]}. Remove that trial, or mark it with -inf.")
    return columns


def require_amounts(amounts: ArrayLike, trials: int, columns: int | None = None) -> np.ndarray:
    """`amounts` as a row for each of so many `trials`, of so many `columns` if that is given."""
    table = np.asarray(amounts, float)
    if table.ndim != 2 or not table.shape[1] or table.shape != (trials, columns or table.shape[1]):
        wanted = f"{counted(columns, 'column')}, like the calibration" if columns else "a column for each side"
        raise UserError(f"amounts must have {counted(trials, 'row')} and {wanted}, but their shape is {table.shape}.")
    if not (np.isfinite(table) & (table >= 0)).all():
        raise UserError("amounts must be finite and not negative. Give seconds, not their logarithms.")
    return table
