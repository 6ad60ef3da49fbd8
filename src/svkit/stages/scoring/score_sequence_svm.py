"""Score test utterances with each client's score-space SVM.

Example:
  svk score-sequence-svm exp/svms.h5 exp/features/test.h5 data/trials exp/scores/lr.h5
"""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.writer import Writer
from svkit.passes.frame_trials import write_scores
from svkit.passes.pooling import HELD_VALUES, held_if_small, utterances_per_task
from svkit.passes.together import Run, in_groups


def _shared_work(_: NoSettings, svms: Archive, feats: Archive, trials: Path | None, scores: Writer) -> Hashable:
    mixtures = svms.inputs.get("clients", [{"digest": svms.digest}])[0]["digest"]
    return mixtures, svms.settings["operator"] == "second", feats.digest, trials


def _score(runs: list[Run]) -> list[str]:
    from svkit.passes.sequence_archive import StoredSvms
    from svkit.passes.sequence_scoring import svm_scores

    archives = [held_if_small(given["svms"], "svm/weights", 2 * HELD_VALUES // len(runs)) for _, _, given in runs]
    systems, clients = list(map(StoredSvms.open, archives)), list(map(Clients.open, archives))
    most = utterances_per_task(max(np.diff(system.offsets).max() for system in systems))
    return write_scores(runs, svm_scores, (clients[0], systems), clients, most)


@stage(
    NoSettings,
    ReadsArchive("svms", "from train-sequence-svm", "sequence-svms", speech=ENROLL),
    ReadsArchive("feats", "test features", "features", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    heavy=True,
    together=in_groups(_shared_work, _score),
)
def run(job: Job, settings: NoSettings, **arguments: Any) -> str:
    return _score([(job, settings, arguments)])[0]
