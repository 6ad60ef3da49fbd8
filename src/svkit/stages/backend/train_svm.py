"""Train a linear SVM per model against the background vectors.

It takes raw vectors, applies --norm itself, and keeps it for score-svm. A model may have several positives. Its own
speaker is never among its negatives, so the background can itself be enrolled, as a cohort for T-norm.

Example:
  svk train-svm exp/vectors/enroll.h5 exp/vectors/background.h5 exp/svms.h5 --norm exp/norm.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.backend import svm
from svkit.backend.norm import Norm
from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.passes.margin import MarginSettings, warn_unconverged
from svkit.passes.remembered import remembered
from svkit.passes.speech import warn_silent
from svkit.passes.vectors import NORM, load_norm, training_vectors

POSITIVES_PER_TASK = 64


@dataclass(frozen=True)
class Settings(MarginSettings):
    negatives: str = setting(
        "dev", "Every background vector, or only the raw development mean.", choices=("dev", "meandev")
    )


@stage(
    Settings,
    ReadsArchive("enroll", "the models' vectors", "vectors", speech=SAME),
    ReadsArchive("background", "other speakers' vectors", "vectors"),
    WritesArchive("svms", "a hyperplane per model, with the normalisation", "svms"),
    NORM,
    heavy=True,
)
def run(job: Job, settings: Settings, enroll: Archive, background: Archive, svms: Writer, norm: Archive | None) -> str:
    chain, enrolled = load_norm(norm, enroll, background), Vectors.open(enroll)
    models = enrolled.models()
    silent = models.sizes == 0
    warn_silent(job, models.labels.ids, silent, "model", enroll.path)

    def prepared() -> tuple[svm.Negatives, np.ndarray]:
        if settings.negatives == "dev":
            raw, labels = training_vectors(job, background)
            in_bundle = background.memory is not None
            return svm.Negatives.of(chain.overwrite(raw), overwrite=True, few=in_bundle), labels.speakers
        mean = chain.mean if norm else training_vectors(job, background)[0].mean(axis=0)
        return svm.Negatives.of(chain(mean[None])), np.array([""])  # the mean is taken before the chain

    negatives, speakers = remembered(background, ("negatives", settings.negatives, norm and norm.digest), prepared)
    if (speakers == speakers[0]).all() and speakers[0] in models.labels.speakers:
        raise UserError(f"{background.path} has only {speakers[0]}, who is enrolled. Give other speakers.")
    numbers = np.unique(np.concatenate([models.labels.speakers, speakers]), return_inverse=True)[1]
    trainer = Trainer(enroll, chain, negatives, numbers[len(models) :], settings.margin())

    batches = [(rows, models.sizes[own], numbers[own]) for own, rows in models.batches(POSITIVES_PER_TASK)]
    converged = []
    for planes in job.map(Trainer.train, trainer, batches, "training"):
        svms.append("weights", planes.weights)
        svms.append("biases", planes.biases)
        converged.append(planes.converged)
    warn_unconverged(job, models.labels.ids, np.concatenate(converged))
    svms.put("", models.labels)
    svms.put("no_speech", silent)
    svms.put("norm", chain)
    return f"{counted(len(models), 'SVM')} against {counted(len(speakers), 'negative')}"


@dataclass(frozen=True)
class Trainer:
    enroll: Archive
    norm: Norm
    negatives: svm.Negatives
    speakers: np.ndarray  # of the negatives, as numbers
    margin: svm.Margin

    def train(self, batch: tuple[np.ndarray, np.ndarray, np.ndarray]) -> svm.Hyperplanes:
        """For some models' rows, how many of them each model has, and the models' speakers."""
        rows, sizes, speakers = batch
        rows, places = np.unique(rows, return_inverse=True)
        vectors = self.norm(self.enroll.read("vectors", rows).astype(np.float64))[places]
        barred = [np.flatnonzero(self.speakers == speaker) for speaker in speakers]
        return svm.train(np.split(vectors, np.cumsum(sizes)[:-1]), self.negatives, self.margin, barred)
