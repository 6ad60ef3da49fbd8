"""Train a mixture for each enrolled model, by EM or by MAP.

EM uses the client's speech alone, and gives a client with little of it fewer Gaussians. MAP moves the means of the
UBM, and is the better choice for short enrolments. The UBM is kept as the world model.

Example:
  svk train-clients exp/ubm.h5 exp/features/enroll.h5 exp/clients.h5 --gaussians 200
"""

from itertools import pairwise

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.engine.stage import stage
from svkit.errors import counted, examples
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import append_clients, write_client_index
from svkit.io.features import Features, Pools
from svkit.io.writer import Writer
from svkit.lists.labels import Groups
from svkit.training.clients import write_adapted
from svkit.training.inputs import warn_silent
from svkit.training.settings import ClientSettings


@stage(
    ClientSettings,
    ReadsArchive("ubm", "the world model, from train-ubm", "ubm"),
    ReadsArchive("feats", "enrolment features", "features", speech=SAME),
    WritesArchive("clients", "a mixture per model, with the world model", "clients"),
    heavy=True,
)
def run(job: Job, settings: ClientSettings, ubm: Archive, feats: Archive, clients: Writer) -> str:
    features, world = Features.open(feats), ubm.get(GMM, "ubm")
    models = features.models()
    silent = models.totals(features.frame_counts) == 0
    warn_silent(job, models.labels.ids, silent, "model", feats.path)
    if settings.method == "map":
        write_adapted(job, world, features, models, settings.relevance, clients)
    else:
        sizes = _write_trained(job, settings, world, features, models, clients)
        if len(small := models.labels.ids[(sizes < settings.gaussians) & ~silent]):
            job.warn(
                f"{counted(len(small), 'model')} with too little speech for {settings.gaussians:,} Gaussians got "
                f"fewer: {examples(small)}. Lower gaussians, or use the method map."
            )
    clients.put("no_speech", silent)
    # Not this archive's digest: clients of a cohort, made in the same way, belong with these.
    clients.origin["model"] = {"kind": "clients", **to_values(settings), "ubm": ubm.digest}
    return f"{counted(len(models), 'client model')} by {settings.method.upper()}"


def _write_trained(
    job: Job, settings: ClientSettings, world: GMM, features: Features, models: Groups, clients: Writer
) -> np.ndarray:
    """Stream the EM clients into the archive, and return their sizes."""
    sizes: list[int] = []
    for batch in job.map(_train, (settings, world), features.pools(models, most=64), "training"):
        append_clients(clients, batch)
        sizes += map(len, batch)
    write_client_index(clients, models.labels, world, np.array(sizes))
    return np.array(sizes)


def _train(shared: tuple[ClientSettings, GMM], pools: Pools) -> list[GMM]:
    settings, world = shared
    train, frames = settings.trainer(world), pools.read()
    return [train(frames[start:stop]) for start, stop in pairwise(pools.offsets)]
