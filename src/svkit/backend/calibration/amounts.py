"""What a score is worth, given the amount of speech behind it.

A score s becomes the ratio  a (z − t),  where  z = (s − μ) / σ  and μ and σ are those of impostors' scores. Each of
μ, log σ, log a and t is a polynomial of degree 2 in the logarithms of the amounts: the seconds of speech on each side
and, where it is known, the number of enrolment recordings.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.calibration.logistic import RIDGE, CrossEntropy, minimise, regress

LEAST_AMOUNT = 0.01
REACH = 8.0  # times the largest fitted amount; with still more speech, scores are taken to have settled
SPREAD_STEPS = 8
# How firmly the coefficients of the constant, linear and square terms hold to zero, counted in speakers.
IMPOSTOR_PRECISION = np.array([0.0, 0.2, 2.0])
RATIO_PRECISION = np.array([0.0, 0.1, 1.5])
MOST_LOG_SLOPE = 10.0


@dataclass(frozen=True)
class AmountModel:
    """The range of amounts that it was fitted on, and the coefficients of its four polynomials."""

    least: np.ndarray
    most: np.ndarray
    mean: np.ndarray
    log_spread: np.ndarray
    log_slope: np.ndarray
    threshold: np.ndarray

    def __call__(self, scores: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The ratios. Below the fitted range they shrink in proportion to the speech.

        Args:
            scores: one per trial.
            amounts: trials × amounts, as in `fit`.
        """
        amounts = np.clip(amounts, LEAST_AMOUNT, REACH * self.most)
        within, beyond = _terms(amounts, self.least, self.most)
        # Outside the range, impostors' scores may go on rising and spreading, but are not trusted to fall or narrow.
        mean = np.maximum(within @ self.mean, beyond @ self.mean)
        spread = np.exp(np.maximum(within @ self.log_spread, beyond @ self.log_spread))
        ratios = np.exp(within @ self.log_slope) * ((scores - mean) / spread - within @ self.threshold)
        return np.asarray(ratios * np.minimum(amounts / self.least, 1).prod(axis=1))

    @classmethod
    def fit(cls, scores: np.ndarray, amounts: np.ndarray, cost: CrossEntropy, speakers: int) -> Self:
        """Fit μ and σ to the impostors' scores, and then a and t to all the trials.

        Args:
            scores: one per trial, of a size near 1.
            amounts: trials × amounts, each above zero.
            cost: the trials' classes.
            speakers: how many people the trials are of. With few, the polynomials stay nearly flat.
        """
        amounts = np.maximum(amounts, LEAST_AMOUNT)
        least, most = amounts.min(axis=0), amounts.max(axis=0)
        terms, degrees = _terms(amounts, least, most)[0], _degrees(amounts.shape[1])
        impostors = ~cost.is_target
        mean, log_spread = _moments(scores[impostors], terms[impostors], IMPOSTOR_PRECISION[degrees] / speakers)
        standard = (scores - terms @ mean) / np.exp(terms @ log_spread)
        return cls(least, most, mean, log_spread, *_line(standard, terms, cost, RATIO_PRECISION[degrees] / speakers))


def _terms(amounts: np.ndarray, least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1, each logarithm and each product of two: at the nearest amounts within the range, and on their tangent."""
    middle = np.sqrt(least * most)
    logs, nearest = np.log(amounts / middle), np.log(amounts.clip(least, most) / middle)
    i, j = np.triu_indices(len(middle))
    ones, excess = np.ones(len(logs)), logs - nearest
    within = np.column_stack([ones, nearest, nearest[:, i] * nearest[:, j]])
    return within, np.column_stack([ones, logs, logs[:, i] * logs[:, j] - excess[:, i] * excess[:, j]])


def _degrees(amounts: int) -> np.ndarray:
    return np.repeat([0, 1, 2], [1, amounts, amounts * (amounts + 1) // 2])


def _moments(scores: np.ndarray, terms: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The polynomials μ and log σ of the likeliest Gaussian, by Fisher's scoring."""
    size, scale = terms.shape[1], scores.std() + RIDGE
    scores, penalty, gram = scores / scale, np.diag(precision + RIDGE), terms.T @ terms / len(terms)
    log_spread = np.zeros(size)
    for _ in range(SPREAD_STEPS):
        weights = np.exp(-2 * terms @ log_spread)
        weighted = terms.T * (weights / weights.sum())
        mean = np.linalg.solve(weighted @ terms + penalty, weighted @ scores)
        surprise = weights * (scores - terms @ mean) ** 2 - 1
        step = np.linalg.solve(2 * gram + penalty, surprise @ terms / len(terms) - penalty @ log_spread)
        log_spread += step / max(1, np.abs(terms @ step).max())
    log_spread[0] += np.log(scale)
    return mean * scale, log_spread


def _line(standard: np.ndarray, terms: np.ndarray, cost: CrossEntropy, precision: np.ndarray) -> list[np.ndarray]:
    """The polynomials log a and t, starting from the one line that suits all amounts best."""

    def ratios(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_slope, threshold = np.split(weights, 2)
        slopes = np.exp(np.minimum(terms @ log_slope, MOST_LOG_SLOPE))
        values = slopes * (standard - terms @ threshold)
        return values, np.hstack([terms * values[:, None], terms * -slopes[:, None]])

    slope, offset = regress(np.column_stack([standard, terms[:, 0]]), cost)
    start = np.zeros((2, terms.shape[1]))
    start[:, 0] = (np.log(slope), -offset / slope) if slope > RIDGE else (np.log(RIDGE), 0)
    return np.split(minimise(ratios, cost, start.ravel(), np.diag(np.tile(precision, 2)) * cost.entropy), 2)
