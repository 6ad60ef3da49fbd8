"""Score test utterances with each client's score-space SVM.

Example:
  svk score-sequence-svm exp/svms.h5 exp/features/test.h5 data/trials exp/scores/lr.h5
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.arguments import ENROLL, TEST, TRIALS, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings, from_values
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.writer import Writer
from svkit.passes.frame_trials import TrialTask, score_frames
from svkit.passes.model_settings import SequenceSvmSettings as Training
from svkit.passes.pooling import utterances_per_task

if TYPE_CHECKING:
    from svkit.passes.sequence_archive import StoredSvms


@stage(
    NoSettings,
    ReadsArchive("svms", "from train-sequence-svm", "sequence-svms", speech=ENROLL),
    ReadsArchive("feats", "test features", "features", speech=TEST),
    TRIALS,
    WritesArchive("scores", "a score per trial", "scores"),
    heavy=True,
)
def run(job: Job, settings: NoSettings, svms: Archive, feats: Archive, trials: Path | None, scores: Writer) -> str:
    from svkit.passes.sequence_archive import StoredSvms

    clients, stored = Clients.open(svms), StoredSvms.open(svms)
    shared = (from_values(Training, svms.settings), clients, stored)
    result = score_frames(
        job, _score, shared, clients, feats, trials, utterances_per_task(np.diff(stored.offsets).max())
    )
    scores.put("", result)
    return result.summary()


def _score(shared: tuple[Training, Clients, "StoredSvms"], task: TrialTask) -> np.ndarray:
    from svkit.gmm.clients import pick_utterances

    training, clients, stored = shared
    space, frames, offsets = training.score_space(clients.world), task.speech.read(), task.speech.offsets
    world_terms, world_part = space.world_part(frames, offsets)
    values = []
    for row, client, tests in task.by_client(clients):
        client_part = space.client_part(client, *pick_utterances(frames, offsets, tests), world_terms[tests])
        parts = [(client_part, np.arange(len(tests))), (world_part, tests)]
        values.append(stored.read(row).scores(parts, training.sphere))
    return np.concatenate(values)
