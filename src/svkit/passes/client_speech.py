"""The utterances that train each client's classifier: its own, and the impostors'."""

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, counted, examples
from svkit.io.clients import Clients
from svkit.io.features import Features
from svkit.passes.speech import warn_silent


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
