"""Train a two-covariance PLDA model on development vectors.

It takes raw vectors, applies --norm itself, and keeps it for score-plda.

Example:
  svk train-plda exp/vectors/background.h5 exp/plda.h5 --norm exp/norm.h5
"""

from dataclasses import dataclass

from svkit.backend.plda import PLDA
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.training.inputs import NORM, load_norm, training_vectors


@dataclass(frozen=True)
class Settings:
    covariance: str = setting(
        "shrunk", "Ledoit-Wolf shrinkage of both covariances, or the plain estimates.", choices=("shrunk", "plain")
    )


@stage(
    Settings,
    ReadsArchive("vectors", "raw development vectors, several per speaker", "vectors"),
    WritesArchive("plda", "the model, with the normalisation", "plda"),
    NORM,
)
def run(job: Job, settings: Settings, vectors: Archive, plda: Writer, norm: Archive | None) -> str:
    chain = load_norm(norm, vectors)
    matrix, labels = training_vectors(job, vectors)
    model = PLDA(settings.covariance).fit(chain.overwrite(matrix), labels.speakers)
    plda.put("plda", model)
    plda.put("norm", chain)
    speakers = counted(len(set(labels.speakers)), "speaker")
    return f"{counted(len(model.between), 'dimension')} from {counted(len(labels), 'vector')} of {speakers}"
