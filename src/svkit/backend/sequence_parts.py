"""One client's training vectors, in parts that several SVMs can share, and the Gram matrices of those parts.

Whitening is diagonal, so the Gram matrix of whole vectors is the sum of their parts' matrices. Most of its cost lies in
the world model's part, where one client's matrix is nearly another's.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svkit.backend.sequence_svm import Whitening

PANEL_VALUES = 1 << 20  # whitened at a time, few enough to stay in the cache
LEAST_PANEL_WIDTH = 512
BLOCK_VALUES = 1 << 24  # of the negatives, read between two releases


@dataclass(frozen=True)
class Part:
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
        support = np.flatnonzero(coefficients)
        own = coefficients[support].astype(np.float32)
        return np.concatenate([own @ panel for panel in self._panels(support)])

    def products(self, weights: np.ndarray) -> np.ndarray:
        """⟨weights, Ψ⟩ of every row."""
        return self._products(weights)[0]

    def _products(self, weights: np.ndarray) -> np.ndarray:
        found = [self.whitening.products(self.positives, np.arange(len(self.positives)), weights)]
        for rows in np.array_split(np.arange(len(self.negatives)), 1 + self.negatives.size // BLOCK_VALUES):
            found.append(self.whitening.products(self.negatives, rows, weights))
            self.release()
        return np.hstack(found)

    def _panels(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """These rows, whitened, a few columns at a time. Each panel overwrites the one before."""
        size, count = len(self.whitening.scale), np.searchsorted(rows, len(self.positives))
        width = max(LEAST_PANEL_WIDTH, PANEL_VALUES // max(len(rows), 1))
        others = rows[count:] - len(self.positives) if len(rows) < len(self) else slice(None)
        memory = np.empty((len(rows), min(width, size)), np.float32)
        for start in range(0, size, width):
            columns, panel = slice(start, start + width), memory[:, : size - start]
            self.whitening[columns](self.positives[rows[:count], columns], panel[:count])
            self.whitening[columns](self.negatives[others, columns], panel[count:])
            self.release()
            yield panel
