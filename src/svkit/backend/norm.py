"""Normalisation chains: links that are estimated on development vectors, each on the output of the one before."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from svkit.backend.covariance import inverse_root, within_speaker_covariance
from svkit.backend.subspace import discriminant_directions, nuisance_directions
from svkit.errors import UserError, suggestion

ROUNDING = 1e-12  # a difference this small, relative to its terms, is a null vector
STEP_VALUES = 1 << 22
NAP_RANK = 16
LDA_RANK = 150


@dataclass(frozen=True)
class Link:
    """C, E, NAP, or x → (x − shift) @ matrix, where either part may be missing."""

    name: str
    shift: np.ndarray | None = None
    matrix: np.ndarray | None = None

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        if self.name in FIXED:
            return FIXED[self.name](vectors)
        shifted = vectors if self.shift is None else subtract(vectors, self.shift)
        if self.matrix is None:
            return shifted
        return project_out(shifted, self.matrix) if self.name == "NAP" else shifted @ self.matrix


@dataclass(frozen=True)
class Norm:
    links: tuple[Link, ...] = ()
    mean: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the raw development vectors

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return self.overwrite(vectors.astype(np.float64)) if self.links else vectors

    def overwrite(self, vectors: np.ndarray) -> np.ndarray:
        """Normalise the rows in their own memory, a block at a time. No link adds dimensions."""
        for link in self.links:
            step = max(1, STEP_VALUES // vectors.shape[1])
            for start in range(0, max(1, len(vectors)), step):
                block = link(vectors[start : start + step])
                vectors[start : start + step, : block.shape[1]] = block
            vectors = vectors[:, : block.shape[1]]
        return vectors

    @classmethod
    def estimate(
        cls,
        chain: list[str],
        vectors: np.ndarray,
        speakers: np.ndarray,
        covariance: str,
        *,
        nap_rank: int = NAP_RANK,
        lda_rank: int = LDA_RANK,
        overwrite: bool = False,
    ) -> Self:
        links, mean = [], vectors.mean(axis=0)
        vectors = vectors if overwrite else vectors.astype(np.float64)
        for name in chain:
            if name == "NAP":
                matrix = nuisance_directions(vectors, speakers, nap_rank)
            elif name == "LDA":
                matrix = discriminant_directions(vectors, speakers, lda_rank, covariance)
            elif name in ("WCCN", "VZ"):
                matrix = inverse_root(within_speaker_covariance(vectors, speakers, covariance))
            else:
                matrix = None
            links.append(Link(name, vectors.mean(axis=0) if name in SHIFTING else None, matrix))
            vectors = cls((links[-1],)).overwrite(vectors)
        return cls(tuple(links), mean)


def centre(vectors: np.ndarray) -> np.ndarray:
    """C: subtract from each vector the mean of its own components (equation 9)."""
    return subtract(vectors, vectors.mean(axis=-1, keepdims=True))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """E: x / ‖x‖. A null vector stays null."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def subtract(vectors: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """x − shift, exactly null where only rounding error is left, which E would scale to unit length."""
    shifted = vectors - shift
    return shifted * (np.linalg.vector_norm(shifted, axis=-1) > ROUNDING * np.linalg.norm(shift, axis=-1))[..., None]


def project_out(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """NAP: (I − U Uᵀ) x, without forming the matrix."""
    return vectors - (vectors @ directions) @ directions.T


FIXED: dict[str, Callable[[np.ndarray], np.ndarray]] = {"C": centre, "E": unit_length}
SHIFTING = ("SHIFT", "VZ", "LDA")  # these subtract the development mean first
LINKS = (*FIXED, *SHIFTING, "WCCN", "NAP")


def parse_chain(text: str) -> list[str]:
    """'VZ,C,E' as a list. 'none' is the empty chain."""
    names = [name for name in text.upper().replace("+", " ").replace(",", " ").split() if name != "NONE"]
    for name in names:
        if name not in LINKS:
            raise UserError(f"'{name}' in the chain '{text}' is no normalisation. {suggestion(name, LINKS)}")
    return names
