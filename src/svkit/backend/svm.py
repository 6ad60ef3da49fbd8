"""Linear SVMs for one speaker against negatives that all speakers share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.checks import require_vectors
from svkit.errors import UserError
from svkit.gmm.checks import require_positive

SMALL_GRAM = 2048  # the Gram matrix of so many negatives is always formed
MAX_GRAM = 20_000  # it then takes 3.2 GB
CANDIDATES = 96  # without that matrix, the nearest negatives that an SVM starts with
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

    def __post_init__(self) -> None:
        require_positive(self.c, "c")
        require_positive(self.tolerance, "tolerance")


@dataclass(frozen=True)
class Dual:
    coefficients: np.ndarray  # αy of the positives, then of the negatives
    bias: float
    converged: bool


def solve(positive_rows: np.ndarray, negative_gram: np.ndarray, margin: Margin, barred: np.ndarray = NONE) -> Dual:
    """The dual solution for a `margin`, from two parts of the Gram matrix, in which the positives come first.

    They are the `positive_rows`, and the block `negative_gram`. The negatives numbered in `barred` are not used.
    """
    trace = np.trace(positive_rows) + np.trace(negative_gram)
    costs = _costs(len(positive_rows), len(negative_gram), trace, margin)
    return _solve(positive_rows, negative_gram, costs, margin, barred)


def _solve(
    positive_rows: np.ndarray, negative_gram: np.ndarray, c: tuple[float, float], margin: Margin, barred: np.ndarray
) -> Dual:
    """Few negatives end as support vectors, so it solves for a working set, and adds those that violate the margin."""
    from svkit.backend.smo import optimise

    count, total = positive_rows.shape
    cross = positive_rows[:, count:]
    labels = np.where(np.arange(total) < count, 1.0, -1.0)
    costs = np.where(labels > 0, *c)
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
    squares: np.ndarray  # of their lengths
    gram: np.ndarray | None  # None where it would be far larger than the vectors

    @classmethod
    def of(cls, vectors: np.ndarray, *, overwrite: bool = False, few: bool = False) -> Self:
        """From `vectors` with a negative in each row. With `overwrite`, they are centred in their own memory.

        If only a `few` SVMs will be trained, a large Gram matrix would cost more than it saves.
        """
        vectors = require_vectors(vectors, "negatives")
        centre = vectors.mean(axis=0)
        centred = np.subtract(vectors, centre, out=vectors if overwrite else None)
        small = len(vectors) <= (SMALL_GRAM if few else np.clip(4 * vectors.shape[1], SMALL_GRAM, MAX_GRAM))
        return cls(centre, centred, np.vecdot(centred, centred), centred @ centred.T if small else None)


@dataclass(frozen=True)
class Hyperplanes:
    """Equation 3, f(x) = ⟨w, x⟩ + b, with a row per model."""

    weights: np.ndarray
    biases: np.ndarray
    converged: np.ndarray

    def set(self, model: int, dual: Dual, positives: np.ndarray, negatives: np.ndarray) -> None:
        """Fill the row `model` from the `dual` solution for these `positives` and `negatives`."""
        self.weights[model] = primal_weights(dual, positives, negatives)
        self.biases[model], self.converged[model] = dual.bias, dual.converged


def train(
    positives: list[np.ndarray], negatives: Negatives, margin: Margin, barred: list[np.ndarray] | None = None
) -> Hyperplanes:
    """An SVM with this `margin` for each matrix of `positives`; one without rows gives the null SVM.

    `barred` has, for each SVM, the rows of the `negatives` that it must not use.
    """
    stacked = require_vectors(np.concatenate(positives), "positives", len(negatives.centre)) - negatives.centre
    bounds = np.cumsum([len(own) for own in positives])[:-1]
    owns, crosses = np.split(stacked, bounds), np.split(stacked @ negatives.vectors.T, bounds)
    barred = barred or [NONE] * len(owns)
    planes = Hyperplanes(np.zeros((len(owns), stacked.shape[1])), np.zeros(len(owns)), np.ones(len(owns), bool))
    models = [model for model, own in enumerate(owns) if len(own)]
    if negatives.gram is not None:
        for model in models:
            own = owns[model]
            dual = solve(np.hstack([own @ own.T, crosses[model]]), negatives.gram, margin, barred[model])
            planes.set(model, dual, own, negatives.vectors)
    else:
        nearest = {model: _nearest(crosses[model], negatives, barred[model]) for model in models}
        _train_on_candidates(planes, owns, negatives, margin, barred, nearest)
    return Hyperplanes(planes.weights, planes.biases - planes.weights @ negatives.centre, planes.converged)


def primal_weights(dual: Dual, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Equation 5: w = Σ αy x, over the rows of `positives` and `negatives` that are support vectors of the `dual`."""
    of_positives, of_negatives = np.split(dual.coefficients, [len(positives)])
    support = np.flatnonzero(of_negatives)
    return of_positives @ positives + of_negatives[support] @ negatives[support]


def _train_on_candidates(
    planes: Hyperplanes,
    positives: list[np.ndarray],
    negatives: Negatives,
    margin: Margin,
    barred: list[np.ndarray],
    candidates: dict[int, np.ndarray],
) -> None:
    """The same optimum without the Gram matrix of all the negatives.

    Each SVM is solved on its candidates. One product then checks all the SVMs against all the negatives, and those
    that violate a margin join them, until none does.
    """
    trace = negatives.squares.sum()
    while candidates:
        for model, rows in candidates.items():
            if len(rows) > MAX_GRAM:
                raise UserError(f"An SVM needs more than {MAX_GRAM:,} negatives as support vectors. Raise c.")
            own, near = positives[model], negatives.vectors[rows]
            costs = _costs(len(own), len(negatives.vectors), trace + np.sum(own**2), margin)
            dual = _solve(np.hstack([own @ own.T, own @ near.T]), near @ near.T, costs, margin, NONE)
            planes.set(model, dual, own, near)
        models = list(candidates)
        for model, outputs in zip(models, planes.weights[models] @ negatives.vectors.T, strict=True):
            rows = candidates.pop(model)
            outputs[rows] = outputs[barred[model]] = -np.inf
            violators = np.flatnonzero(outputs > margin.tolerance - 1 - planes.biases[model])
            if len(violators) and planes.converged[model]:
                candidates[model] = np.concatenate([rows, violators[_largest(outputs[violators], len(rows))]])


def _nearest(cross: np.ndarray, negatives: Negatives, barred: np.ndarray) -> np.ndarray:
    """The negatives nearest to the mean of the positives whose products with them are `cross`."""
    nearness = 2 * cross.mean(axis=0) - negatives.squares
    nearness[barred] = -np.inf
    rows = _largest(nearness, CANDIDATES)
    return rows[np.isfinite(nearness[rows])]


def _costs(positives: int, negatives: int, trace: float, margin: Margin) -> tuple[float, float]:
    """The C of a positive and of a negative."""
    total = positives + negatives
    c = margin.c * total / trace if margin.relative and trace > 0 else margin.c
    return (c * total / (2 * positives), c * total / (2 * negatives)) if margin.balanced else (c, c)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
