"""Feature mapping (Reynolds 2003): each channel's model is adapted from one root, and frames are moved back to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from svkit.gmm.adaptation import adapt_means
from svkit.gmm.alignment import best_gaussians, log_likelihoods
from svkit.gmm.model import Gmm
from svkit.gmm.statistics import Statistics

DETECTION_FRAMES = 1000  # spread over the utterance
UNKNOWN = -1


@dataclass(frozen=True)
class FeatureMap:
    root: Gmm
    channels: tuple[Gmm, ...]

    def detect(self, frames: np.ndarray) -> int:
        """The channel under which an utterance is most likely."""
        sample = np.ascontiguousarray(frames[:: -(-len(frames) // DETECTION_FRAMES)])
        return int(np.argmax([log_likelihoods(channel, sample).sum() for channel in self.channels]))

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """y = (x − μ) σ_root / σ + μ_root, with the channel's best Gaussian for each frame."""
        channel = self.channels[self.detect(frames)]
        scales = np.sqrt(self.root.variances / channel.variances)
        shifts = self.root.means - scales * channel.means
        best = best_gaussians(channel, frames, 1)[0][:, 0]
        return frames * scales.astype(np.float32).take(best, axis=0) + shifts.astype(np.float32).take(best, axis=0)


def adapt_channel(root: Gmm, stats: Statistics, relevance: float) -> Gmm:
    """MAP adaptation of the means and variances."""
    means = adapt_means(root, stats, relevance)
    squares = (stats.second + relevance * (root.variances + root.means**2)) / (stats.zeroth + relevance)[:, None]
    return Gmm(root.weights, means, np.maximum(squares - means**2, 0.01 * root.variances))


def fit_map(root: Gmm, stats: Sequence[Statistics], channels: np.ndarray, relevance: float) -> FeatureMap:
    """A model for each channel number that occurs, from the statistics of its utterances under the root."""
    members = (np.flatnonzero(channels == channel) for channel in np.unique(channels[channels != UNKNOWN]))
    totals = (reduce(add, (stats[row] for row in rows.tolist())) for rows in members)
    return FeatureMap(root, tuple(adapt_channel(root, total, relevance) for total in totals))


def cluster_recordings(root: Gmm, stats: Sequence[Statistics], count: int, relevance: float, seed: int) -> np.ndarray:
    """A channel number for each recording: k-means on the directions in which they move the root's means."""
    from sklearn.cluster import KMeans

    scale = np.sqrt(root.weights[:, None] / root.variances)
    moves = np.array([((adapt_means(root, own, relevance) - root.means) * scale).ravel() for own in stats], np.float32)
    moves /= np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-9)
    return KMeans(min(count, len(np.unique(moves, axis=0))), n_init=3, random_state=seed).fit_predict(moves)
