"""Normalisation chains: links that are estimated on development vectors, each on the output of the one before."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from svkit.backend.covariance import inverse_root, within_speaker_covariance
from svkit.errors import UserError, suggestion

ROUNDING = 1e-12  # a difference this small, relative to its terms, is a null vector


@dataclass(frozen=True)
class Link:
    """C, E, or x → (x − shift) @ matrix, where either part may be missing."""

    name: str
    shift: np.ndarray | None = None
    matrix: np.ndarray | None = None

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        if self.name in FIXED:
            return FIXED[self.name](vectors)
        shifted = vectors if self.shift is None else subtract(vectors, self.shift)
        return shifted if self.matrix is None else shifted @ self.matrix


@dataclass(frozen=True)
class Norm:
    links: tuple[Link, ...] = ()
    mean: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the raw development vectors

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        for link in self.links:
            vectors = link(vectors)
        return vectors

    @classmethod
    def estimate(cls, chain: list[str], vectors: np.ndarray, speakers: np.ndarray, covariance: str) -> Self:
        links, mean = [], vectors.mean(axis=0)
        for name in chain:
            links.append(_estimate_link(name, vectors, speakers, covariance))
            vectors = links[-1](vectors)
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


FIXED: dict[str, Callable[[np.ndarray], np.ndarray]] = {"C": centre, "E": unit_length}
LINKS = (*FIXED, "WCCN", "VZ", "SHIFT")


def parse_chain(text: str) -> list[str]:
    """'VZ,C,E' as a list. 'none' is the empty chain."""
    names = [name for name in text.upper().replace("+", " ").replace(",", " ").split() if name != "NONE"]
    for name in names:
        if name not in LINKS:
            raise UserError(f"'{name}' in the chain '{text}' is no normalisation. {suggestion(name, LINKS)}")
    return names


def _estimate_link(name: str, vectors: np.ndarray, speakers: np.ndarray, covariance: str) -> Link:
    """SHIFT is x − μ₀, WCCN is Σ^(−1/2) x, and VZ is Σ^(−1/2) (x − μ₀)."""
    shift = vectors.mean(axis=0) if name in ("SHIFT", "VZ") else None
    matrix = inverse_root(within_speaker_covariance(vectors, speakers, covariance)) if name in ("WCCN", "VZ") else None
    return Link(name, shift, matrix)
