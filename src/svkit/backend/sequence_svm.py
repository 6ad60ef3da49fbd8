"""One client's linear SVM on whitened, and perhaps spherical, score-space vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.errors import UserError
from svkit.jit import compiled

CONSTANT = 1e-12  # a variance below this share of the squared mean is rounding error
STRETCH = 8192  # columns that are summed in float32, and whose weights stay in the cache meanwhile


@dataclass(frozen=True)
class Whitening:
    """Equation 11 with a diagonal G."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, means: np.ndarray, variances: np.ndarray, floors: np.ndarray) -> Self:
        """From each dimension's mean, variance and least variance. A dimension that never varied is dropped."""
        floored = np.maximum(variances, floors)
        alive = floored > np.maximum(CONSTANT * means**2, np.finfo(np.float32).tiny)
        return cls(means.astype(np.float32), (np.where(alive, floored, np.inf) ** -0.5).astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """That of vectors whose `parts` lie end to end."""
        return cls(np.concatenate([part.centre for part in parts]), np.concatenate([part.scale for part in parts]))

    def __getitem__(self, columns: slice) -> Self:
        return type(self)(self.centre[columns], self.scale[columns])

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """Ψ of each of the raw `vectors`."""
        return (vectors - self.centre) * self.scale

    def fill(self, panel: np.ndarray, matrix: np.ndarray, rows: np.ndarray, start: int) -> None:
        """Fill the `panel` with Ψ of these `rows` of the `matrix`, from the column `start` on."""
        _fill(panel, matrix, rows, start, self.centre, self.scale)

    def combined(self, matrix: np.ndarray, rows: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The sum of Ψ of these `rows` of the `matrix`, each times its coefficient."""
        sums = np.zeros_like(self.centre)
        _add_rows(matrix, rows, self.centre, coefficients.astype(np.float32), sums)
        return sums * self.scale

    def products(self, matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """⟨weights, Ψ⟩ and |Ψ|², where Ψ is each of these `rows` of the `matrix`, whitened; 2 × rows."""
        sums = np.zeros((2, len(rows)))
        _add_products(matrix, rows, self.centre, self.scale, weights, sums)
        return sums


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
        """The SVM that gives 0 to any vector of this `size`."""
        zeros = np.zeros(size, np.float32)
        return cls(Whitening(zeros, zeros), zeros, 0.0, 0.0)

    def scores(self, parts: Sequence[tuple[np.ndarray, np.ndarray]], d: float | None) -> np.ndarray:
        """f of some raw vectors.

        Args:
            parts: The vectors' consecutive parts, each as a float32 matrix and the rows to take from it.
            d: The component that spherical normalisation adds; None without it.
        """
        if (size := sum(matrix.shape[1] for matrix, _ in parts)) != len(self.weights):
            raise UserError(f"The vectors have {size:,} dimensions, and the SVM has {len(self.weights):,}.")
        sums, stop = np.zeros((2, len(parts[0][1]))), 0
        for matrix, rows in parts:
            own = slice(stop, stop := stop + matrix.shape[1])
            sums += self.whitening[own].products(matrix, rows, self.weights[own])
        radii, extra = sphere(sums[1], d)
        return (sums[0] + self.lift * extra) / radii + self.bias


@compiled
def _fill(
    panel: np.ndarray, matrix: np.ndarray, rows: np.ndarray, start: int, centre: np.ndarray, scale: np.ndarray
) -> None:
    for place in range(len(rows)):
        row = rows[place]
        for i in range(panel.shape[1]):
            column = np.uint64(start + i)  # unsigned, or the check for counting from the end stops vector code
            panel[place, i] = (matrix[row, column] - centre[column]) * scale[column]


@compiled
def _add_rows(
    matrix: np.ndarray, rows: np.ndarray, centre: np.ndarray, coefficients: np.ndarray, sums: np.ndarray
) -> None:
    for place in range(len(rows)):
        row, coefficient = rows[place], coefficients[place]
        for i in range(len(sums)):
            sums[i] += coefficient * (matrix[row, i] - centre[i])


@compiled
def _add_products(
    matrix: np.ndarray, rows: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    for start in range(0, len(weights), STRETCH):
        stop = start + STRETCH if start + STRETCH < len(weights) else len(weights)
        for place in range(len(rows)):
            row, product, square = rows[place], np.float32(0), np.float32(0)
            for i in range(np.uint64(start), np.uint64(stop)):
                white = (matrix[row, i] - centre[i]) * scale[i]
                product += white * weights[i]
                square += white * white
            sums[0, place] += product
            sums[1, place] += square


@compiled
def add_moments(vectors: np.ndarray, sums: np.ndarray) -> None:
    """Add each column's sum and sum of squares over the `vectors` to the two rows of `sums`."""
    for row in range(len(vectors)):
        for column in range(vectors.shape[1]):
            value = np.float64(vectors[row, column])
            sums[0, column] += value
            sums[1, column] += value * value
