"""Three ways to sort unit vectors into groups: splitting, joining, and following them through time."""

import numpy as np

from svkit.backend.norm import unit_length

ROUNDS = 4  # of each power iteration and each two-means; the groups are refined later anyway
NOISE_SECONDS = 1.5  # with so much speech, half of a vector's square is the voice and half is chance


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in the order in which they first appear."""
    _, first, dense = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[dense])


def sums(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each group, the sum of its rows of `values`. Every label up to the highest must occur."""
    return np.array([values[labels == label].sum(axis=0) for label in range(labels.max() + 1)])


def split(vectors: np.ndarray, count: int) -> np.ndarray:
    """Labels for up to `count` groups. Each time, the group that gains most is halved along its widest direction."""
    labels, halvings = np.zeros(len(vectors), int), [_halved(vectors)]
    for new in range(1, count):
        old = max(range(new), key=lambda label: halvings[label][0])
        if not halvings[old][0]:
            break
        labels[np.flatnonzero(labels == old)[halvings[old][1]]] = new
        halvings[old] = _halved(vectors[labels == old])
        halvings.append(_halved(vectors[labels == new]))
    return labels


def _halved(vectors: np.ndarray) -> tuple[float, np.ndarray]:
    """By how much two means lower the sum of squares, and which rows belong to the second."""
    centred = vectors - vectors.mean(axis=0)
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(ROUNDS):
        direction = unit_length(centred @ direction @ centred)
    side = centred @ direction > 0
    for _ in range(ROUNDS):
        if side.all() or not side.any():
            return 0.0, side
        first, second = ~side @ centred / np.float32((~side).sum()), side @ centred / np.float32(side.sum())
        side = centred @ (second - first) > (second @ second - first @ first) / 2
    return float(-len(side) * first @ second), side


def join(alike: np.ndarray, weights: np.ndarray, least: float, fewest: int = 1) -> np.ndarray:
    """Labels after the two likest groups were joined, again and again. This is average linkage.

    Args:
        alike: a symmetric matrix that compares the items.
        weights: how much each counts in the mean of its group.
        least: the likeness below which two groups stay apart.
        fewest: the number of groups at which it stops in any case.
    """
    labels, alike, weights = np.arange(len(alike)), alike.astype(np.float32), weights.astype(float)
    np.fill_diagonal(alike, -np.inf)
    rows, nearest = labels.copy(), alike.argmax(axis=1)
    for _ in range(len(alike) - fewest):
        kept = alike[rows, nearest].argmax()
        if alike[kept, gone := nearest[kept]] < least:
            break
        alike[kept] = alike[:, kept] = weights[[kept, gone]] @ alike[[kept, gone]] / weights[[kept, gone]].sum()
        alike[gone] = alike[:, gone] = -np.inf
        weights[kept] += weights[gone]
        labels[labels == gone] = kept
        stale = (nearest == kept) | (nearest == gone)
        nearest[stale] = alike[stale].argmax(axis=1)
    return renumbered(labels)


def likeness(vectors: np.ndarray, seconds: np.ndarray, noise: float = NOISE_SECONDS) -> np.ndarray:
    """The cosines that the `vectors` would have with endless speech, in place of their `seconds` of it.

    Little speech makes a noisy vector, which lowers its cosine with every other, whoever speaks. `noise` is as
    `NOISE_SECONDS`.
    """
    scaled = unit_length(vectors) * np.sqrt(1 + noise / seconds, dtype=np.float32)[:, None]
    return np.asarray(scaled @ scaled.T)


def best_path(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The labels with the highest sum of `scores` (steps × groups), where a change into step n costs `costs[n]`."""
    totals = scores.astype(np.float32)  # of the best path that ends in each group, less the best of the step before
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1] - totals[step - 1].max(), -costs[step])
    labels = totals.argmax(axis=1)
    for step in range(len(totals) - 1, 0, -1):
        if totals[step - 1, labels[step]] >= totals[step - 1, labels[step - 1]] - costs[step]:
            labels[step - 1] = labels[step]
    return np.asarray(labels)
