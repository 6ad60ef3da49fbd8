"""I-vectors: an utterance's means are μ + σ T w, and its i-vector is the posterior mean of w ~ N(0, I).

Symmetric matrices are packed as their upper triangles, so that a sum over Gaussians or over utterances is one
product of half the size.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri, dtpttr

from svkit.gmm.alignment import BEAM
from svkit.gmm.checks import require_whole
from svkit.gmm.model import GMM
from svkit.gmm.statistics import utterance_statistics
from svkit.jit import compiled

START_SCALE = 0.1  # of the random T, in standard deviations of a Gaussian
RIDGE = 1e-3  # in frames; a Gaussian that no frame chose gets T = 0


@dataclass(frozen=True)
class IvectorSpace:
    ubm: GMM
    loadings: np.ndarray  # T, G × D × R
    products: np.ndarray  # TᵀT of each Gaussian, packed
    beam: float | None = None  # of the statistics, where it is not the usual one

    @classmethod
    def of(cls, ubm: GMM, loadings: np.ndarray, beam: float | None = None) -> Self:
        """From the `ubm`, the `loadings` T, and the `beam` of `centred_statistics`."""
        loadings = loadings.astype(np.float32)
        upper = _upper(loadings.shape[2])
        return cls(ubm, loadings, np.array([(own.T @ own)[upper] for own in loadings]), beam)

    @classmethod
    def random(cls, ubm: GMM, rank: int, rng: np.random.Generator, beam: float | None = None) -> Self:
        """A start for EM, with `rank` dimensions."""
        require_whole(rank, "rank", ubm.means.size)
        return cls.of(ubm, rng.normal(0, START_SCALE / np.sqrt(rank), (*ubm.means.shape, rank)), beam)

    @property
    def rank(self) -> int:
        return self.loadings.shape[2]

    def __call__(self, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The i-vector of each utterance, frames[offsets[u] : offsets[u + 1]]."""
        return self.posteriors(*centred_statistics(self.ubm, frames, offsets, self.beam or BEAM))[0]

    def posteriors(
        self, counts: np.ndarray, sums: np.ndarray, *, second: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """E[w] = L⁻¹ Tᵀf, where L = I + Σ n TᵀT; and if `second`, the packed E[wwᵀ] = L⁻¹ + E[w] E[w]ᵀ.

        `counts` and `sums` are the n and f of `centred_statistics`.
        """
        upper = _upper(self.rank)
        identity = np.eye(self.rank)[upper]
        packed = counts @ self.products
        means = (sums @ self.loadings.reshape(-1, self.rank)).astype(np.float64)
        for mean, row in zip(means, packed, strict=True):
            factor, mean[:], _ = dposv(_unpacked(row + identity, self.rank), mean, lower=True, overwrite_a=True)
            if second:
                row[:] = (dpotri(factor, lower=True, overwrite_c=True)[0].T + np.outer(mean, mean))[upper]
        return means, packed


@dataclass(frozen=True)
class Moments:
    """What the E step sums over utterances."""

    weighted: np.ndarray  # Σ n E[wwᵀ] of each Gaussian, packed
    cross: np.ndarray  # Σ f E[w]ᵀ
    second: np.ndarray  # Σ E[wwᵀ], packed
    utterances: int

    def __add__(self, other: Self) -> Self:
        return type(self)(*(mine + its for mine, its in zip(vars(self).values(), vars(other).values(), strict=True)))


def centred_statistics(
    ubm: GMM, frames: np.ndarray, offsets: np.ndarray, beam: float = BEAM
) -> tuple[np.ndarray, np.ndarray]:
    """n = Σ γ of every Gaussian of the `ubm`, and f = Σ γ (x − μ) / σ end to end.

    Each has a row for each utterance, frames[offsets[u] : offsets[u + 1]]. A frame adds to the Gaussians within
    `beam` nats of its best.
    """
    stats = utterance_statistics(ubm, frames, offsets, second=False, beam=beam)
    sums = np.empty(stats.first.shape, np.float32)
    _centre(stats.sums, ubm.means, ubm.variances**-0.5, sums)
    return stats.zeroth.astype(np.float32), sums.reshape(len(sums), -1)


def expect(space: IvectorSpace, counts: np.ndarray, sums: np.ndarray) -> Moments:
    """The E step in this `space`, from the `counts` and `sums` of `centred_statistics`."""
    means, seconds = space.posteriors(counts, sums, second=True)
    return Moments(counts.T @ seconds, sums.T @ means.astype(np.float32), seconds.sum(axis=0, dtype=float), len(means))


def maximise(space: IvectorSpace, moments: Moments) -> IvectorSpace:
    """T = (Σ f E[w]ᵀ)(Σ n E[wwᵀ])⁻¹ for each Gaussian, rescaled so that w has unit covariance (minimum divergence).

    `moments` are the sum of `expect` in this `space` over all the utterances.
    """
    rank = space.rank
    ridge = RIDGE * np.eye(rank)[_upper(rank)]
    loadings = moments.cross.reshape(space.loadings.shape).copy()
    for own, weighted in zip(loadings, moments.weighted, strict=True):
        own[:] = dposv(_unpacked(weighted + ridge, rank), own.T, lower=True)[1].T
    root = dpotrf(_unpacked(moments.second / moments.utterances, rank), lower=True)[0]
    return IvectorSpace.of(space.ubm, loadings @ root.astype(np.float32), space.beam)


def _upper(rank: int) -> np.ndarray:
    return ~np.tri(rank, k=-1, dtype=bool)


def _unpacked(packed: np.ndarray, rank: int) -> np.ndarray:
    """As a lower triangle in LAPACK's order, which is ours transposed."""
    return dtpttr(rank, packed, uplo="L")[0]


@compiled
def _centre(sums: np.ndarray, means: np.ndarray, scales: np.ndarray, centred: np.ndarray) -> None:
    for utterance in range(len(sums)):
        for gaussian in range(len(means)):
            count, first = sums[utterance, gaussian, 0], sums[utterance, gaussian, 1:]
            for d in range(means.shape[1]):
                centred[utterance, gaussian, d] = (first[d] - count * means[gaussian, d]) * scales[gaussian, d]
