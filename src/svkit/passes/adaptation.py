"""Streaming one MAP-adapted model per group of utterances into an archive."""

import numpy as np

from svkit.engine.job import Job
from svkit.gmm.adaptation import adapt_means
from svkit.gmm.model import Gmm
from svkit.gmm.statistics import utterance_statistics
from svkit.io.features import Features, Pools
from svkit.io.writer import Writer
from svkit.lists.labels import Groups

MODELS_PER_TASK = 32


def write_adapted(job: Job, ubm: Gmm, features: Features, groups: Groups, relevance: float, writer: Writer) -> None:
    """Write the datasets `ubm`, the groups' labels and their `means`, groups × G × D.

    Args:
        job: Runs the groups side by side.
        ubm: The model that is adapted.
        features: The speech.
        groups: Its rows for each model.
        relevance: The frames that move a Gaussian halfway to their mean.
        writer: The archive.
    """
    writer.put("ubm", ubm)
    writer.put("", groups.labels)
    for means in job.map(_adapt, (ubm, relevance), features.pools(groups, most=MODELS_PER_TASK), "adapting"):
        writer.append("means", means)


def _adapt(shared: tuple[Gmm, float], pools: Pools) -> np.ndarray:
    ubm, relevance = shared
    stats = utterance_statistics(ubm, pools.read(), pools.offsets, second=False)
    return adapt_means(ubm, stats, relevance).astype(np.float32)
