"""Score trials by the likelihood under each client's mixture.

The score is the mean log-likelihood ratio against the world model, or the mean log-likelihood alone. With --weights
it is the weighted ratio that train-gmm-svm learnt.

Example:
  svk score-gmm exp/clients.h5 exp/features/test.h5 data/trials exp/scores/gmm-lr.h5
"""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import Call, stage
from svkit.engine.together import in_groups
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.scoring.frame_trials import write_scores

WEIGHTS = {"likelihood": (1.0, 0.0, 0.0), "ratio": (1.0, 1.0, 0.0)}  # equations 1 and 2, as cases of equation 3


@dataclass(frozen=True)
class Settings:
    score: str = setting("ratio", "What is scored without --weights.", choices=tuple(WEIGHTS))
    top: int = setting(5, "MAP clients: how many of the UBM's best Gaussians score a frame.", minimum=1)

    def weights(self, learnt: Archive | None) -> np.ndarray:
        """a, b and c: those that train-gmm-svm has `learnt`, or else those of `score`."""
        return learnt.read("weights") if learnt else np.array(WEIGHTS[self.score])


def _shared_work(settings: Settings, clients: Archive, feats: Archive, trials: Path | None, **_: Any) -> Hashable:
    return settings.top, clients.digest, feats.digest, trials


def _score(runs: list[Call]) -> list[str]:
    from svkit.scoring.likelihoods import weighted_scores

    (_, first, given), abc = runs[0], [settings.weights(arguments["weights"]) for _, settings, arguments in runs]
    clients = Clients.open(given["clients"])
    return write_scores(runs, weighted_scores, (clients, first.top, np.array(abc)), [clients] * len(runs))


@stage(
    Settings,
    ReadsArchive("clients", "from train-clients", "clients", speech=ENROLL),
    ReadsArchive("feats", "test features", "features", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    ReadsArchive(
        "weights", "Weigh the two log-likelihoods with this archive from train-gmm-svm.", "gmm-svm", option=True
    ),
    heavy=True,
    together=in_groups(_shared_work, _score),
)
def run(job: Job, settings: Settings, **arguments: Any) -> str:
    return _score([(job, settings, arguments)])[0]
