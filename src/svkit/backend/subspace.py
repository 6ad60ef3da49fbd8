"""The directions that NAP removes and those that LDA keeps.

Both lie in the span of the development vectors. So vectors with more dimensions than there are vectors are given
coordinates in that span, from their Gram matrix, and no covariance is ever larger than that.
"""

from collections.abc import Callable

import numpy as np

from svkit.backend.covariance import (
    MAX_DIMENSION,
    inverse_root,
    principal_axes,
    speaker_means,
    within_speaker_contrasts,
    within_speaker_covariance,
)
from svkit.errors import UserError

NUISANCE_SHARE = 0.25  # NAP never removes more of the directions in which a speaker was seen to vary


def nuisance_directions(vectors: np.ndarray, speakers: np.ndarray, rank: int) -> np.ndarray:
    """NAP: the leading eigenvectors of the within-speaker covariance, as orthonormal columns."""
    coordinates, lift = _span(vectors)
    contrasts = within_speaker_contrasts(coordinates, speakers)
    axes = principal_axes(contrasts.T @ contrasts)[1]
    return lift(axes[:, : min(rank, max(1, int(NUISANCE_SHARE * axes.shape[1])))])


def discriminant_directions(vectors: np.ndarray, speakers: np.ndarray, rank: int, covariance: str) -> np.ndarray:
    """LDA: the leading solutions of B v = λ W v, with vᵀW v = 1. There are fewer of them than speakers."""
    coordinates, lift = _span(vectors)
    whitening = inverse_root(within_speaker_covariance(coordinates, speakers, covariance))
    means, counts = speaker_means(coordinates, speakers)
    spread = np.sqrt(counts)[:, None] * (means - coordinates.mean(axis=0)) @ whitening
    return lift(whitening @ principal_axes(spread.T @ spread)[1][:, : min(rank, len(means) - 1)])


def _span(vectors: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Coordinates in an orthonormal basis of the span, and the map that takes directions back from there."""
    count, dimension = vectors.shape
    if min(count, dimension) > MAX_DIMENSION:
        raise UserError(
            f"NAP and LDA in {dimension:,} dimensions are limited to {MAX_DIMENSION:,} development vectors, and "
            f"there are {count:,}. Use subset-data."
        )
    if dimension <= count:
        return vectors, lambda directions: directions
    values, axes = principal_axes(vectors @ vectors.T)
    return axes * np.sqrt(values), lambda directions: vectors.T @ ((axes / np.sqrt(values)) @ directions)
