"""What the stages on client mixtures share: the choice of a score space, and each client's training utterances."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.errors import UserError, counted, examples
from svkit.gmm.model import Gmm
from svkit.io.clients import Clients
from svkit.io.features import Features
from svkit.stages._speech import warn_silent

if TYPE_CHECKING:
    from svkit.vectors.score_space import ScoreSpace

TASK_VALUES = 1 << 23


@dataclass(frozen=True)
class SpaceSettings:
    space: str = setting(
        "ratio", "Differentiate the likelihood ratio, or the likelihood (Fisher).", choices=("ratio", "likelihood")
    )
    operator: str = setting(
        "first",
        "First derivatives alone, with the score itself, or with the diagonal of the second.",
        choices=("first", "argument", "second"),
    )

    def score_space(self, world: Gmm) -> "ScoreSpace":
        from svkit.vectors.score_space import ScoreSpace

        return ScoreSpace(world, self.space == "ratio", self.operator)


def utterances_per_task(size: int) -> int:
    """How many vectors of this size may be held at a time."""
    return max(1, TASK_VALUES // size)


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
