"""Write each utterance's vector in one client's score space.

The vectors are raw, not whitened. Each holds the argument, if the operator keeps it, then the derivatives by each
of the client's Gaussians, then those by the world model's: weight, means, standard deviations.

Example:
  svk extract-score-space exp/clients.h5 exp/features/test.h5 exp/alice.h5 --client alice --space likelihood
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting, to_values
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.extraction.vectors import utterances_per_task
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.features import Features, Pools
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Writer
from svkit.training.inputs import warn_silent
from svkit.training.settings import SpaceSettings

if TYPE_CHECKING:
    from svkit.vectors.score_space import ScoreSpace


@dataclass(frozen=True)
class Settings(SpaceSettings):
    client: str = setting("", "The id of the client's model.")


@stage(
    Settings,
    ReadsArchive("clients", "from train-clients", "clients"),
    ReadsArchive("feats", "the features to describe", "features", speech=SAME),
    WritesArchive("vectors", "a vector each", "vectors"),
    heavy=True,
)
def run(job: Job, settings: Settings, clients: Archive, feats: Archive, vectors: Writer) -> str:
    models, features = Clients.open(clients), Features.open(feats)
    rows = np.flatnonzero((models.labels.ids == settings.client) & ~models.no_speech)
    if not len(rows):
        choices = examples(models.labels.ids[~models.no_speech])
        fault = f"{clients.path} has no model '{settings.client}' with speech. " if settings.client else ""
        raise UserError(f"{fault}Give --client one of {choices}.")
    (client,), space = models.models(rows), settings.score_space(models.world)
    size, silent = space.size(len(client)), features.frame_counts == 0
    warn_silent(job, features.labels.ids, silent, "utterance", feats.path)
    for block in job.map(_extract, (space, client), features.pools(most=utterances_per_task(size)), "extracting"):
        vectors.append("vectors", block)
    write_vector_index(vectors, features.labels, silent, features.model2utt)
    vectors.origin["model"] = clients.identity() | to_values(settings)
    return f"{counted(len(silent), 'vector')} of {counted(size, 'dimension')}"


def _extract(shared: tuple["ScoreSpace", GMM], pools: Pools) -> np.ndarray:
    space, client = shared
    return space.vectors(client, pools.read(), pools.offsets)
