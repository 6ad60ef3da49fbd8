"""Train a linear SVM per client in that client's score space.

Each enrolment and background utterance becomes one vector of derivatives, which is whitened. The vectors wait in
TMPDIR, so the background may be larger than memory.

Example:
  svk train-sequence-svm exp/clients.h5 exp/features/enroll.h5 exp/features/background.h5 exp/svms.h5 --spherical
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.gmm.model import Gmm
from svkit.io.archive import Archive
from svkit.io.clients import Clients, append_clients, write_client_index
from svkit.io.features import Features
from svkit.io.writer import Writer
from svkit.passes.client_speech import enrolment_rows, impostor_rows
from svkit.passes.margin import warn_unconverged
from svkit.passes.model_settings import SequenceSvmSettings

if TYPE_CHECKING:
    from svkit.backend.sequence_svm import SequenceSvm
    from svkit.passes.sequence_training import Utterances


@stage(
    SequenceSvmSettings,
    ReadsArchive("clients", "from train-clients", "clients", speech=SAME),
    ReadsArchive("enroll", "the clients' features", "features", speech=SAME),
    ReadsArchive("background", "other speakers' features", "features"),
    WritesArchive("svms", "each client's mixture, whitening and hyperplane", "sequence-svms"),
    heavy=True,
)
def run(
    job: Job, settings: SequenceSvmSettings, clients: Archive, enroll: Archive, background: Archive, svms: Writer
) -> str:
    from svkit.passes.sequence_archive import append_svm
    from svkit.passes.sequence_training import Utterances, panel_width

    models, enrolled, others = Clients.open(clients), Features.open(enroll), Features.open(background)
    positives, rows = enrolment_rows(job, models, enrolled), impostor_rows(job, models, others)
    space = settings.score_space(models.world)
    negatives = Utterances(space, others, rows, panel_width(len(rows)), settings.whitening_floor)
    outcomes = []
    shared = (settings, models, enrolled, negatives)
    for client, svm, converged in job.map(_train, shared, list(enumerate(positives)), "training"):
        append_clients(svms, [client])
        append_svm(svms, svm)
        outcomes.append((len(client), len(svm.weights), converged))
    sizes, dimensions, converged_all = map(np.array, zip(*outcomes, strict=True))
    write_client_index(svms, models.labels, models.world, sizes)
    svms.put("no_speech", np.array([not len(own) for own in positives]))
    warn_unconverged(job, models.labels.ids, converged_all)
    return f"{counted(len(sizes), 'SVM')} of {dimensions.max():,} dimensions against {counted(len(rows), 'negative')}"


def _train(
    shared: tuple[SequenceSvmSettings, Clients, Features, "Utterances"], task: tuple[int, np.ndarray]
) -> tuple[Gmm, "SequenceSvm", bool]:
    from svkit.backend.sequence_svm import SequenceSvm
    from svkit.passes.sequence_training import train_client

    (settings, clients, enrolled, negatives), (model, rows) = shared, task
    (client,), space = clients.models(np.array([model])), negatives.space
    if not len(rows):
        return client, SequenceSvm.null(space.client_size(client) + space.world_size), True
    positives = replace(negatives, features=enrolled, rows=rows)
    usable = negatives.features.labels.speakers[negatives.rows] != clients.labels.speakers[model]
    return client, *train_client(client, positives, negatives, usable, settings.sphere, settings.margin())
