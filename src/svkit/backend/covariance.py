"""The covariance of vectors around their own speaker's mean.

Throughout, `vectors` has a row for each utterance, and `speakers` names the speaker of each row.
"""

import numpy as np

from svkit.backend.checks import require_speakers, require_vectors
from svkit.errors import UserError
from svkit.gmm.checks import require_choice

ESTIMATES = ("shrunk", "plain")
MAX_DIMENSION = 4096
SINGULAR = 1e-12  # an eigenvalue this far below the largest is rounding error


class NoVariation(UserError):
    """The development vectors do not show how a speaker varies."""


def within_speaker_contrasts(vectors: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Utterances − speakers uncorrelated rows whose scatter is the within-speaker scatter (Helmert contrasts).

    Residuals from the speakers' means have the same scatter, but are correlated, which misleads shrinkage.
    """
    vectors = require_vectors(vectors, "vectors")
    speakers = require_speakers(speakers, vectors)
    order = np.argsort(speakers, kind="stable")
    _, starts = np.unique(speakers[order], return_index=True)
    result, filled = np.empty((len(vectors) - len(starts), vectors.shape[1])), 0
    for rows in np.split(order, starts[1:]):
        if len(rows) > 1:
            own, before = vectors[rows], np.arange(1, len(rows))[:, None]
            contrasts = (own[1:] - np.cumsum(own[:-1], axis=0) / before) * np.sqrt(before / (before + 1))
            result[filled : filled + len(contrasts)] = contrasts
            filled += len(contrasts)
    if len(result) < 2 or max(result.max(), -result.min()) <= SINGULAR * max(vectors.max(), -vectors.min()):
        raise NoVariation(
            f"{len(vectors):,} development vectors of {len(starts):,} speakers do not show how a speaker varies. "
            "Give several different utterances per speaker, with the true speakers in utt2spk."
        )
    return result


def within_speaker_covariance(vectors: np.ndarray, speakers: np.ndarray, estimate: str = "shrunk") -> np.ndarray:
    """The `estimate` is plain, or shrunk towards a multiple of the identity."""
    require_choice(estimate, "covariance", ESTIMATES)
    vectors = require_vectors(vectors, "vectors")
    dimension = vectors.shape[1]
    if dimension > MAX_DIMENSION:
        raise UserError(f"A full covariance is limited to {MAX_DIMENSION:,} dimensions; these have {dimension:,}.")
    contrasts = within_speaker_contrasts(vectors, speakers)
    plain = contrasts.T @ contrasts / len(contrasts)
    if estimate == "shrunk":
        return shrink(contrasts, plain)
    if len(contrasts) < dimension:
        raise UserError(
            f"The plain within-speaker covariance is singular: utterances minus speakers is {len(contrasts):,}, "
            f"below the {dimension:,} dimensions. Use the shrunk covariance, or more development speech."
        )
    return plain


def speaker_means(vectors: np.ndarray, speakers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each speaker's mean, and the number of vectors behind it."""
    names, index, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise UserError("Development vectors of one speaker do not show how speakers differ. Give more speakers.")
    totals = np.zeros((len(names), vectors.shape[1]))
    np.add.at(totals, index, vectors)
    return totals / counts[:, None], counts


def shrink(samples: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The `covariance` of the rows of `samples`, moved towards the multiple of the identity that has its trace."""
    weight, dimension = ledoit_wolf_weight(samples, covariance), len(covariance)
    return (1 - weight) * covariance + weight * np.trace(covariance) / dimension * np.eye(dimension)


def ledoit_wolf_weight(samples: np.ndarray, covariance: np.ndarray) -> float:
    """The squared error of the `samples`' `covariance`, over its squared distance from the scaled identity; up to 1."""
    squared_norm = np.sum(covariance**2)
    error = (np.mean(np.vecdot(samples, samples) ** 2) - squared_norm) / len(samples)
    distance = squared_norm - np.trace(covariance) ** 2 / len(covariance)
    return float(max(error, 0) / distance) if distance > max(error, 0) else 1.0


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """Σ^(−1/2) of a `covariance`. It is symmetric, since C after VZ depends on the rotation. Flat directions go."""
    values, axes = principal_axes(covariance)
    return (axes / np.sqrt(values)) @ axes.T


def capping(covariance: np.ndarray, cap: float) -> np.ndarray:
    """The matrix that scales each axis of a `covariance` down to at most `cap` times the mean variance.

    Whitening would also raise the weak axes, which a small background estimates worst. This leaves them alone.
    """
    values, axes = np.linalg.eigh(covariance)
    most = cap * values.mean()
    return (axes * np.sqrt(most / np.maximum(values, most))) @ axes.T


def principal_axes(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of `scatter` above rounding error, from the largest down, and their eigenvectors as columns."""
    values, axes = np.linalg.eigh(scatter)
    kept = np.flatnonzero(values > SINGULAR * values[-1])[::-1]
    return values[kept], axes[:, kept]
