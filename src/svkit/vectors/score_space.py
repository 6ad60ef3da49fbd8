"""Score spaces: an utterance as the derivatives of its log-likelihood, or of its log-likelihood ratio.

A vector has up to three parts: the argument, which is that score itself; the derivatives by the client's parameters;
and those by the world model's, which are the same for every client. In this file, `frames` is frames × dimensions, and
`offsets` says where each utterance starts among them, and where the last one ends.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svkit.errors import UserError
from svkit.gmm.checks import require_choice
from svkit.gmm.model import GMM
from svkit.vectors.derivatives import derivatives


@dataclass(frozen=True)
class ScoreSpace:
    world: GMM
    ratio: bool  # the argument is equation 8, and not equation 5
    operator: str  # a row of Table 1: first, argument or second

    def __post_init__(self) -> None:
        require_choice(self.operator, "operator", ("first", "argument", "second"))
        if self.ratio not in (True, False):
            raise UserError(f"ratio must be True or False, not {self.ratio!r}.")

    @property
    def order(self) -> int:
        return 2 if self.operator == "second" else 1

    @property
    def per_gaussian(self) -> int:
        return self.order * (1 + 2 * self.world.dimension)

    def arranged(self, argument: Any, by_client: Any, by_world: Any) -> list[Any]:
        """Those of the three parts that this space has, in their order: equations 6, 7, 9 and 10."""
        return [argument] * (self.operator == "argument") + [by_client] + [by_world] * self.ratio

    def size(self, gaussians: int) -> int:
        """The dimensions of a vector in the space of a client with so many `gaussians`."""
        return sum(self.arranged(1, gaussians * self.per_gaussian, len(self.world) * self.per_gaussian))

    def client_part(self, client: GMM, frames: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log p(X | M) and its derivatives, equations 5 and 6, with a row for each utterance."""
        values, vectors = derivatives(client, frames, offsets, self.order)
        return values, vectors.reshape(len(values), len(client) * self.per_gaussian)

    def world_part(self, frames: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """−log p(X | Ω) and its derivatives, in equations 8 and 9, with a row for each utterance."""
        values, vectors = self.client_part(self.world, frames, offsets)
        return -values, np.negative(vectors, out=vectors)

    def vectors(self, client: GMM, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Equation 4 in this `client`'s space, with a row for each utterance."""
        values, by_client = self.client_part(client, frames, offsets)
        world_terms, by_world = self.world_part(frames, offsets) if self.ratio else (0, None)
        return np.hstack(self.arranged((values + world_terms)[:, None], by_client, by_world), dtype=np.float32)

    def block_means(self, values: np.ndarray) -> np.ndarray:
        """For each dimension of one part, the mean of `values` over its block: that parameter of all the Gaussians."""
        argument, mixture = np.split(values, [len(values) % self.per_gaussian])
        table = mixture.reshape(-1, self.per_gaussian)
        return np.concatenate([argument, np.tile(table.sum(axis=0) / max(len(table), 1), len(table))])
