"""Score test utterances with each client's score-space SVM.

Example:
  svk score-sequence-svm exp/svms.h5 exp/features/test.h5 data/trials exp/scores/lr.h5
"""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import Call, stage
from svkit.engine.together import in_groups
from svkit.extraction.vectors import HELD_VALUES, utterances_per_task
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.writer import Writer
from svkit.scoring.frame_trials import TrialTask, write_scores

if TYPE_CHECKING:
    from svkit.scoring.sequence_svm import StoredSvms


def _shared_work(_: NoSettings, svms: Archive, feats: Archive, trials: Path | None, scores: Writer) -> Hashable:
    mixtures = svms.inputs.get("clients", [{"digest": svms.digest}])[0]["digest"]
    return mixtures, svms.settings["operator"] == "second", feats.digest, trials


def _score(runs: list[Call]) -> list[str]:
    from svkit.scoring.sequence_svm import StoredSvms

    systems = [StoredSvms.open(given["svms"], 2 * HELD_VALUES // len(runs)) for _, _, given in runs]
    clients = [Clients.open(system.archive) for system in systems]
    most = utterances_per_task(max(np.diff(system.offsets).max() for system in systems))
    return write_scores(runs, _score_task, (clients[0], systems), clients, most)


def _score_task(shared: tuple[Clients, list["StoredSvms"]], task: TrialTask) -> np.ndarray:
    from svkit.scoring.sequence_svm import svm_scores

    clients, systems = shared
    each = ((gmm, [system.read(row) for system in systems], tests) for row, gmm, tests in task.by_client(clients))
    settings = [system.settings for system in systems]
    return svm_scores(settings, clients.world, task.speech.read(), task.speech.offsets, each)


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
