"""One client's linear SVM on whitened, and perhaps spherical, score-space vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.jit import compiled

CONSTANT = 1e-12  # a variance below this share of the squared mean is rounding error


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


@compiled
def _whiten(panel: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
    for row in range(len(panel)):
        vector = panel[row]
        for i in range(len(vector)):
            vector[i] = (vector[i] - centre[i]) * scale[i]


@compiled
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
