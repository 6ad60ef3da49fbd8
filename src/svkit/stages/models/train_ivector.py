"""Train an i-vector extractor (a total variability matrix) by EM.

Each utterance's statistics are computed once, and wait in a temporary file beside the output. An interrupted run
resumes after its last finished pass.

Example:
  svk train-ivector exp/ubm.h5 exp/features/background.h5 exp/extractor.h5 --rank 100
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.writer import Writer

MAX_PRODUCTS = 1 << 29  # Gaussians × rank² / 2; 2,048 × 600 needs two thirds of it


@dataclass(frozen=True)
class Settings:
    rank: int = setting(100, "Dimensions of an i-vector.", minimum=1, maximum=2000)
    passes: int = setting(5, "EM passes over all the utterances.", minimum=1, maximum=1000)
    beam: float = setting(
        5.0,
        "A frame counts for the Gaussians within so many nats of its best, here and later.",
        above=0,
        before=10.0,
    )
    seed: int = setting(0, "Seed of the random start.", minimum=0)


@stage(
    Settings,
    ReadsArchive("ubm", "from train-ubm", "ubm"),
    ReadsArchive("feats", "training features", "features", many=True),
    WritesArchive("extractor", "the matrix, with its UBM", "ivector-extractor"),
    heavy=True,
)
def run(job: Job, settings: Settings, ubm: Archive, feats: list[Archive], extractor: Writer) -> str:
    from svkit.training.ivector import spool_statistics, train
    from svkit.vectors.ivector import IvectorSpace

    gmm = ubm.get(GMM, "ubm")
    if settings.rank > gmm.means.size or len(gmm) * settings.rank**2 / 2 > MAX_PRODUCTS:
        most = min(gmm.means.size, int((2 * MAX_PRODUCTS / len(gmm)) ** 0.5))
        raise UserError(f"{ubm.path} allows a rank of at most {most:,}, not {settings.rank:,}. Lower it.")
    statistics = spool_statistics(job, ubm, feats, settings.beam, extractor.path)
    start = partial(IvectorSpace.random, gmm, settings.rank, np.random.default_rng(settings.seed), settings.beam)
    extractor.put("", train(job, start, statistics, settings.passes, extractor.path))
    return f"{counted(settings.rank, 'dimension')} from {counted(statistics.shape('counts')[0], 'utterance')}"
