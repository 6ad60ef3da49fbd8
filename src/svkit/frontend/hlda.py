"""Heteroscedastic linear discriminant analysis (Kumar and Andreou 1998), by the row updates of Gales (1999).

In the first `kept` directions each class has its own mean and diagonal covariance; in the rest, all share one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from svkit.frontend.product import product

RIDGE = 1e-6  # of the mean variance, so that a constant dimension leaves nothing singular


@dataclass(frozen=True)
class Hlda:
    mean: np.ndarray
    projection: np.ndarray  # input × output dimensions

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return product(frames - self.mean.astype(np.float32), self.projection)


@dataclass(frozen=True)
class Scatter:
    priors: np.ndarray  # of the classes
    within: np.ndarray  # each class's covariance
    total: np.ndarray

    @property
    def pooled(self) -> np.ndarray:
        return np.tensordot(self.priors, self.within, 1)


def class_scatter(frames: np.ndarray, classes: np.ndarray) -> Scatter:
    """The covariances of `frames` within their `classes`. Each is drawn towards the pooled one, to be of full rank."""
    names, counts = np.unique(classes, return_counts=True)
    dimension, priors = frames.shape[1], counts / len(frames)
    means, within = np.zeros((len(names), dimension)), np.zeros((len(names), dimension, dimension))
    for row, name in enumerate(names):
        members = frames[classes == name].astype(np.float64)
        means[row], within[row] = members.mean(axis=0), np.cov(members.T, bias=True)
    pooled, deviations = np.tensordot(priors, within, 1), means - priors @ means
    total = pooled + deviations.T * priors @ deviations
    ridge = RIDGE * (np.trace(total) / dimension or 1) * np.eye(dimension)
    own = (counts / (counts + dimension))[:, None, None]
    return Scatter(priors, own * within + (1 - own) * pooled + ridge, total + ridge)


def log_likelihood(rows: np.ndarray, scatter: Scatter, kept: int) -> float:
    """What HLDA maximises, per frame and less a constant, if the first `kept` of the `rows` model the `scatter`."""
    useful = np.einsum("kd,cde,ke->ck", rows[:kept], scatter.within, rows[:kept], optimize=True)
    nuisance = np.einsum("kd,de,ke->k", rows[kept:], scatter.total, rows[kept:])
    return float(np.linalg.slogdet(rows)[1] - (scatter.priors @ np.log(useful).sum(1) + np.log(nuisance).sum()) / 2)


def lda_rows(scatter: Scatter) -> np.ndarray:
    """The discriminant directions of a `scatter`, best first."""
    return eigh(scatter.total, scatter.pooled)[1].T[::-1].copy()


def improve_rows(rows: np.ndarray, scatter: Scatter, kept: int) -> np.ndarray:
    """One pass: each row becomes c G⁻¹ / √(c G⁻¹ cᵀ), where c holds its cofactors. See `log_likelihood`."""
    rows = rows.copy()
    for index, row in enumerate(rows):
        priors, covariances = (scatter.priors, scatter.within) if index < kept else (np.ones(1), scatter.total[None])
        g = np.tensordot(priors / (covariances @ row @ row), covariances, 1)
        cofactors = np.linalg.inv(rows)[:, index]
        direction = np.linalg.solve(g, cofactors)
        rows[index] = direction / np.sqrt(direction @ cofactors)
    return rows


def fit_hlda(frames: np.ndarray, classes: np.ndarray, kept: int, passes: int) -> tuple[Hlda, float]:
    """The projection, and how much it gained over LDA in nats a frame.

    Args:
        frames: frames × dimensions.
        classes: each frame's class, such as its best Gaussian.
        kept: how many dimensions the projection gives.
        passes: how often every row is updated; 0 gives LDA.
    """
    scatter = class_scatter(frames, classes)
    rows = start = lda_rows(scatter)
    for _ in range(passes):
        rows = improve_rows(rows, scatter, kept)
    gain = log_likelihood(rows, scatter, kept) - log_likelihood(start, scatter, kept)
    return Hlda(frames.mean(axis=0, dtype=np.float64), rows[:kept].T), gain
