"""What training reads: the rows that have speech, and a chain that suits the vectors."""

import numpy as np

from svkit.backend.norm import NormChain
from svkit.engine.arguments import ReadsArchive
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.lists.labels import Labels

NORM = ReadsArchive("norm", "Normalise the vectors with this archive from estimate-norm.", "norm", option=True)


def warn_silent(job: Job, ids: np.ndarray, silent: np.ndarray, noun: str, source: object) -> None:
    """Name those that training leaves out; it is an error if that is all of them.

    Args:
        job: it shows the warning.
        ids: of the utterances or speakers.
        silent: which of them have no speech.
        noun: what they are, in the singular.
        source: the file that they come from.
    """
    if silent.all():
        raise UserError(f"{source}: no {noun} has any speech. Check the audio and the speech detector.")
    job.warn_no_speech(ids[silent], noun, source)


def load_norm(holder: Archive | None, *vectors: Archive) -> NormChain:
    """The chain that `holder` keeps as `norm`, if it can be applied to the archives of `vectors`.

    Either all the archives rest on the same apply-norm and the chain is empty, or none does.
    """
    norm = holder.get(NormChain, "norm") if holder else NormChain.fitted()
    archives = [*vectors, *filter(None, [holder])]
    normalised = [archive for archive in archives if "norm" in archive.origin]
    if normalised and norm.links and holder:
        raise UserError(
            f"{normalised[0].path} rests on normalised vectors, and {holder.path} would normalise them again. "
            "Give the raw vectors; one chain can have several links."
        )
    if normalised and (raw := [archive for archive in archives if archive not in normalised]):
        raise UserError(
            f"{normalised[0].path} rests on normalised vectors, and {raw[0].path} on raw ones. "
            "Give raw vectors throughout, or apply the same normalisation to all."
        )
    return norm


def training_vectors(job: Job, archive: Archive) -> tuple[np.ndarray, Labels]:
    """The rows of `archive` that have speech, read so that only one copy is ever held. `job` warns of the others."""
    vectors = Vectors.open(archive)
    warn_silent(job, vectors.labels.ids, vectors.no_speech, "vector", archive.path)
    speech = ~vectors.no_speech
    matrix, filled = np.empty((speech.sum(), vectors.dimension)), 0
    for rows in vectors.blocks():
        block = archive.read("vectors", rows)[speech[rows]]
        matrix[filled : filled + len(block)] = block
        filled += len(block)
    return matrix, vectors.labels[speech]
