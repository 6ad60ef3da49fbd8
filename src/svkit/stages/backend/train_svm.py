"""Train a linear SVM per model against the background vectors.

It takes raw vectors, applies --norm itself, and keeps it for score-svm. A model may have several positives.

Example:
  svk train-svm exp/vectors/enroll.h5 exp/vectors/background.h5 exp/svms.h5 --norm exp/norm.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.backend import svm
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.stages._speech import warn_silent
from svkit.stages.backend._inputs import NORM, load_norm, training_vectors
from svkit.stages.backend._margin import MarginSettings, limit_negatives, warn_unconverged

MODELS_PER_TASK = 32


@dataclass(frozen=True)
class Settings(MarginSettings):
    negatives: str = setting(
        "dev", "Every background vector, or only the raw development mean.", choices=("dev", "meandev")
    )


@stage(
    Settings,
    ReadsArchive("enroll", "the models' vectors", "vectors"),
    ReadsArchive("background", "other speakers' vectors", "vectors"),
    WritesArchive("svms", "a hyperplane per model, with the normalisation", "svms"),
    NORM,
    heavy=True,
)
def run(job: Job, settings: Settings, enroll: Archive, background: Archive, svms: Writer, norm: Archive | None) -> str:
    chain, enrolled = load_norm(norm, enroll, background), Vectors.open(enroll)
    models = enrolled.models()
    silent = np.array([len(rows) == 0 for rows in models.rows])
    warn_silent(job, models.labels.ids, silent, "model", enroll.path)

    if settings.negatives == "dev":
        limit_negatives(background.shape("vectors")[0], background.path)
        raw = training_vectors(job, background)[0]
    else:  # the mean is sent through the chain, not taken after it
        raw = (chain.mean if norm else training_vectors(job, background)[0].mean(axis=0))[None]
    negatives, positives = svm.Negatives.of(chain(raw)), chain(enrolled.read())

    batches = [models.rows[start : start + MODELS_PER_TASK] for start in range(0, len(models), MODELS_PER_TASK)]
    converged = []
    for planes in job.map(_train, (positives, negatives, settings.margin()), batches, "training"):
        svms.append("weights", planes.weights)
        svms.append("biases", planes.biases)
        converged.append(planes.converged)
    warn_unconverged(job, models.labels.ids, np.concatenate(converged))
    svms.put("", models.labels)
    svms.put("no_speech", silent)
    svms.put("norm", chain)
    return f"{counted(len(models), 'SVM')} against {counted(len(raw), 'negative')}"


def _train(shared: tuple[np.ndarray, svm.Negatives, svm.Margin], batch: tuple[np.ndarray, ...]) -> svm.Hyperplanes:
    positives, negatives, margin = shared
    return svm.train([positives[rows] for rows in batch], negatives, margin)
