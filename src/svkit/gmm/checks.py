"""Refusing wrong arguments, which compiled loops would turn into wrong numbers or a crash."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from svkit.errors import UserError, suggestion


def require_columns(values: ArrayLike, name: str, columns: int | None = None) -> np.ndarray:
    """`values` as contiguous float32 rows, which must be `columns` wide if that is given."""
    matrix = np.require(values, np.float32, ["C", "W", "E"])
    if matrix.ndim != 2 or not matrix.shape[1] or matrix.shape[1] != (columns or matrix.shape[1]):
        wanted = f"{columns} columns, like the model" if columns else "a column for each dimension"
        raise UserError(f"{name} must have a row for each frame and {wanted}, but its shape is {matrix.shape}.")
    return matrix


def require_matrix(values: ArrayLike, name: str, columns: int | None = None) -> np.ndarray:
    """As `require_columns`, and all the values must be finite."""
    matrix = require_columns(values, name, columns)
    if not np.isfinite(matrix).all():
        raise UserError(f"{name} has NaN or infinity in row {np.isfinite(matrix).all(axis=1).argmin()}. Remove it.")
    return matrix


def require_offsets(offsets: ArrayLike, frames: int) -> np.ndarray:
    """Where each utterance starts among so many `frames`, and where the last one ends."""
    bounds = np.asarray(offsets)
    whole = bounds.ndim == 1 and len(bounds) and bounds.dtype.kind in "iu"
    if not whole or bounds[0] != 0 or bounds[-1] != frames or (bounds[1:] < bounds[:-1]).any():
        raise UserError(f"offsets must be whole numbers that rise from 0 to the number of frames, {frames:,}.")
    return bounds.astype(np.int64, copy=False)


def require_whole(value: object, name: str, most: float = math.inf) -> None:
    """A whole number from 1 up to `most`."""
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise UserError(f"{name} must be a whole number from 1{_up_to(most)}, not {value!r}.")


def require_positive(value: object, name: str, most: float = math.inf) -> None:
    """A finite number above 0, and up to `most`."""
    if not isinstance(value, Real) or not (0 < float(value) <= most and math.isfinite(value)):
        raise UserError(f"{name} must be a number above 0{_up_to(most)}, not {value!r}.")


def require_choice(value: object, name: str, choices: Sequence[str]) -> None:
    """One of the `choices`, spelt exactly."""
    if value not in choices:
        raise UserError(f"{name} cannot be {value!r}. {suggestion(str(value), choices)}")


def _up_to(most: float) -> str:
    return f" up to {most:,}" if math.isfinite(most) else ""
