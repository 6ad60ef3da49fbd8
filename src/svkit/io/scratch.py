"""A matrix in a nameless temporary file, which is written by rows and read by columns."""

import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence

import numpy as np

from svkit.errors import UserError
from svkit.jit import compiled

ITEM_BYTES = 4


class ScratchMatrix:
    """float32 values, stored in panels of `width` columns. It keeps each column's sum and sum of squares.

    The system's cache holds the file while there is room, and nothing is left behind if the process is killed.
    """

    def __init__(self, rows: int, columns: int, width: int) -> None:
        self.rows = rows
        self.panels = [slice(start, min(start + width, columns)) for start in range(0, columns, width)]
        self.sums = np.zeros((2, columns))
        self._filled = 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the matrix)
        weakref.finalize(self, self._file.close)

    def append(self, block: np.ndarray) -> None:
        for columns in self.panels:
            piece = np.ascontiguousarray(block[:, columns], np.float32)
            self._write(piece.data.cast("B"), self._position(columns, self._filled))
            _add_moments(piece, self.sums[0, columns], self.sums[1, columns])
        self._filled += len(block)

    def read(self, columns: slice, out: np.ndarray) -> None:
        """One of the `panels`. Several threads may read at once."""
        os.preadv(self._file.fileno(), [out.data], self._position(columns, 0))

    def _position(self, columns: slice, row: int) -> int:
        return int(ITEM_BYTES * (self.rows * columns.start + row * (columns.stop - columns.start)))

    def _write(self, data: memoryview, position: int) -> None:
        try:
            while data:
                written = os.pwrite(self._file.fileno(), data, position)
                data, position = data[written:], position + written
        except OSError as error:
            raise UserError(
                f"Cannot write {ITEM_BYTES * self.rows * self.sums.shape[1] / 1e6:,.0f} MB of scratch data in "
                f"{tempfile.gettempdir()}: {error.strerror}. Free some space, or set TMPDIR to a larger disk."
            ) from None


def stacked_panels(matrices: Sequence[ScratchMatrix]) -> Iterator[np.ndarray]:
    """The panels of matrices that stand on top of each other. Each overwrites the one before."""
    bounds = np.cumsum([0, *(matrix.rows for matrix in matrices)])
    panel = np.empty((0, 0), np.float32)
    for columns in matrices[0].panels:
        if panel.shape[1] != columns.stop - columns.start:
            panel = np.empty((bounds[-1], columns.stop - columns.start), np.float32)
        for matrix, part in zip(matrices, np.split(panel, bounds[1:-1]), strict=True):
            matrix.read(columns, part)
        yield panel


@compiled
def _add_moments(rows: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(len(sums)):
            value = np.float64(rows[row, column])
            sums[column] += value
            squares[column] += value * value
