"""Estimate a chain of normalisations on development vectors.

\b
C      subtract the mean of the vector's own components
E      scale to unit length
SHIFT  subtract the development mean
WCCN   whiten with the within-speaker covariance
VZ     SHIFT, then WCCN
NAP    remove the directions in which a speaker varies most
LDA    SHIFT, then keep the directions that best separate speakers
MCAP   shorten the development mean, if it is long
WCAP   weaken the directions in which a speaker varies most
TCAP   weaken the directions in which all the vectors vary most

Example:
  svk estimate-norm exp/vectors/background.h5 exp/norm.h5 --chain VZ,C,E
"""

from dataclasses import asdict, dataclass

from svkit.backend.norm import LDA_RANK, MEAN_CAP, NAP_RANK, TOTAL_CAP, WITHIN_CAP, Link, NormChain, parse_chain
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.training.inputs import training_vectors


@dataclass(frozen=True)
class Settings:
    chain: str = setting("VZ,E", "The links in order, with commas, or `none`.")
    covariance: str = setting(
        "shrunk", "Ledoit-Wolf shrinkage, or the paper's plain estimate.", choices=("shrunk", "plain")
    )
    nap_rank: int = setting(NAP_RANK, "Directions that NAP removes; fewer if the data show few.", minimum=1)
    lda_rank: int = setting(LDA_RANK, "Directions that LDA keeps; always fewer than the speakers.", minimum=1)
    mean_cap: float = setting(MEAN_CAP, "The longest mean that MCAP leaves, over the vectors' spread.", above=0)
    within_cap: float = setting(WITHIN_CAP, "The most variance that WCAP leaves, over the mean variance.", above=0)
    total_cap: float = setting(TOTAL_CAP, "The same for TCAP.", above=0)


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
    estimate = NormChain(**asdict(settings)).fit(matrix, labels.speakers, overwrite=True)
    norm.put("norm", estimate)
    links = ",".join(map(_describe, estimate.links)) or "no normalisation"
    speakers = counted(len(set(labels.speakers)), "speaker")
    return f"{links} from {counted(len(labels), 'vector')} of {speakers}"


def _describe(link: Link) -> str:
    """With the rank that NAP or LDA ended with."""
    if link.matrix is None:
        return link.name + "(nothing to learn from)" * (link.name in ("WCAP", "TCAP"))
    return link.name + f"({link.matrix.shape[1]})" * (link.name in ("NAP", "LDA"))
