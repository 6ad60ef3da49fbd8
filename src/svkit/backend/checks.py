"""Refusing vectors and speakers that would otherwise give wrong numbers without a word."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svkit.errors import UserError


def require_vectors(values: ArrayLike, name: str, dimension: int | None = None) -> np.ndarray:
    """`values` as float64 rows, which must be finite and, if it is given, of that `dimension`."""
    vectors = np.asarray(values, np.float64)
    if vectors.ndim != 2 or not vectors.shape[1] or vectors.shape[1] != (dimension or vectors.shape[1]):
        columns = f"{dimension} columns" if dimension else "a column for each dimension"
        raise UserError(f"{name} must have a row for each vector and {columns}, but its shape is {vectors.shape}.")
    if not np.isfinite(sums := vectors.sum(axis=1)).all():
        raise UserError(f"{name} has NaN or infinity in row {np.isfinite(sums).argmin()}. Remove it.")
    return vectors


def require_speakers(values: ArrayLike, vectors: np.ndarray) -> np.ndarray:
    """`values` as an array with one speaker for each row of `vectors`."""
    speakers = np.asarray(values)
    if speakers.shape != (len(vectors),):
        raise UserError(f"speakers must name one for each of {len(vectors):,} vectors; its shape is {speakers.shape}.")
    return speakers


def require_result(values: Any, source: str, wanted: str, *shape: int | None) -> np.ndarray:
    """The `values` that a plugin's function returned, as an array of numbers.

    Args:
        values: What it returned.
        source: What messages call the function.
        wanted: The shape in words.
        shape: The size of each axis, or None for any size but 0.
    """
    try:
        array = np.asarray(values)
    except ValueError:  # its rows differ in length
        array = np.empty((), object)
    if array.dtype.kind not in "fiub":
        raise UserError(
            f"The {source} returned {type(values).__name__}, where an array of numbers is needed: {wanted}."
        )
    if array.ndim != len(shape) or any(
        own != size if size is not None else not own for own, size in zip(array.shape, shape, strict=True)
    ):
        expected = ", ".join("N" if size is None else str(size) for size in shape) + "," * (len(shape) == 1)
        raise UserError(f"The {source} returned the shape {array.shape}. It must return {wanted}: ({expected}).")
    return array
