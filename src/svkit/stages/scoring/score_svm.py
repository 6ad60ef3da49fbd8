"""Score test vectors with each model's SVM.

Example:
  svk score-svm exp/svms.h5 exp/vectors/test.h5 data/trials exp/scores/svm.h5
"""

from pathlib import Path

from svkit.backend.scorers import SvmScorer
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
    ReadsArchive("svms", "from train-svm", "svms", speech=ENROLL),
    ReadsArchive("test", "raw test vectors", "vectors", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    heavy=True,
)
def run(job: Job, settings: NoSettings, svms: Archive, test: Archive, trials: Path | None, scores: Writer) -> str:
    result = score_trials(job, SvmScorer(load_norm(svms, test)), svms, test, trials)
    scores.put("", result)
    return result.summary()
