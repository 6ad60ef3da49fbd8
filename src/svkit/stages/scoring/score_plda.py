"""Score trials by the PLDA log-likelihood ratio.

Each of a model's vectors is normalised, and counts as one observation of the speaker.

Example:
  svk score-plda exp/plda.h5 exp/vectors/enroll.h5 exp/vectors/test.h5 data/trials exp/scores/plda.h5
"""

from pathlib import Path

from svkit.backend.plda import PLDA
from svkit.backend.scorers import PldaScorer
from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.scoring.vector_trials import score_trials
from svkit.training.inputs import load_norm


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
    scorer = PldaScorer(load_norm(plda, enroll, test), plda=plda.get(PLDA, "plda"))
    result = score_trials(job, scorer, enroll, test, trials)
    scores.put("", result)
    return result.summary()
