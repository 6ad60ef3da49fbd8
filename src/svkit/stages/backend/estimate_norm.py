"""Estimate a chain of normalisations on development vectors.

\b
C      subtract the mean of the vector's own components
E      scale to unit length
SHIFT  subtract the development mean
WCCN   whiten with the within-speaker covariance
VZ     SHIFT, then WCCN
NAP    remove the directions in which a speaker varies most
LDA    SHIFT, then keep the directions that best separate speakers

Example:
  svk estimate-norm exp/vectors/background.h5 exp/norm.h5 --chain VZ,C,E
"""

from dataclasses import dataclass

from svkit.backend.norm import LDA_RANK, NAP_RANK, Link, Norm, parse_chain
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.passes.vectors import training_vectors


@dataclass(frozen=True)
class Settings:
    chain: str = setting("VZ,E", "The links in order, with commas, or `none`.")
    covariance: str = setting(
        "shrunk", "Ledoit-Wolf shrinkage, or the paper's plain estimate.", choices=("shrunk", "plain")
    )
    nap_rank: int = setting(NAP_RANK, "Directions that NAP removes; fewer if the data show few.", minimum=1)
    lda_rank: int = setting(LDA_RANK, "Directions that LDA keeps; always fewer than the speakers.", minimum=1)


@stage(
    Settings,
    ReadsArchive("vectors", "raw development vectors, several per speaker", "vectors"),
    WritesArchive("norm", "the chain", "norm"),
)
def run(job: Job, settings: Settings, vectors: Archive, norm: Writer) -> str:
    chain = parse_chain(settings.chain)
    if chain and "norm" in vectors.origin:
        raise UserError(f"{vectors.path} is normalised already. Give raw vectors; one chain can have several links.")
    matrix, labels = training_vectors(job, vectors)
    ranks = {"nap_rank": settings.nap_rank, "lda_rank": settings.lda_rank}
    estimate = Norm.estimate(chain, matrix, labels.speakers, settings.covariance, **ranks, overwrite=True)
    norm.put("norm", estimate)
    links = ",".join(map(_describe, estimate.links)) or "no normalisation"
    speakers = counted(len(set(labels.speakers)), "speaker")
    return f"{links} from {counted(len(labels), 'vector')} of {speakers}"


def _describe(link: Link) -> str:
    """With the rank that NAP or LDA ended with."""
    return (
        f"{link.name}({link.matrix.shape[1]})" if link.name in ("NAP", "LDA") and link.matrix is not None else link.name
    )
