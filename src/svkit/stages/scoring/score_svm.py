"""Score test vectors with each model's SVM.

Example:
  svk score-svm exp/svms.h5 exp/vectors/test.h5 data/trials exp/scores/svm.h5
"""

from functools import partial
from pathlib import Path

import numpy as np

from svkit.backend.distance import paired_dots
from svkit.backend.norm import Norm
from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.labels import Labels
from svkit.io.writer import Writer
from svkit.stages.backend._inputs import load_norm
from svkit.stages.scoring._vectors import score_vectors


@stage(
    NoSettings,
    ReadsArchive("svms", "from train-svm", "svms", speech=ENROLL),
    ReadsArchive("test", "raw test vectors", "vectors", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    heavy=True,
)
def run(job: Job, settings: NoSettings, svms: Archive, test: Archive, trials: Path | None, scores: Writer) -> str:
    scorer = partial(_score, load_norm(svms, test), svms.read("weights"), svms.read("biases"))
    result = score_vectors(job, scorer, svms.get(Labels), svms.read("no_speech"), svms.path, test, trials)
    scores.put("", result)
    return result.summary()


def _score(
    norm: Norm, weights: np.ndarray, biases: np.ndarray, tests: np.ndarray, models: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    return paired_dots(weights, norm(tests), models, rows) + biases[models]
