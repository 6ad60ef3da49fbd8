"""Score trials by the similarity of the two vectors.

A model with several vectors is their mean, taken before the normalisation.

Example:
  svk score-distance exp/vectors/enroll.h5 exp/vectors/test.h5 data/trials exp/scores/dm.h5 --norm exp/norm.h5
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from svkit.backend.distance import prepare, similarities
from svkit.backend.norm import Norm
from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.stages.backend._inputs import NORM, load_norm
from svkit.stages.scoring._vectors import score_vectors


@dataclass(frozen=True)
class Settings:
    metric: str = setting(
        "dot",
        "The similarity; `euclidean` is minus the distance.",
        choices=("dot", "cosine", "correlation", "euclidean"),
    )


@stage(
    Settings,
    ReadsArchive("enroll", "the models' vectors", "vectors", speech=ENROLL),
    ReadsArchive("test", "test vectors", "vectors", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    NORM,
    heavy=True,
)
def run(
    job: Job,
    settings: Settings,
    enroll: Archive,
    test: Archive,
    trials: Path | None,
    scores: Writer,
    norm: Archive | None,
) -> str:
    chain, enrolled = load_norm(norm, enroll, test), Vectors.open(enroll)
    models = enrolled.models()
    sizes = np.array([len(rows) for rows in models.rows])
    means = models.totals(enrolled.read()) / np.maximum(sizes, 1)[:, None]
    scorer = partial(_score, settings.metric, chain, prepare(settings.metric, chain(means)))
    result = score_vectors(job, scorer, models.labels, sizes == 0, enroll.path, test, trials)
    scores.put("", result)
    return result.summary()


def _score(
    metric: str, norm: Norm, enrolled: np.ndarray, tests: np.ndarray, models: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    return similarities(metric, enrolled, prepare(metric, norm(tests)), models, rows)
