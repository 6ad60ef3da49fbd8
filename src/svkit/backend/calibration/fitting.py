"""Fitting a calibration: the fusion, then the amounts of speech, then caution."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from svkit.backend.calibration.amounts import AmountModel
from svkit.backend.calibration.caution import Caution, steadying_shift
from svkit.backend.calibration.fusion import fuse, straight_line
from svkit.backend.calibration.labelled import Labelled
from svkit.backend.calibration.model import Calibration, require_amounts, require_scores
from svkit.errors import UserError, counted

PRIOR = 0.5
MOST_TRIALS = 100_000  # of each class; more would not move a few dozen weights
MOST_TRIALS_IN_FOLDS = 10_000
FOLDS = 4
LEAST_AGREEMENT = 2.0  # in standard errors


def fit_calibration(
    scores: ArrayLike,
    is_target: ArrayLike,
    prior: float = PRIOR,
    tie: float = 0.0,
    *,
    speakers: ArrayLike | None = None,
    amounts: ArrayLike | None = None,
) -> Calibration:
    """Learn to turn the scores of one or more systems into log-likelihood ratios. Call the result on other scores.

    Args:
        scores: trials × systems, or one per trial for one system. Trials with a score of -inf are left out.
        is_target: for each trial, whether its two sides are of one speaker.
        prior: the share of targets at which the fit is to be best.
        tie: how firmly a fusion holds to equal weights.
        speakers: trials × 2, the names or numbers of the model's speaker and of the test's. Without them, each trial
            counts as new people, and the ratios may be too bold.
        amounts: trials × 2, the seconds of speech of the model and of the test. They are used if they help on
            speakers that were held out.
    """
    if not 0 < prior < 1 or not 0 <= tie < np.inf:
        raise UserError(f"prior must lie between 0 and 1, and tie must be 0 or more. They are {prior} and {tie}.")
    columns, labels = require_scores(scores), np.asarray(is_target)
    if labels.shape != (len(columns),) or not np.isin(labels, (0, 1)).all():
        raise UserError(f"is_target must be True or False for each of the {counted(len(columns), 'trial')}.")
    names = np.repeat(np.arange(len(columns))[:, None], 2, axis=1) if speakers is None else np.asarray(speakers)
    if names.shape != (len(columns), 2):
        raise UserError(f"speakers must have {counted(len(columns), 'row')} of two, but their shape is {names.shape}.")
    numbers = np.unique(names, return_inverse=True)[1].reshape(names.shape)
    table = None if amounts is None else require_amounts(amounts, len(columns))
    trials = Labelled(columns, labels.astype(bool), numbers, table, prior)[np.isfinite(columns).all(axis=1)]
    if not trials.has_both_classes:
        raise UserError("The trials with finite scores must include both targets and non-targets.")
    return fit(trials, tie)


def fit(trials: Labelled, tie: float = 0.0, *, steady: bool = False) -> Calibration:
    """As `fit_calibration`.

    Args:
        trials: of both classes.
        tie: how firmly a fusion holds to equal weights.
        steady: whether the ratios will be pooled with those of another fit; see `steadying_shift`.
    """
    sample = trials.sample(MOST_TRIALS)
    calibration = fuse(sample, tie)
    if trials.amounts is not None and amounts_help(calibration, trials.sample(MOST_TRIALS_IN_FOLDS)):
        calibration = with_amounts(calibration, sample)
    shift = steadying_shift(calibration(sample.scores, sample.amounts), sample) if steady else 0.0
    return replace(calibration, caution=Caution.of(trials, shift))


def fit_to_amounts(trials: Labelled, direction: np.ndarray) -> Calibration:
    """A calibration that always allows for the amounts of speech.

    Args:
        trials: of both classes, with amounts.
        direction: the systems' weights, up to a factor.
    """
    sample = trials.sample(MOST_TRIALS)
    return replace(with_amounts(Calibration(*straight_line(sample, direction)), sample), caution=Caution.of(trials))


def with_amounts(line: Calibration, trials: Labelled) -> Calibration:
    """A weighted sum, `line`, with a correction for the amounts of speech that is fitted on the `trials`."""
    assert trials.amounts is not None
    return replace(line, amounts=AmountModel.fit(line(trials.scores), trials.amounts, trials.cost, trials.clients))


def amounts_help(line: Calibration, trials: Labelled) -> bool:
    """Whether correcting the weighted sum `line` clearly lowers its cost on speakers held out of the `trials`."""
    folds = np.unique(trials.speakers, return_inverse=True)[1].reshape(-1, 2) % FOLDS
    plain, corrected = np.zeros((2, len(folds)))
    for fold in range(FOLDS):
        rest, own = trials[(folds != fold).all(axis=1)], folds[:, 0] == fold
        if not rest.has_both_classes:
            return False
        refitted, held_out = Calibration(*straight_line(rest, line.weights)), trials[own]
        plain[own] = refitted(held_out.scores)
        corrected[own] = with_amounts(refitted, rest)(held_out.scores, held_out.amounts)
    return trials.agreement(trials.cost(plain) - trials.cost(corrected)) > LEAST_AGREEMENT
