"""The bounded sample from which a transform is learnt."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svkit.io.archive import Archive
from svkit.io.features import Features, Slice

if TYPE_CHECKING:
    from svkit.gmm.model import GMM

MAX_UTTERANCES = 2000
MAX_FRAMES = 600_000
VARIANCE_FLOOR = 0.01
PASSES = 4


@dataclass(frozen=True)
class Sample:
    """A stretch from the middle of each of some utterances."""

    frames: np.ndarray
    offsets: np.ndarray
    channels: np.ndarray

    def utterances(self) -> list[np.ndarray]:
        return np.split(self.frames, self.offsets[1:-1])


def sample_stretches(archives: list[Archive], gaussians: int, rng: np.random.Generator) -> tuple[Sample, "GMM"]:
    """The sample, in which every labelled channel has its turn, and a GMM of it.

    Args:
        archives: features.
        gaussians: the size of the GMM.
        rng: for the choice of utterances and the GMM's start.
    """
    from svkit.gmm import em

    indexes = [Features.open(archive) for archive in sorted(archives, key=lambda archive: archive.digest)]
    counts = np.concatenate([index.frame_counts for index in indexes])
    channels = np.concatenate([index.labels.channels for index in indexes])
    chosen = _in_turns(rng.permutation(np.flatnonzero(counts)), channels)[:MAX_UTTERANCES]
    taken = np.zeros_like(counts)
    taken[chosen] = np.minimum(counts[chosen], _longest_stretch(counts[chosen]))
    em.require_frames(taken.sum(), gaussians, ", ".join(str(archive.path) for archive in archives))

    parts = []
    for index, own in zip(indexes, np.split(taken, np.cumsum([len(i.labels) for i in indexes])), strict=False):
        if len(rows := np.flatnonzero(own)):
            starts = index.offsets[rows] + (index.frame_counts[rows] - own[rows]) // 2
            parts.append(Slice(index.archive, rows, starts, starts + own[rows]).read())
    sample = Sample(np.concatenate(parts), np.cumsum([0, *taken[taken > 0]]), channels[taken > 0])
    thinned = np.ascontiguousarray(sample.frames[:: 1 + len(sample.frames) // (2000 * gaussians)])
    return sample, em.fit(thinned, gaussians, VARIANCE_FLOOR, PASSES, rng)


def _in_turns(rows: np.ndarray, channels: np.ndarray) -> np.ndarray:
    """The first row of each channel, then the second of each, and so on."""
    rows = rows[np.argsort(channels[rows], kind="stable")]
    turns = np.arange(len(rows)) - np.searchsorted(channels[rows], channels[rows])
    return rows[np.argsort(turns, kind="stable")]


def _longest_stretch(counts: np.ndarray) -> int:
    """The most frames that each utterance may give, if all together are to stay within MAX_FRAMES."""
    ordered = np.sort(counts)
    shares = (MAX_FRAMES - np.cumsum(ordered) + ordered) // np.arange(len(ordered), 0, -1)
    return int(shares.max(initial=0))
