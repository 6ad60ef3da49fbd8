"""Training a sequence SVM without the exact Gram matrix of all its vectors.

Spherical normalisation is a correction to that matrix, so the vectors themselves are never normalised.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from svkit.backend.sequence_parts import VectorPart
from svkit.backend.sequence_svm import SequenceSvm, Whitening, sphere
from svkit.backend.svm import NONE, Margin, solve

CHUNK = 2048  # negatives that join the Gram matrix at a time
SCORE_ROUNDING = 1e-5  # float32 vectors fix a score little better than this


class Solution(NamedTuple):
    svm: SequenceSvm
    converged: bool
    coefficients: np.ndarray  # αy of every vector
    weights: list[np.ndarray]  # of each part


@dataclass(frozen=True)
class Problem:
    parts: Sequence[VectorPart]
    usable: np.ndarray  # a mask of the negatives
    d: float | None  # of spherical normalisation
    margin: Margin

    @property
    def positives(self) -> int:
        return len(self.parts[0].positives)

    @cached_property
    def squares(self) -> np.ndarray:
        return np.sum([part.squares for part in self.parts], axis=0)

    def kernel(self, grams: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """The kernel among some `rows`, from each part's Gram matrix of them."""
        radii, extra = sphere(self.squares[rows], self.d)
        kernel = reduce(np.ndarray.__iadd__, grams[1:], grams[0] + extra**2)
        if self.d is not None:
            kernel *= 1 / radii
            kernel *= 1 / radii[:, None]
        return kernel

    def solve(self, kernel: np.ndarray, rows: np.ndarray, barred: np.ndarray = NONE) -> Solution:
        """On some `rows`, given their `kernel`, and without those of their negatives that are `barred`."""
        (radii, extra), count, margin = sphere(self.squares, self.d), self.positives, self.margin
        if margin.relative and (diagonal := np.mean((self.squares + extra**2) / radii**2)):
            margin = replace(margin, c=margin.c / diagonal, relative=False)  # it must rest on all the rows
        dual = solve(kernel[:count], kernel[count:, count:], margin, barred)
        coefficients = np.zeros(len(radii))
        coefficients[rows] = dual.coefficients
        weights = [part.weights(coefficients / radii) for part in self.parts]
        whitening, lift = Whitening.joined([part.whitening for part in self.parts]), extra * coefficients @ (1 / radii)
        svm = SequenceSvm(whitening, np.concatenate(weights), float(lift), dual.bias)
        return Solution(svm, dual.converged, coefficients, weights)

    def outputs(self, found: Solution) -> np.ndarray:
        """The true score of every training vector, less the bias."""
        radii, extra = sphere(self.squares, self.d)
        products = [part.products(weights) for part, weights in zip(self.parts, found.weights, strict=True)]
        return (np.sum(products, axis=0) + found.svm.lift * extra) / radii


def train(problem: Problem) -> Solution:
    """The SVM that solves the `problem`."""
    return (_from_quick_grams(problem) if len(problem.usable) <= CHUNK else None) or _in_chunks(problem)


def _from_quick_grams(problem: Problem) -> Solution | None:
    """Solve on an estimated kernel, and correct that until it predicts the true scores of its own solution.

    That solution is then the true one. None if the estimate is too poor to get there quickly.
    """
    rows, barred, last_error = np.arange(len(problem.parts[0])), np.flatnonzero(~problem.usable), np.inf
    kernel = problem.kernel([part.quick_gram for part in problem.parts], rows)
    if all(part.shared_gram is None for part in problem.parts):
        return problem.solve(kernel, rows, barred)
    while True:
        found = problem.solve(kernel, rows, barred)
        coefficients, true = found.coefficients, problem.outputs(found)
        predicted = kernel @ coefficients
        error = np.abs(true - predicted).max()
        if found.converged and error <= max(problem.margin.tolerance, SCORE_ROUNDING):
            return found
        if not (found.converged and error < last_error / 2 and min(true @ coefficients, predicted @ coefficients) > 0):
            return None
        # The BFGS update: the kernel now gives the true scores, and stays positive definite.
        both = np.array([true, predicted])
        kernel += (both.T * [1, -1] / (both @ coefficients)) @ both
        last_error = error


def _in_chunks(problem: Problem) -> Solution:
    """The support vectors stay and the worst violators join them, a chunk at a time, until there are none."""
    positives, tried = problem.positives, np.zeros(problem.positives + len(problem.usable), bool)
    candidates = positives + np.flatnonzero(problem.usable)
    rows = np.concatenate([np.arange(positives), candidates[:: -(-len(candidates) // CHUNK)]])
    while True:
        found = problem.solve(problem.kernel([part.gram(rows) for part in problem.parts], rows), rows)
        excess = problem.outputs(found) + found.svm.bias + 1
        outside = np.setdiff1d(candidates, rows)
        violators = outside[excess[outside] > problem.margin.tolerance]
        if not len(violators) or not found.converged:
            return found
        # A negative may leave only once, so that rounding cannot send it in and out for ever.
        kept = rows[(rows < positives) | (found.coefficients[rows] != 0) | tried[rows]]
        tried[rows] = True
        rows = np.union1d(kept, violators[np.argsort(-excess[violators], kind="stable")[:CHUNK]])
