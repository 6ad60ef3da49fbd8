"""Train a linear SVM per model against the background vectors.

It takes raw vectors, applies --norm itself, and keeps it for score-svm. A model may have several positives. Its own
speaker is never among its negatives, so the background can itself be enrolled, as a cohort for T-norm.

Example:
  svk train-svm exp/vectors/enroll.h5 exp/vectors/background.h5 exp/svms.h5 --norm exp/norm.h5
"""

from dataclasses import replace

import numpy as np

from svkit.backend.svm import Hyperplanes
from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.training.inputs import NORM, load_norm, warn_silent
from svkit.training.svm import SvmSettings, SvmTrainer, warn_unconverged

POSITIVES_PER_TASK = 64


@stage(
    SvmSettings,
    ReadsArchive("enroll", "the models' vectors", "vectors", speech=SAME),
    ReadsArchive("background", "other speakers' vectors", "vectors"),
    WritesArchive("svms", "a hyperplane per model, with the normalisation", "svms"),
    NORM,
    heavy=True,
)
def run(
    job: Job, settings: SvmSettings, enroll: Archive, background: Archive, svms: Writer, norm: Archive | None
) -> str:
    chain, enrolled = load_norm(norm, enroll, background), Vectors.open(enroll)
    models = enrolled.models()
    silent = models.sizes == 0
    warn_silent(job, models.labels.ids, silent, "model", enroll.path)

    trainer = SvmTrainer.of(job, settings, background, norm)
    if ((speakers := trainer.speakers) == speakers[0]).all() and speakers[0] in models.labels.speakers:
        raise UserError(f"{background.path} has only {speakers[0]}, who is enrolled. Give other speakers.")
    numbers = np.unique(np.concatenate([models.labels.speakers, speakers]), return_inverse=True)[1]
    trainer = replace(trainer, speakers=numbers[len(models) :])  # numbers are quicker to compare

    batches = [(rows, models.sizes[own], numbers[own]) for own, rows in models.batches(POSITIVES_PER_TASK)]
    converged = []
    for planes in job.map(_train, (trainer, enroll), batches, "training"):
        svms.append("weights", planes.weights)
        svms.append("biases", planes.biases)
        converged.append(planes.converged)
    warn_unconverged(job, models.labels.ids, np.concatenate(converged))
    svms.put("", models.labels)
    svms.put("no_speech", silent)
    svms.put("norm", chain)
    return f"{counted(len(models), 'SVM')} against {counted(len(speakers), 'negative')}"


def _train(shared: tuple[SvmTrainer, Archive], batch: tuple[np.ndarray, np.ndarray, np.ndarray]) -> Hyperplanes:
    """For some models' rows, how many of them each model has, and the models' speakers."""
    (trainer, enroll), (rows, sizes, speakers) = shared, batch
    rows, places = np.unique(rows, return_inverse=True)
    return trainer(enroll.read("vectors", rows).astype(np.float64)[places], sizes, speakers)
