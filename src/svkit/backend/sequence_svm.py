"""One client's linear SVM on whitened, and perhaps spherical, vectors that are too many to hold.

Whitening is diagonal, so the vectors can pass by in panels of a few columns. Spherical normalisation is then a
correction to their Gram matrix.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svkit.backend.svm import Margin, solve
from svkit.jit import kernel

CHUNK = 2048  # negatives that join the Gram matrix at a time
CONSTANT = 1e-12  # a variance below this share of the squared mean is rounding error

Panels = Callable[[], Iterable[np.ndarray]]  # all the training vectors, positives first, a few columns at a time


@dataclass(frozen=True)
class Whitening:
    """Equation 11 with a diagonal G."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, means: np.ndarray, variances: np.ndarray, floors: np.ndarray) -> Self:
        """A dimension that never varied is dropped."""
        floored = np.maximum(variances, floors)
        alive = floored > np.maximum(CONSTANT * means**2, np.finfo(np.float32).tiny)
        return cls(means.astype(np.float32), (np.where(alive, floored, np.inf) ** -0.5).astype(np.float32))

    def apply(self, panels: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Whiten consecutive panels in place."""
        stop = 0
        for panel in panels:
            start, stop = stop, stop + panel.shape[1]
            _whiten(panel, self.centre[start:stop], self.scale[start:stop])
            yield panel


def sphere(squares: np.ndarray, d: float | None) -> tuple[np.ndarray, float]:
    """Equation 13 maps Ψ to [Ψ, d] / r. This gives each r, from |Ψ|², and d; for None, the map that does nothing."""
    return (np.ones(len(squares)), 0.0) if d is None else (np.sqrt(squares + d * d), d)


@dataclass(frozen=True)
class SequenceSvm:
    """f(X) = (⟨weights, Ψ⟩ + lift × d) / r + bias, where Ψ is the whitened vector."""

    whitening: Whitening
    weights: np.ndarray
    lift: float  # the weight of the component that spherical normalisation adds
    bias: float

    @classmethod
    def null(cls, size: int) -> Self:
        zeros = np.zeros(size, np.float32)
        return cls(Whitening(zeros, zeros), zeros, 0.0, 0.0)

    def scores(self, parts: Sequence[tuple[np.ndarray, np.ndarray]], d: float | None) -> np.ndarray:
        """Of raw vectors that come in parts, each a matrix and the rows to take from it."""
        sums, stop = np.zeros((2, len(parts[0][1]))), 0
        for matrix, rows in parts:
            own = slice(stop, stop := stop + matrix.shape[1])
            _add_products(matrix, rows, self.whitening.centre[own], self.whitening.scale[own], self.weights[own], sums)
        radii, extra = sphere(sums[1], d)
        return (sums[0] + self.lift * extra) / radii + self.bias


def train(
    panels: Panels, positives: int, usable: np.ndarray, whitening: Whitening, d: float | None, margin: Margin
) -> tuple[SequenceSvm, bool]:
    """The SVM against the negatives that the mask `usable` allows, and whether the solver converged.

    The support vectors stay and the worst violators join them, a chunk at a time, until there are none.
    """
    candidates = positives + np.flatnonzero(usable)
    rows = np.concatenate([np.arange(positives), candidates[:: -(-len(candidates) // CHUNK)]])
    tried = np.zeros(positives + len(usable), bool)
    while True:
        gram, squares = _gram(whitening.apply(panels()), rows, len(tried))
        radii, extra = sphere(squares, d)
        gram += extra**2
        gram /= radii[rows]
        gram /= radii[rows, None]
        own_margin = _absolute(margin, (squares + extra**2) / radii**2)
        dual = solve(gram[:positives], gram[positives:, positives:], own_margin)

        coefficients = np.zeros(len(tried))
        coefficients[rows] = dual.coefficients / radii[rows]
        weights, products = _primal(whitening.apply(panels()), coefficients)
        lift = float(coefficients.sum() * extra)
        excess = (products + lift * extra) / radii + dual.bias + 1
        outside = np.setdiff1d(candidates, rows)
        violators = outside[excess[outside] > margin.tolerance]
        if not len(violators) or not dual.converged:
            return SequenceSvm(whitening, weights, lift, dual.bias), dual.converged
        # A negative may leave only once, so that rounding cannot send it in and out for ever.
        kept = rows[(rows < positives) | (dual.coefficients != 0) | tried[rows]]
        tried[rows] = True
        rows = np.union1d(kept, violators[np.argsort(-excess[violators], kind="stable")[:CHUNK]])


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


@kernel
def _whiten(panel: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
    for row in range(len(panel)):
        vector = panel[row]
        for i in range(len(vector)):
            vector[i] = (vector[i] - centre[i]) * scale[i]


@kernel
def _add_products(
    matrix: np.ndarray, rows: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add ⟨w, Ψ⟩ and |Ψ|² of each chosen row, without storing Ψ."""
    for place in range(len(rows)):
        vector, product, square = matrix[rows[place]], 0.0, 0.0
        for i in range(len(vector)):
            white = (vector[i] - centre[i]) * scale[i]
            product += white * weights[i]
            square += white * white
        sums[0, place] += product
        sums[1, place] += square
