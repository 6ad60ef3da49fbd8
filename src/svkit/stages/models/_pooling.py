"""Tasks for work that holds every utterance's statistics, each the size of the UBM."""

import math

from svkit.io.archive import Archive
from svkit.io.features import Features, Pools
from svkit.io.labels import Groups

TASK_VALUES = 1 << 21


def pools_for_statistics(features: Features, model: Archive, groups: Groups | None = None) -> list[Pools]:
    return features.pools(groups, most=max(1, TASK_VALUES // math.prod(model.shape("ubm/means"))))
