"""Placing a voice among others, as anchor models do.

Strangers who share a language, a line or a room have alike vectors. The anchors near a vector show what it shares with
such strangers. What is left when that is taken away is the person's own.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from svkit.backend.norm import unit_length

SHARPNESS = 9.0  # an anchor's weight is exp(SHARPNESS × its cosine with the voice)
NEAREST = 8  # anchors that show how well the place of a voice is known
USUAL_LENGTH = 7.5  # of the network's vectors


@dataclass(frozen=True)
class Placed:
    """A row for each voice."""

    vectors: np.ndarray  # the network's, of unit length
    own: np.ndarray  # the part that it does not share with the anchors around it, of unit length
    traits: np.ndarray  # see `Anchors.place`

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.vectors[rows], self.own[rows], self.traits[rows])

    def __len__(self) -> int:
        return len(self.vectors)


@dataclass(frozen=True)
class Anchors:
    """What is known of voices at large. Every anchor is the mean of many people's unit vectors."""

    means: np.ndarray  # anchors × dimensions
    crowding: np.ndarray  # for each anchor, the mean cosine that the own parts of strangers near it still have
    centre: np.ndarray  # of all the known voices
    whitening: np.ndarray  # gives the known voices a distance from the centre of about 1

    def place(self, vectors: np.ndarray, seconds: np.ndarray, recordings: np.ndarray, narrow: np.ndarray) -> Placed:
        """Each voice, with its traits. These are of a size near 1, and the first is 1 itself.

        Args:
            vectors: voices × dimensions, at the length that the network gives them.
            seconds: of speech behind each.
            recordings: how many there are behind each.
            narrow: whether it has only the telephone band.
        """
        lengths = np.linalg.norm(vectors, axis=1) / USUAL_LENGTH
        vectors, narrow = unit_length(np.asarray(vectors, np.float32)), np.asarray(narrow, bool)
        cosines = vectors @ unit_length(self.means).T
        around = anchors_mean(cosines, self.means)
        traits = [
            np.ones(len(vectors)),
            3 / np.sqrt(np.asarray(seconds) + 1.5) - 1.3,  # how short it is
            1 - 1 / np.maximum(recordings, 1),
            narrow,
            10 * anchors_mean(cosines, self.crowding[:, None])[:, 0] - 1,  # how alike the voices around it are
            4 * np.partition(cosines, -NEAREST, axis=1)[:, -NEAREST:].mean(axis=1) - 2,  # how near those are
            4 * np.log(lengths + 1e-9),  # the network gives poor speech a long vector
            5 * np.log(np.linalg.norm((vectors - self.centre) @ self.whitening, axis=1)),  # how strange it is
        ]
        return Placed(vectors, own_part(vectors, around), np.stack(traits, axis=1, dtype=np.float32))


def anchors_mean(cosines: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each voice, the anchors' `means` weighted by its `cosines` with them, which are voices × anchors."""
    weights = np.exp(SHARPNESS * cosines)
    return np.asarray(weights @ means / weights.sum(axis=1, keepdims=True))


def own_part(vectors: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The direction of each of the `vectors`, without its part along the anchors' mean `around` it.

    To subtract that mean whole would give a common part to all the voices that are far from the anchors.
    """
    around = unit_length(around)
    return unit_length(vectors - (vectors * around).sum(axis=1, keepdims=True) * around)
