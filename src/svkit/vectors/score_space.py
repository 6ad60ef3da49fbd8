"""Score spaces: an utterance as the derivatives of its log-likelihood, or of its log-likelihood ratio.

A vector is the client's part (the argument, if the operator keeps it, then the derivatives by the client's
parameters) followed by the world's part, which is the same for every client.
"""

from dataclasses import dataclass

import numpy as np

from svkit.gmm.model import Gmm
from svkit.vectors.derivatives import derivatives


@dataclass(frozen=True)
class ScoreSpace:
    world: Gmm
    ratio: bool  # the argument is equation 8, and not equation 5
    operator: str  # a row of Table 1: first, argument or second

    @property
    def order(self) -> int:
        return 2 if self.operator == "second" else 1

    @property
    def per_gaussian(self) -> int:
        return self.order * (1 + 2 * self.world.dimension)

    @property
    def world_size(self) -> int:
        return self.ratio * len(self.world) * self.per_gaussian

    def client_size(self, client: Gmm) -> int:
        return (self.operator == "argument") + len(client) * self.per_gaussian

    def world_part(self, frames: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """−log p(X | Ω) and its derivatives, in equations 8 and 9. The likelihood space has neither."""
        count = len(offsets) - 1
        if not self.ratio:
            return np.zeros(count), np.zeros((count, 0), np.float32)
        values, vectors = derivatives(self.world, frames, offsets, self.order)
        return -values, np.negative(vectors, out=vectors).reshape(count, -1)

    def client_part(self, client: Gmm, frames: np.ndarray, offsets: np.ndarray, world_terms: np.ndarray) -> np.ndarray:
        """Equation 6, or with the argument in front, 7 and 10. `world_terms` are the values from `world_part`."""
        values, vectors = derivatives(client, frames, offsets, self.order)
        vectors = vectors.reshape(len(values), -1)
        if self.operator != "argument":
            return vectors
        return np.concatenate([(values + world_terms)[:, None], vectors], axis=1, dtype=np.float32)

    def vectors(self, client: Gmm, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Equation 4, with a row per utterance."""
        world_terms, world_part = self.world_part(frames, offsets)
        return np.hstack([self.client_part(client, frames, offsets, world_terms), world_part])

    def block_means(self, values: np.ndarray) -> np.ndarray:
        """For each dimension of one part, the mean of `values` over its block: that parameter of all the Gaussians."""
        argument, mixture = np.split(values, [len(values) % self.per_gaussian])
        table = mixture.reshape(-1, self.per_gaussian)
        return np.concatenate([argument, np.tile(table.sum(axis=0) / max(len(table), 1), len(table))])
