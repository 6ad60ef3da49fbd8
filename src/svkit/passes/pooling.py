"""Cutting utterances into tasks, for work whose result for one utterance is as large as a model."""

import math

import numpy as np

from svkit.io.archive import Archive
from svkit.io.features import SLICE_FRAMES, Features, Pools, runs
from svkit.lists.labels import Groups

STATISTICS_VALUES = 1 << 21  # held by one task
VECTOR_VALUES = 1 << 23
HELD_VALUES = 1 << 24


def pools_for_statistics(features: Features, model: Archive, groups: Groups | None = None) -> list[Pools]:
    """Tasks that can hold the statistics, under the UBM in `model`, of each of their utterances or `groups`."""
    return features.pools(groups, most=max(1, STATISTICS_VALUES // math.prod(model.shape("ubm/means"))))


def held_if_small(archive: Archive, dataset: str, most: int = HELD_VALUES) -> Archive:
    """An `archive` that will be read many times: in memory, if this `dataset` has at `most` so many values."""
    return archive.loaded() if math.prod(archive.shape(dataset)) <= most else archive


def utterances_per_task(size: int) -> int:
    """How many vectors of this size may be held at a time."""
    return max(1, VECTOR_VALUES // size)


def whole_runs(frame_counts: np.ndarray, most: int) -> list[slice]:
    """Runs of at `most` so many whole utterances, each of about one slice's frames."""
    return [slice(*run) for run in runs(np.maximum(frame_counts, -(-SLICE_FRAMES // most)), SLICE_FRAMES)]
