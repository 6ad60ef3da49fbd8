"""The function from frames to vectors that a model's archive stands for."""

from collections.abc import Callable

import numpy as np

from svkit.gmm.model import Gmm
from svkit.io.archive import Archive
from svkit.io.features import Pools

Extractor = Callable[[np.ndarray, np.ndarray], np.ndarray]  # frames and offsets in, a row per pool out


def load_extractor(model: Archive, top: int, relevance: float) -> tuple[Extractor, dict[str, float]]:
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
        return AnchorSpace(Bank.of(model.get(Gmm, "ubm"), model.read("means"), lists), top), {"top": top}
    if model.kind == "ubm":
        from svkit.vectors.supervector import SupervectorSpace

        return SupervectorSpace(model.get(Gmm, "ubm"), relevance), {"relevance": relevance}
    from svkit.vectors.ivector import IvectorSpace

    return model.get(IvectorSpace), {}


def extract(extractor: Extractor, pools: Pools) -> np.ndarray:
    """The vectors of one task's `pools`."""
    return extractor(pools.read(), pools.offsets).astype(np.float32)
