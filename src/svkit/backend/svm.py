"""Linear SVMs for one speaker against negatives that all speakers share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MAX_NEGATIVES = 20_000  # their Gram matrix then takes 3.2 GB
MAX_STEPS = 2_000_000
NEWCOMERS = 32  # the least number of negatives that join the working set in a round
NONE = np.zeros(0, int)


@dataclass(frozen=True)
class Margin:
    """What a violation of the margin costs, and how exactly the optimum is sought."""

    c: float = 1e4
    relative: bool = True  # C is c over the mean Gram diagonal, so that it means the same at any scale
    squared: bool = False  # the slack of equation 4, in place of the hinge whose dual is equation 6
    balanced: bool = False  # each class as a whole weighs the same
    tolerance: float = 1e-6


@dataclass(frozen=True)
class Dual:
    coefficients: np.ndarray  # αy of the positives, then of the negatives
    bias: float
    converged: bool


def solve(positive_rows: np.ndarray, negative_gram: np.ndarray, margin: Margin, barred: np.ndarray = NONE) -> Dual:
    """The dual solution, from the positives' rows of the Gram matrix (positives first) and the negatives' block.

    Few negatives end as support vectors, so it solves for a working set, and adds those that violate the margin.
    The `barred` negatives never join it.
    """
    from svkit.backend.smo import optimise

    count, total = positive_rows.shape
    cross = positive_rows[:, count:]
    labels = np.where(np.arange(total) < count, 1.0, -1.0)
    costs = _costs(labels, np.trace(positive_rows) + np.trace(negative_gram), margin)
    # Squared slack is a hard margin on a Gram matrix with 1/(2C) added to its diagonal.
    ridge, bounds = (0.5 / costs, np.full(total, 1e300)) if margin.squared else (np.zeros(total), costs)
    lower, upper = np.minimum(labels * bounds, 0), np.maximum(labels * bounds, 0)

    coefficients, steps = np.zeros(total), MAX_STEPS
    allowed = np.delete(np.arange(total - count), barred)
    negatives = allowed[_largest((cross.mean(axis=0) - np.diagonal(negative_gram) / 2)[allowed], NEWCOMERS)]  # nearest
    while True:
        members = np.concatenate([np.arange(count), count + negatives])
        gram = np.diag(ridge[members])
        gram[:count] += positive_rows[:, members]
        gram[count:, :count] = gram[:count, count:].T
        gram[count:, count:] += negative_gram[negatives[:, None], negatives]
        own = coefficients[members]
        bias, steps = optimise(gram, labels[members], lower[members], upper[members], own, margin.tolerance, steps)
        coefficients[members] = own

        support = negatives[own[count:] != 0]
        excess = own[:count] @ cross + coefficients[count + support] @ negative_gram[support] + bias + 1
        excess[negatives] = excess[barred] = 0
        violators = np.flatnonzero(excess > margin.tolerance)
        if not len(violators) or not steps:
            return Dual(coefficients, bias, converged=steps > 0)
        newcomers = violators[_largest(excess[violators], max(NEWCOMERS, len(support)))]
        negatives = np.concatenate([negatives, newcomers])


@dataclass(frozen=True)
class Negatives:
    """The shared negatives, centred: an SVM does not mind the shift, and the Gram matrix keeps its digits."""

    centre: np.ndarray
    vectors: np.ndarray
    gram: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, *, overwrite: bool = False) -> Self:
        centre = vectors.mean(axis=0)
        centred = np.subtract(vectors, centre, out=vectors if overwrite else None)
        return cls(centre, centred, centred @ centred.T)


@dataclass(frozen=True)
class Hyperplanes:
    """Equation 3, f(x) = ⟨w, x⟩ + b, with a row per model."""

    weights: np.ndarray
    biases: np.ndarray
    converged: np.ndarray


def train(
    positives: list[np.ndarray], negatives: Negatives, margin: Margin, barred: list[np.ndarray] | None = None
) -> Hyperplanes:
    """An SVM for each matrix of positives, without its `barred` rows of the negatives. No positives: the null SVM."""
    stacked = np.concatenate(positives) - negatives.centre
    bounds = np.cumsum([len(own) for own in positives])[:-1]
    weights, biases = np.zeros((len(positives), stacked.shape[1])), np.zeros(len(positives))
    converged = np.ones(len(positives), bool)
    crosses = np.split(stacked @ negatives.vectors.T, bounds)
    for model, (own, cross) in enumerate(zip(np.split(stacked, bounds), crosses, strict=True)):
        if len(own):
            dual = solve(np.hstack([own @ own.T, cross]), negatives.gram, margin, barred[model] if barred else NONE)
            weights[model] = primal_weights(dual, own, negatives.vectors)
            biases[model], converged[model] = dual.bias, dual.converged
    return Hyperplanes(weights, biases - weights @ negatives.centre, converged)


def primal_weights(dual: Dual, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Equation 5: w = Σ αy x, over the support vectors."""
    of_positives, of_negatives = np.split(dual.coefficients, [len(positives)])
    support = np.flatnonzero(of_negatives)
    return of_positives @ positives + of_negatives[support] @ negatives[support]


def _costs(labels: np.ndarray, trace: float, margin: Margin) -> np.ndarray:
    """Each vector's C."""
    c = margin.c * len(labels) / trace if margin.relative and trace > 0 else margin.c
    class_sizes = np.where(labels > 0, np.sum(labels > 0), np.sum(labels < 0))
    return c * len(labels) / (2 * class_sizes) if margin.balanced else np.full(len(labels), c)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
