"""A matrix that is written row by row, and that lies in a nameless temporary file if it is large."""

import mmap
import os
import tempfile
import weakref

import numpy as np

from svkit.errors import UserError

ITEM_BYTES = 4


class ScratchMatrix:
    """float32 `values`, which are in memory if they take at most `room` bytes.

    The system's cache holds the file while it can, and nothing is left behind if the process is killed.
    """

    def __init__(self, rows: int, columns: int, room: float) -> None:
        self._bytes, self._filled, self._map = ITEM_BYTES * rows * columns, 0, None
        if self._bytes <= room:
            self.values = np.empty((rows, columns), np.float32)
            return
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the matrix)
        weakref.finalize(self, self._file.close)
        self._file.truncate(self._bytes)
        self._map = mmap.mmap(self._file.fileno(), self._bytes)
        self.values = np.frombuffer(self._map, np.float32).reshape(rows, columns)

    def append(self, block: np.ndarray) -> None:
        """Fill the next rows."""
        if self._map is None:
            self.values[self._filled : self._filled + len(block)] = block
        else:  # a write through the map would meet a full disk with a crash
            self._write(np.ascontiguousarray(block, np.float32).data.cast("B"), self._filled * self.values[0].nbytes)
        self._filled += len(block)

    def release(self) -> None:
        """Hand what has been read of the file back to the system's cache. It can be read again at any time."""
        if self._map is not None:
            self._map.madvise(mmap.MADV_DONTNEED)

    def _write(self, data: memoryview, position: int) -> None:
        try:
            while data:
                written = os.pwrite(self._file.fileno(), data, position)
                data, position = data[written:], position + written
        except OSError as error:
            raise UserError(
                f"Cannot write {self._bytes / 1e6:,.0f} MB of scratch data in "
                f"{tempfile.gettempdir()}: {error.strerror}. Free some space, or set TMPDIR to a larger disk."
            ) from None
