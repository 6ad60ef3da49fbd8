"""Train a linear SVM per client in that client's score space.

Each enrolment and background utterance becomes one vector of derivatives, which is whitened. If the vectors are
many, they wait in TMPDIR, so the background may be larger than memory.

Example:
  svk train-sequence-svm exp/clients.h5 exp/features/enroll.h5 exp/features/background.h5 exp/svms.h5 --spherical
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.parallel import batches
from svkit.engine.stage import Call, stage
from svkit.engine.together import in_groups
from svkit.errors import counted
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import Clients, append_clients, write_client_index
from svkit.io.features import Features, Slice
from svkit.io.writer import Writer
from svkit.training.clients import enrolment_rows, impostor_rows
from svkit.training.settings import SequenceSvmSettings
from svkit.training.svm import warn_unconverged

if TYPE_CHECKING:
    from svkit.training.sequence_svm import Mapper, Trained

BATCH_WEIGHTS = 1 << 19  # small SVMs take longer to write one by one than to train


def _shared_work(settings: SequenceSvmSettings, svms: Writer, **inputs: Archive) -> Hashable:
    return settings.shared_work, *(inputs[name].digest for name in sorted(inputs))


def _train(runs: list[Call]) -> list[str]:
    from svkit.scoring.sequence_svm import append_svms
    from svkit.training.sequence_svm import Mapper

    (job, _, given), writers = runs[0], [arguments["svms"] for _, _, arguments in runs]
    models, enrolled = Clients.open(given["clients"]), Features.open(given["enroll"])
    others, systems = Features.open(given["background"]), [settings for _, settings, _ in runs]
    for each, _, _ in runs:  # every run's log gets the warnings
        positives, rows = enrolment_rows(each, models, enrolled), impostor_rows(each, models, others)
    sizes, dimensions, converged = [], [], []
    negatives = Mapper.of(systems[0], models.world, others.select(rows))
    tasks = list(enumerate(map(enrolled.select, positives)))
    done = job.map(_client, (systems, models, negatives, others.labels.speakers[rows]), tasks, "training")
    for batch in batches(done, lambda own: sum(len(trained.svm.weights) for trained in own[1]), BATCH_WEIGHTS):
        for place, svms in enumerate(writers):
            append_clients(svms, [client for client, _ in batch])
            append_svms(svms, [results[place].svm for _, results in batch])
        for client, results in batch:
            sizes.append(len(client))
            dimensions.append([len(trained.svm.weights) for trained in results])
            converged.append([trained.converged for trained in results])
    for (each, _, _), svms, own in zip(runs, writers, np.transpose(converged), strict=True):
        write_client_index(svms, models.labels, models.world, np.array(sizes))
        svms.put("no_speech", np.array([not len(rows) for rows in positives]))
        warn_unconverged(each, models.labels.ids, own)
    return [
        f"{counted(len(sizes), 'SVM')} of {size:,} dimensions against {counted(len(rows), 'negative')}"
        for size in np.max(dimensions, axis=0)
    ]


def _client(
    shared: tuple[list[SequenceSvmSettings], Clients, "Mapper", np.ndarray], task: tuple[int, Slice]
) -> tuple[GMM, list["Trained"]]:
    from svkit.training.sequence_svm import train_client

    (systems, clients, negatives, speakers), (row, speech) = shared, task
    (client,) = clients.models(np.array([row]))
    return client, train_client(systems, client, speech, negatives, speakers != clients.labels.speakers[row])


@stage(
    SequenceSvmSettings,
    ReadsArchive("clients", "from train-clients", "clients", speech=SAME),
    ReadsArchive("enroll", "the clients' features", "features", speech=SAME),
    ReadsArchive("background", "other speakers' features", "features"),
    WritesArchive("svms", "each client's mixture, whitening and hyperplane", "sequence-svms"),
    heavy=True,
    together=in_groups(_shared_work, _train),
)
def run(job: Job, settings: SequenceSvmSettings, **arguments: Archive | Writer) -> str:
    return _train([(job, settings, arguments)])[0]
