"""Score trials by the PLDA log-likelihood ratio.

Each of a model's vectors is normalised, and counts as one observation of the speaker.

Example:
  svk score-plda exp/plda.h5 exp/vectors/enroll.h5 exp/vectors/test.h5 data/trials exp/scores/plda.h5
"""

from functools import partial
from pathlib import Path

import numpy as np

from svkit.backend.distance import paired_dots
from svkit.backend.norm import Norm
from svkit.backend.plda import Plda
from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.io.writer import Writer
from svkit.stages.backend._inputs import load_norm
from svkit.stages.scoring._vectors import score_vectors


@stage(
    NoSettings,
    ReadsArchive("plda", "from train-plda", "plda"),
    ReadsArchive("enroll", "the models' raw vectors", "vectors", speech=ENROLL),
    ReadsArchive("test", "raw test vectors", "vectors", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    heavy=True,
)
def run(
    job: Job, settings: NoSettings, plda: Archive, enroll: Archive, test: Archive, trials: Path | None, scores: Writer
) -> str:
    chain, model, enrolled = load_norm(plda, enroll, test), plda.get(Plda, "plda"), Vectors.open(enroll)
    models = enrolled.models()
    sizes = np.array([len(rows) for rows in models.rows])
    means = models.totals(chain.overwrite(enrolled.read())) / np.maximum(sizes, 1)[:, None]
    scorer = partial(_score, chain, model, model.model_terms(means, sizes))
    result = score_vectors(job, scorer, models.labels, sizes == 0, enroll.path, test, trials)
    scores.put("", result)
    return result.summary()


def _score(
    norm: Norm, plda: Plda, enrolled: np.ndarray, tests: np.ndarray, models: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    return paired_dots(enrolled, plda.test_terms(norm(tests)), models, rows)
