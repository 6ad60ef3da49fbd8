"""Training clients: MAP-adapted models as they stream into an archive, and what their classifiers learn from."""

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, counted, examples
from svkit.gmm.model import GMM
from svkit.io.clients import Clients
from svkit.io.features import Features, Pools
from svkit.io.writer import Writer
from svkit.lists.labels import Groups
from svkit.training.inputs import warn_silent

MODELS_PER_TASK = 32


def write_adapted(job: Job, ubm: GMM, features: Features, groups: Groups, relevance: float, writer: Writer) -> None:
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


def _adapt(shared: tuple[GMM, float], pools: Pools) -> np.ndarray:
    from svkit.gmm.adaptation import adapt_means
    from svkit.gmm.statistics import utterance_statistics

    ubm, relevance = shared
    stats = utterance_statistics(ubm, pools.read(), pools.offsets, second=False)
    return adapt_means(ubm, stats, relevance).astype(np.float32)


def enrolment_rows(job: Job, clients: Clients, enroll: Features) -> list[np.ndarray]:
    """Each client's utterances that have speech; none for a client that was trained on none."""
    models = enroll.models()
    found = models.labels.find(clients.labels.ids, f"models in {clients.archive.path}", enroll.archive.path)
    spoken = enroll.frame_counts > 0
    rows = [models.rows[model] for model in found]
    rows = [own[spoken[own] & ~silent] for own, silent in zip(rows, clients.no_speech, strict=True)]
    warn_silent(job, clients.labels.ids, np.array([not len(own) for own in rows]), "model", enroll.archive.path)
    return rows


def impostor_rows(job: Job, clients: Clients, background: Features) -> np.ndarray:
    """The background utterances that have speech. Every client must find another speaker among them."""
    path, silent = background.archive.path, background.frame_counts == 0
    warn_silent(job, background.labels.ids, silent, "utterance", path)
    speakers = np.unique(background.labels.speakers[~silent])
    if len(shared := np.intersect1d(speakers, clients.labels.speakers)):
        if len(speakers) == 1:
            raise UserError(f"{path} has speech of '{shared[0]}' alone, who is a client. Give other speakers.")
        job.warn(
            f"{path} holds {counted(len(shared), 'enrolled speaker')}, who will not be their own impostors: "
            f"{examples(shared)}"
        )
    return np.flatnonzero(~silent)
