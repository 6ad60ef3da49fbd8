"""Logistic regression on trials: the weights whose log-likelihood ratios have the least cross-entropy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

RIDGE = 1e-6  # settles the weights of constant or repeated columns
MAX_STEPS = 100
TOLERANCE = 1e-9

# From weights: each trial's ratio, and its derivatives by the weights (trials × weights).
Ratios = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class CrossEntropy:
    """The cost of ratios on trials of both classes, where the targets count for the share `prior` of the whole."""

    is_target: np.ndarray
    prior: float

    @cached_property
    def shares(self) -> np.ndarray:
        targets = self.is_target.sum()
        return np.where(self.is_target, self.prior / targets, (1 - self.prior) / (len(self.is_target) - targets))

    @property
    def entropy(self) -> float:
        """The cost of ratios that say nothing, in bits. It is 1 at a prior of a half, and less at any other."""
        return float(-self.prior * np.log2(self.prior) - (1 - self.prior) * np.log2(1 - self.prior))

    @cached_property
    def labels(self) -> np.ndarray:
        """Platt's: each class counts one more trial of the other, so that separable scores give finite weights."""
        targets = self.is_target.sum()
        return np.where(self.is_target, (targets + 1) / (targets + 2), 1 / (len(self.is_target) - targets + 2))

    def __call__(self, ratios: np.ndarray) -> np.ndarray:
        """Each trial's share of the cost, in nats."""
        odds = self._log_odds(ratios)
        return np.asarray(self.shares * (np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds))) - self.labels * odds))

    def derivatives(self, ratios: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the second, by each trial's ratio."""
        posteriors = (1 + np.tanh(self._log_odds(ratios) / 2)) / 2
        return self.shares * (posteriors - self.labels), self.shares * posteriors * (1 - posteriors)

    def _log_odds(self, ratios: np.ndarray) -> np.ndarray:
        return np.asarray(ratios + np.log(self.prior / (1 - self.prior)))


def regress(design: np.ndarray, cost: CrossEntropy, precision: np.ndarray | None = None) -> np.ndarray:
    """The weights w of the ratios `design @ w`.

    Args:
        design: trials × columns, each of a size near 1.
        cost: the trials' classes.
        precision: a matrix P that adds wᵀP w / 2 to the cost.
    """
    size = design.shape[1]
    penalty = np.zeros((size, size)) if precision is None else precision
    return minimise(lambda weights: (design @ weights, design), cost, np.zeros(size), penalty)


def minimise(ratios: Ratios, cost: CrossEntropy, start: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The weights of least cost, by the Gauss-Newton method. A step is halved until it descends.

    Args:
        ratios: the model.
        cost: the trials' classes.
        start: the weights c to start from, and to stay near.
        precision: a matrix P that adds (w − c)ᵀP (w − c) / 2 to the cost.
    """
    penalty = precision + RIDGE * np.eye(len(start))

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        values, jacobian = ratios(weights)
        return cost(values).sum() + (weights - start) @ penalty @ (weights - start) / 2, values, jacobian

    weights = start
    loss, values, jacobian = evaluate(weights)
    for _ in range(MAX_STEPS):
        errors, curvatures = cost.derivatives(values)
        gradient = errors @ jacobian + penalty @ (weights - start)
        step = np.linalg.solve((jacobian.T * curvatures) @ jacobian + penalty, gradient)
        if gradient @ step < TOLERANCE:
            break
        while (reached := evaluate(weights - step))[0] > loss:
            step /= 2
        weights, (loss, values, jacobian) = weights - step, reached
    return weights
