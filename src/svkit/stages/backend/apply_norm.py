"""Send vectors through a normalisation chain.

The scorers take --norm and do this themselves; use this stage to get the vectors.

Example:
  svk apply-norm exp/norm.h5 exp/vectors/test.h5 exp/vectors/test-vze.h5
"""

import numpy as np

from svkit.backend.norm import NormChain
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors, write_vector_index
from svkit.io.writer import Writer
from svkit.training.inputs import load_norm


@stage(
    NoSettings,
    ReadsArchive("norm", "from estimate-norm", "norm"),
    ReadsArchive("vectors", "raw vectors", "vectors"),
    WritesArchive("out", "the normalised vectors", "vectors"),
)
def run(job: Job, settings: NoSettings, norm: Archive, vectors: Archive, out: Writer) -> str:
    chain, raw = load_norm(norm, vectors), Vectors.open(vectors)
    blocks = raw.blocks()
    for rows, block in zip(blocks, job.map(_normalise, (chain, vectors), blocks, "normalising"), strict=True):
        out.append("vectors", np.where(raw.no_speech[rows, None], 0, block))
    write_vector_index(out, raw.labels, raw.no_speech, raw.model2utt)
    if chain.links:
        out.origin["norm"] = norm.identity()
    return counted(len(raw.labels), "vector")


def _normalise(shared: tuple[NormChain, Archive], rows: slice) -> np.ndarray:
    chain, vectors = shared
    return chain(vectors.read("vectors", rows).astype(np.float64))
