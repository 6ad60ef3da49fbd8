"""Whole recordings by voice, and where that disagrees with the speakers that they are listed under."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from svkit.backend.norm import unit_length
from svkit.diarization.clustering import join, likeness, sums

# Likenesses, where one voice has about 1 and strangers of the same collection 0. A finding needs more than a guess.
APART, TOGETHER, SURELY_TOGETHER = 0.35, 0.55, 0.65
FEW_VOICES = 3  # the mean of so many is half their own, and half what the collection shares
MANY_VOICES, USUAL_NEAREST = 30, 0.15  # among so many, a voice has this likeness with its nearest tenth of strangers
MISLABELLED, TWO_PEOPLE, TWO_IDS = "mislabelled", "two-people", "two-ids"


class Disagreement(NamedTuple):
    kind: str
    speaker: int
    other: int | None  # the speaker whose voice it is, if any
    recordings: list[int]  # rows
    likeness: float  # of those with the rest of the speaker's; for two ids, of the two


def collection_likeness(vectors: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Of all pairs of recordings, once their `vectors` lose what all voices share, such as a language or a line."""
    vectors = unit_length(vectors)
    labels = join(likeness(vectors, seconds), seconds, SURELY_TOGETHER)
    means = sums(vectors, labels) / np.bincount(labels)[:, None].astype(np.float32)
    alike = likeness(vectors - means.sum(axis=0) / (len(means) + FEW_VOICES), seconds)
    if len(means) >= MANY_VOICES:  # some may form a crowd of their own, as children among adults do
        nearest = np.quantile(alike[:, np.unique(labels, return_index=True)[1]], 0.9, axis=1)
        crowding = np.clip(nearest - USUAL_NEAREST, 0, 0.5).astype(np.float32) / 2
        alike -= (shared := np.add.outer(crowding, crowding))
        alike /= np.subtract(1, shared, out=shared)
    return alike


def group(alike: np.ndarray) -> np.ndarray:
    """The number of each recording's voice, from how `alike` they are."""
    return join(alike, np.ones(len(alike)), TOGETHER)


def findings(alike: np.ndarray, speakers: np.ndarray) -> Iterator[Disagreement]:
    """What disagrees with the numbers of the recordings' `speakers`, given how `alike` all pairs are."""
    listed = [np.flatnonzero(speakers == speaker) for speaker in range(speakers.max() + 1)]
    parts = [_parts(alike, rows) for rows in listed]
    mains = [own[0] for own in parts]
    voices = np.array([alike[rows].mean(axis=0) for rows in mains])  # speakers × recordings
    for speaker, (_, *others) in enumerate(parts):
        for rows in others:
            fits = voices[:, rows].mean(axis=1)
            other = int(fits.argmax()) if fits.max() >= TOGETHER else None
            if len(rows) > (1 if other is None else 2):
                yield Disagreement(TWO_PEOPLE, speaker, other, rows.tolist(), float(fits[speaker]))
            else:
                yield from (
                    Disagreement(MISLABELLED, speaker, other, [int(own)], float(voices[speaker, own])) for own in rows
                )
    between = np.array([voices[:, rows].mean(axis=1) for rows in mains])
    for first, second in np.argwhere(np.triu(between >= SURELY_TOGETHER, 1)).tolist():
        yield Disagreement(TWO_IDS, first, second, [], float(between[first, second]))


def _parts(alike: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """One speaker's `rows` by voice, the largest first. Of two alike in size, it is the one less like anyone else."""
    labels = join(alike[np.ix_(rows, rows)], np.ones(len(rows)), APART)
    parts = [rows[labels == label] for label in range(labels.max() + 1)]
    return sorted(parts, key=lambda own: (-len(own), np.delete(alike[own].mean(axis=0), rows).max(initial=0)))
