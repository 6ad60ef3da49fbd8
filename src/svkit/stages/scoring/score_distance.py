"""Score trials by the similarity of the two vectors.

A model with several vectors is their mean. By default, it is taken before the normalisation.

Example:
  svk score-distance exp/vectors/enroll.h5 exp/vectors/test.h5 data/trials exp/scores/dm.h5 --norm exp/norm.h5
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.backend.distance import METRICS
from svkit.backend.scorers import AVERAGES, distance_scorer
from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.scoring.vector_trials import score_trials
from svkit.training.inputs import NORM, load_norm


@dataclass(frozen=True)
class Settings:
    metric: str = setting(
        "dot",
        "The similarity. `euclidean` is minus the distance. `corrected` is a cosine that allows for the amount of "
        "speech on each side; it is for a network's vectors, after a chain with MCAP or SHIFT.",
        choices=(*METRICS, "corrected"),
    )
    average: str = setting(
        "raw", "Average a model's vectors as they are, or after --norm and the metric's scaling.", choices=AVERAGES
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
    scorer = distance_scorer(load_norm(norm, enroll, test), settings.metric, settings.average)
    result = score_trials(job, scorer, enroll, test, trials)
    scores.put("", result)
    return result.summary()
