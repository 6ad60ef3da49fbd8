"""Cutting utterances into tasks, for work whose result for one utterance is as large as a model."""

import math

from svkit.io.archive import Archive
from svkit.io.features import Features, Pools
from svkit.lists.labels import Groups

STATISTICS_VALUES = 1 << 21  # held by one task
VECTOR_VALUES = 1 << 23
HELD_VALUES = 1 << 24


def pools_for_statistics(features: Features, model: Archive, groups: Groups | None = None) -> list[Pools]:
    """Tasks that can hold the statistics, under the UBM in `model`, of each of their utterances or `groups`."""
    return features.pools(groups, most=max(1, STATISTICS_VALUES // math.prod(model.shape("ubm/means"))))


def utterances_per_task(size: int) -> int:
    """How many vectors of this size may be held at a time."""
    return max(1, VECTOR_VALUES // size)
