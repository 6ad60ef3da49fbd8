"""The directions that NAP removes and those that LDA keeps.

Both lie in the span of the development vectors. So for vectors with more dimensions than there are vectors, they
come from the Gram matrix, and no covariance is ever larger than that.

`vectors` has a row for each utterance, `speakers` names the speaker of each row, and `rank` limits the directions.
"""

from collections.abc import Callable

import numpy as np

from svkit.backend.covariance import (
    MAX_DIMENSION,
    SINGULAR,
    inverse_root,
    principal_axes,
    speaker_means,
    within_speaker_contrasts,
    within_speaker_covariance,
)
from svkit.errors import UserError
from svkit.gmm.checks import require_whole

NUISANCE_SHARE = 0.25  # NAP never removes more of the directions in which a speaker can be seen to vary
MAX_SCATTER = 8192  # a larger scatter matrix, of more than 0.5 GB, is applied without being formed
SMALL = 500  # up to this size, finding every eigenvector is quicker than finding a few


def nuisance_directions(vectors: np.ndarray, speakers: np.ndarray, rank: int) -> np.ndarray:
    """NAP: the leading eigenvectors of the within-speaker covariance, as orthonormal columns."""
    require_whole(rank, "nap_rank")
    contrasts = within_speaker_contrasts(vectors, speakers)
    rank = min(rank, max(1, int(NUISANCE_SHARE * min(contrasts.shape))))
    if contrasts.shape[1] <= len(contrasts):
        return _leading_axes(contrasts, rank)
    directions = contrasts.T @ _leading_axes(contrasts.T, rank)
    return directions / np.linalg.norm(directions, axis=0)


def discriminant_directions(vectors: np.ndarray, speakers: np.ndarray, rank: int, covariance: str) -> np.ndarray:
    """LDA: the leading solutions of B v = λ W v, with vᵀW v = 1. There are fewer of them than speakers.

    `covariance` says whether W is plain or shrunk.
    """
    require_whole(rank, "lda_rank")
    if min(vectors.shape) > MAX_DIMENSION:
        raise UserError(
            f"LDA in {vectors.shape[1]:,} dimensions is limited to {MAX_DIMENSION:,} development vectors, and there "
            f"are {len(vectors):,}. Use subset-data."
        )
    coordinates, lift = _span(vectors)
    whitening = inverse_root(within_speaker_covariance(coordinates, speakers, covariance))
    means, counts = speaker_means(coordinates, speakers)
    spread = np.sqrt(counts)[:, None] * (means - coordinates.mean(axis=0)) @ whitening
    return lift(whitening @ principal_axes(spread.T @ spread)[1][:, : min(rank, len(means) - 1)])


def _leading_axes(rows: np.ndarray, rank: int) -> np.ndarray:
    """As `principal_axes` of the rows' scatter, but by Lanczos, whose cost grows only with the square of the size."""
    size = rows.shape[1]
    if size <= SMALL:
        return principal_axes(rows.T @ rows)[1][:, :rank]
    from scipy.sparse.linalg import aslinearoperator, eigsh

    scatter = rows.T @ rows if size <= MAX_SCATTER else aslinearoperator(rows.T) @ aslinearoperator(rows)
    values, axes = eigsh(scatter, rank, which="LA", v0=np.random.default_rng(0).normal(size=size))
    return axes[:, values > SINGULAR * values[-1]][:, ::-1]


def _span(vectors: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Coordinates in an orthonormal basis of the span, and the map that takes directions back from there."""
    if vectors.shape[1] <= len(vectors):
        return vectors, lambda directions: directions
    values, axes = principal_axes(vectors @ vectors.T)
    return axes * np.sqrt(values), lambda directions: vectors.T @ ((axes / np.sqrt(values)) @ directions)
