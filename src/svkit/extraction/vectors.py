"""From frames to vectors: the function that a model's archive stands for, and tasks that fit in memory."""

import math
from collections.abc import Callable

import numpy as np

from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features, Pools
from svkit.lists.labels import Groups

VectorFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]  # frames and offsets in, a row per pool out
STATISTICS_VALUES = 1 << 21  # held by one task
VECTOR_VALUES = 1 << 23
HELD_VALUES = 1 << 24


def load_extractor(model: Archive, top: int, relevance: float) -> tuple[VectorFunction, dict[str, float]]:
    """The extractor, and the settings that it uses, on which vectors must agree to be compared.

    Args:
        model: Anchors, a UBM or an i-vector extractor.
        top: For location vectors, how many of the UBM's best Gaussians score a frame.
        relevance: For supervectors, the frames that move a Gaussian halfway to their mean.
    """
    if model.kind == "anchors":
        from svkit.gmm.bank import Bank
        from svkit.gmm.shortlist import Shortlists
        from svkit.vectors.anchor import AnchorSpace

        lists = None if model.find("shortlists/lists") is None else model.get(Shortlists, "shortlists")
        return AnchorSpace(Bank.of(model.get(GMM, "ubm"), model.read("means"), lists), top), {"top": top}
    if model.kind == "ubm":
        from svkit.vectors.supervector import SupervectorSpace

        return SupervectorSpace(model.get(GMM, "ubm"), relevance), {"relevance": relevance}
    from svkit.vectors.ivector import IvectorSpace

    return model.get(IvectorSpace), {}


def extract(extractor: VectorFunction, pools: Pools) -> np.ndarray:
    """The vectors of one task's `pools`."""
    return extractor(pools.read(), pools.offsets).astype(np.float32)


def pools_for_statistics(features: Features, model: Archive, groups: Groups | None = None) -> list[Pools]:
    """Tasks that can hold the statistics, under the UBM in `model`, of each of their utterances or `groups`."""
    return features.pools(groups, most=max(1, STATISTICS_VALUES // math.prod(model.shape("ubm/means"))))


def utterances_per_task(size: int) -> int:
    """How many vectors of this size may be held at a time."""
    return max(1, VECTOR_VALUES // size)
