"""Training a sequence SVM on vectors that are too many to hold.

Whitening is diagonal, so the vectors can pass by in panels of a few columns. Spherical normalisation is then a
correction to their Gram matrix. Most of that matrix's cost lies in the world model's columns, where one client's
matrix is nearly another's.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from svkit.backend.sequence_svm import SequenceSvm, Whitening, sphere
from svkit.backend.svm import Margin, solve

CHUNK = 2048  # negatives that join the Gram matrix at a time
SCORE_ROUNDING = 1e-5  # float32 vectors fix a score little better than this

Panels = Callable[[], Iterable[np.ndarray]]  # all the training vectors, positives first, a few columns at a time


@dataclass(frozen=True)
class SharedColumns:
    """The last columns of the negatives, which are the same for every client but for the whitening."""

    width: int
    gram: np.ndarray  # whitened on the negatives alone

    @classmethod
    def of(cls, panels: Iterable[np.ndarray], count: int, whitening: Whitening) -> Self:
        return cls(len(whitening.scale), _gram(whitening.apply(panels), np.arange(count), count)[0])

    def estimate(self, positive_rows: np.ndarray, trace: float) -> np.ndarray:
        """The Gram matrix of these columns under one client's whitening, from its exact first rows and its trace."""
        own, cross = np.split(positive_rows, [len(positive_rows)], axis=1)
        means = -cross.sum(axis=0) / len(self.gram)  # of the negatives' rows, since all the vectors sum to zero
        gain = (trace - np.trace(own) - means.sum()) / (np.trace(self.gram) or 1)
        return np.block([[own, cross], [cross.T, gain * self.gram + means + means[:, None] - means.mean()]])


class Solution(NamedTuple):
    svm: SequenceSvm
    converged: bool
    coefficients: np.ndarray  # αy / r of every vector
    products: np.ndarray  # ⟨w, Ψ⟩
    radii: np.ndarray


@dataclass(frozen=True)
class Problem:
    panels: Panels
    positives: int
    usable: np.ndarray  # a mask of the negatives
    whitening: Whitening  # centred on all the vectors
    d: float | None
    margin: Margin

    def white(self) -> Iterator[np.ndarray]:
        return self.whitening.apply(self.panels())

    def solve(self, gram: np.ndarray, squares: np.ndarray, rows: np.ndarray) -> Solution:
        """On some rows, given their Gram matrix and the squared lengths of all."""
        radii, extra = sphere(squares, self.d)
        gram = (gram + extra**2) / radii[rows] / radii[rows, None]
        margin = _absolute(self.margin, (squares + extra**2) / radii**2)
        dual = solve(gram[: self.positives], gram[self.positives :, self.positives :], margin)
        coefficients = np.zeros(len(squares))
        coefficients[rows] = dual.coefficients / radii[rows]
        weights, products = _primal(self.white(), coefficients)
        svm = SequenceSvm(self.whitening, weights, float(coefficients.sum() * extra), dual.bias)
        return Solution(svm, dual.converged, coefficients, products, radii)


def train(problem: Problem, shared: SharedColumns | None = None) -> Solution:
    return (shared and _from_estimate(problem, shared)) or _in_chunks(problem)


def _in_chunks(problem: Problem) -> Solution:
    """The support vectors stay and the worst violators join them, a chunk at a time, until there are none."""
    positives, tried = problem.positives, np.zeros(problem.positives + len(problem.usable), bool)
    candidates = positives + np.flatnonzero(problem.usable)
    rows = np.concatenate([np.arange(positives), candidates[:: -(-len(candidates) // CHUNK)]])
    while True:
        found = problem.solve(*_gram(problem.white(), rows, len(tried)), rows)
        excess = (found.products + found.svm.lift * (problem.d or 0)) / found.radii + found.svm.bias + 1
        outside = np.setdiff1d(candidates, rows)
        violators = outside[excess[outside] > problem.margin.tolerance]
        if not len(violators) or not found.converged:
            return found
        # A negative may leave only once, so that rounding cannot send it in and out for ever.
        kept = rows[(rows < positives) | (found.coefficients[rows] != 0) | tried[rows]]
        tried[rows] = True
        rows = np.union1d(kept, violators[np.argsort(-excess[violators], kind="stable")[:CHUNK]])


def _from_estimate(problem: Problem, shared: SharedColumns) -> Solution | None:
    """Solve on an estimated Gram matrix, and correct that until it predicts the true products of its own solution.

    That solution is then the true one. None if the estimate is too poor to get there quickly.
    """
    gram, squares = _estimated_gram(problem, shared)
    rows = np.concatenate([np.arange(problem.positives), problem.positives + np.flatnonzero(problem.usable)])
    gram, last_error = gram[rows[:, None], rows], np.inf
    while True:
        found = problem.solve(gram, squares, rows)
        coefficients, true = found.coefficients[rows], found.products[rows]
        predicted = gram @ coefficients
        error = np.abs((true - predicted) / found.radii[rows]).max()
        if found.converged and error <= max(problem.margin.tolerance, SCORE_ROUNDING):
            return found
        if not (found.converged and error < last_error / 2 and min(true @ coefficients, predicted @ coefficients) > 0):
            return None
        # The BFGS update: the matrix now gives the true products, and stays positive definite.
        gram += np.outer(true, true / (true @ coefficients))
        gram -= np.outer(predicted, predicted / (predicted @ coefficients))
        last_error = error


def _estimated_gram(problem: Problem, shared: SharedColumns) -> tuple[np.ndarray, np.ndarray]:
    """The Gram matrix, exact but for the negatives' shared columns, and the exact squared lengths."""
    count, first = problem.positives + len(problem.usable), len(problem.whitening.scale) - shared.width
    gram, positive_rows = np.zeros((count, count)), np.zeros((problem.positives, count))
    squares, start = np.zeros(count), 0
    for panel in problem.white():
        if start < first:
            gram += panel @ panel.T
        else:
            positive_rows += (panel @ panel[: problem.positives].T).T
        squares += np.vecdot(panel, panel)
        start += panel.shape[1]
    return gram + shared.estimate(positive_rows, squares.sum() - np.trace(gram)), squares


def _gram(panels: Iterable[np.ndarray], rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gram matrix of some of the `count` rows, and the squared lengths of all."""
    gram, squares = np.zeros((len(rows), len(rows))), np.zeros(count)
    for panel in panels:
        squares += np.vecdot(panel, panel)
        chosen = panel if len(rows) == count else panel[rows]
        gram += chosen @ chosen.T
    return gram, squares


def _primal(panels: Iterable[np.ndarray], coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """w = Σ αy Ψ, and its product with every training vector."""
    weights, products = [], np.zeros(len(coefficients))
    for panel in panels:
        weights.append(coefficients.astype(np.float32) @ panel)
        products += panel @ weights[-1]
    return np.concatenate(weights), products


def _absolute(margin: Margin, diagonal: np.ndarray) -> Margin:
    """A relative C must rest on all the vectors, whichever chunk is being solved."""
    return (
        replace(margin, c=margin.c / diagonal.mean(), relative=False) if margin.relative and diagonal.any() else margin
    )
