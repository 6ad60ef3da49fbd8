"""Long recordings are taken a piece at a time, so that memory does not grow with their length."""

from collections.abc import Iterable, Iterator

import numpy as np


def pieces(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The rows of `blocks`, cut again into pieces of `size`. The cuts do not depend on how the rows arrive.

    The last piece has up to one and a half times `size`, so that no short end stands alone. No piece is empty.
    """
    held: list[np.ndarray] = []
    rows = 0
    for block in blocks:
        held.append(block)
        rows += len(block)
        while rows > 1.5 * size:
            joined = _join(held)
            yield joined[:size]
            held, rows = [joined[size:]], rows - size
    if rows:
        yield _join(held)


def _join(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
