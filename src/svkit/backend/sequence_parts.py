"""One client's training vectors, in parts that several SVMs can share, and the Gram matrices of those parts.

Whitening is diagonal, so the Gram matrix of whole vectors is the sum of their parts' matrices. Most of its cost lies in
the world model's part, where one client's matrix is nearly another's.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svkit.backend.sequence_svm import Whitening

PANEL_VALUES = 1 << 21  # whitened at a time, few enough to stay in the cache
LEAST_PANEL_WIDTH = 512
BLOCK_VALUES = 1 << 24  # of the negatives, read between two releases


@dataclass(frozen=True)
class VectorPart:
    """Some columns of the raw training vectors. Rows are counted from the first positive to the last negative."""

    positives: np.ndarray
    negatives: np.ndarray  # perhaps a mapped file, larger than memory
    whitening: Whitening  # centred on all the rows
    shared_gram: np.ndarray | None = None  # of the negatives, whitened on themselves; it is the same for every client
    release: Callable[[], None] = lambda: None  # lets go of what has been read of the negatives

    def __len__(self) -> int:
        return len(self.positives) + len(self.negatives)

    def gram(self, rows: np.ndarray) -> np.ndarray:
        """The Gram matrix of some `rows`, which ascend."""
        gram = np.zeros((len(rows), len(rows)))
        for panel in self._panels(rows):
            gram += panel @ panel.T
        return gram

    @cached_property
    def squares(self) -> np.ndarray:
        """|Ψ|² of every row."""
        return self._products(np.zeros_like(self.whitening.scale))[1]

    @cached_property
    def quick_gram(self) -> np.ndarray:
        """The Gram matrix of all the rows. With a `shared_gram`, its block of negatives is an estimate from that."""
        count, rows = len(self.positives), np.arange(len(self))
        if self.shared_gram is None:
            return self.gram(rows)
        first_rows = np.zeros((count, len(self)))
        for panel in self._panels(rows):
            first_rows += (panel @ panel[:count].T).T
        own, cross = np.split(first_rows, [count], axis=1)
        means = -cross.sum(axis=0) / len(self.negatives)  # of the negatives' rows, since all the vectors sum to zero
        gain = (self.squares[count:].sum() - means.sum()) / (np.trace(self.shared_gram) or 1)
        return np.block([[own, cross], [cross.T, gain * self.shared_gram + (means - means.mean()) + means[:, None]]])

    def weights(self, coefficients: np.ndarray) -> np.ndarray:
        """w = Σ αy Ψ, from each row's coefficient."""
        weights = np.zeros_like(self.whitening.scale)
        for matrix, rows, own in self._blocks(coefficients):
            weights += self.whitening.combined(matrix, rows[own != 0], own[own != 0])
        return weights

    def products(self, weights: np.ndarray) -> np.ndarray:
        """⟨weights, Ψ⟩ of every row."""
        return self._products(weights)[0]

    def _products(self, weights: np.ndarray) -> np.ndarray:
        blocks = self._blocks(np.arange(len(self)))
        return np.hstack([self.whitening.products(matrix, rows, weights) for matrix, rows, _ in blocks])

    def _blocks(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """All the rows, some at a time: their matrix, their places in it, and their share of the `values`."""
        count = len(self.positives)
        yield self.positives, np.arange(count), values[:count]
        for rows in np.array_split(np.arange(len(self.negatives)), 1 + self.negatives.size // BLOCK_VALUES):
            yield self.negatives, rows, values[count + rows]
            self.release()

    def _panels(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """These rows, whitened, a few columns at a time. Each panel overwrites the one before."""
        size, count = len(self.whitening.scale), np.searchsorted(rows, len(self.positives))
        width = min(size, max(LEAST_PANEL_WIDTH, PANEL_VALUES // len(rows)))
        memory = np.empty(len(rows) * width, np.float32)
        for start in range(0, size, width):
            panel = memory[: len(rows) * min(width, size - start)].reshape(len(rows), -1)
            self.whitening.fill(panel[:count], self.positives, rows[:count], start)
            self.whitening.fill(panel[count:], self.negatives, rows[count:] - len(self.positives), start)
            self.release()
            yield panel
