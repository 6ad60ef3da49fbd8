"""Feature mapping (Reynolds 2003): each channel's model is adapted from one root, and frames are moved back to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from svkit.frontend.batch import Batch
from svkit.gmm.adaptation import adapt_means, supervector
from svkit.gmm.alignment import best_gaussians, log_likelihoods
from svkit.gmm.model import GMM
from svkit.gmm.statistics import Statistics
from svkit.jit import compiled

DETECTION_FRAMES = 1000  # spread over the utterance
UNKNOWN = -1


@dataclass(frozen=True)
class FeatureMap:
    root: GMM
    channels: tuple[GMM, ...]

    def detect(self, batch: Batch) -> np.ndarray:
        """For each utterance of a `batch` that has frames, the channel under which it is most likely."""
        samples = [frames[:: -(-len(frames) // DETECTION_FRAMES)] for frames in batch.utterances()]
        frames, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
        return np.argmax([np.add.reduceat(log_likelihoods(own, frames), starts) for own in self.channels], axis=0)

    def __call__(self, batch: Batch) -> Batch:
        """y = (x − μ) σ_root / σ + μ_root, with the channel's best Gaussian for each frame of the `batch`."""
        if not len(batch.frames):
            return batch
        detected, mapped = batch.spread(self.detect(batch)), np.empty_like(batch.frames)
        for number, channel in enumerate(self.channels):
            if len(rows := np.flatnonzero(detected == number)):
                scales = np.sqrt(self.root.variances / channel.variances)
                shifts = self.root.means - scales * channel.means
                frames = batch.frames if len(rows) == len(mapped) else batch.frames.take(rows, axis=0)
                best = best_gaussians(channel, frames, 1)[0].ravel()
                _move(frames, best, scales.astype(np.float32), shifts.astype(np.float32), rows, mapped)
        return batch.with_frames(mapped)


@compiled
def _move(
    frames: np.ndarray, best: np.ndarray, scales: np.ndarray, shifts: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    for t in range(len(frames)):
        row, gaussian = np.uint64(rows[t]), np.uint64(best[t])
        for d in range(frames.shape[1]):
            out[row, d] = frames[t, d] * scales[gaussian, d] + shifts[gaussian, d]


def adapt_channel(root: GMM, stats: Statistics, relevance: float) -> GMM:
    """MAP adaptation of the `root`'s means and variances to `stats`. The root weighs `relevance` frames."""
    means = adapt_means(root, stats, relevance)
    squares = (stats.second + relevance * (root.variances + root.means**2)) / (stats.zeroth + relevance)[:, None]
    return GMM.fitted(root.weights, means, np.maximum(squares - means**2, 0.01 * root.variances))


def fit_map(root: GMM, stats: Sequence[Statistics], channels: np.ndarray, relevance: float) -> FeatureMap:
    """A model for each channel that occurs.

    Args:
        root: the model of all channels together.
        stats: each utterance's statistics under it.
        channels: each utterance's channel number, or `UNKNOWN`.
        relevance: the weight of the root in each channel's model, in frames.
    """
    members = (np.flatnonzero(channels == channel) for channel in np.unique(channels[channels != UNKNOWN]))
    totals = (reduce(add, (stats[row] for row in rows.tolist())) for rows in members)
    return FeatureMap(root, tuple(adapt_channel(root, total, relevance) for total in totals))


def cluster_recordings(root: GMM, stats: Sequence[Statistics], count: int, relevance: float, seed: int) -> np.ndarray:
    """A channel number for each recording: k-means on the directions in which they move the root's means.

    Args:
        root: the model of all channels together.
        stats: each recording's statistics under it.
        count: how many channels to find.
        relevance: the weight of the root, in frames.
        seed: of the first centres.
    """
    from sklearn.cluster import KMeans

    moves = np.array([supervector(root, own, relevance) for own in stats], np.float32)
    moves /= np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-9)
    return KMeans(min(count, len(np.unique(moves, axis=0))), n_init=3, random_state=seed).fit_predict(moves)
