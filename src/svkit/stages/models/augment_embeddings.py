"""Add degraded copies to a network's vectors of the background.

Each copy is 2 to 6 s of an utterance, in a random room, microphone and noise; a third keep only a telephone's band. It
keeps its speaker, so the back end sees what a change of session does, even where each speaker has one utterance. The
network and its settings are those that made VECTORS.

Example:
  svk augment-embeddings data/background exp/vectors/background.h5 exp/vectors/augmented.h5
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import from_stored, setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.extraction.embeddings import EmbeddingSettings
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors, write_vector_index
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.lists.labels import Labels


@dataclass(frozen=True)
class Settings:
    enabled: bool = setting(False, "Whether the recipes' back ends learn from the copies too.")
    copies: int = setting(800, "How many to make in all. No utterance is copied more than three times.", minimum=0)
    seed: int = setting(0, "Seed of the sessions, and of the choice of utterances.", minimum=0)


@stage(
    Settings,
    ReadsData("data", "the background's data directory"),
    ReadsArchive("vectors", "its vectors, from extract-embeddings", "vectors"),
    WritesArchive("out", "those vectors, and the copies'", "vectors"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
)
def run(
    job: Job, settings: Settings, data: DataDir, vectors: Archive, out: Writer, allow_pipes: bool, **_: Path | None
) -> str:
    from svkit.extraction.degraded import degraded_copies, rows_to_copy

    if vectors.stage != "extract-embeddings":
        raise UserError(f"{vectors.path} was made by {vectors.stage}. Give the output of extract-embeddings.")
    plain, network = Vectors.open(vectors), vectors.get(str, "network")
    if not np.array_equal(plain.labels.ids, data.labels().ids):
        raise UserError(f"{vectors.path} has other utterances than {data.path}. Give the vectors of that directory.")
    made = from_stored(EmbeddingSettings, vectors.settings | {"network": network})
    embedder = made.embedder()
    if embedder.identity() != vectors.origin["model"]:
        raise UserError(f"The network {network} has changed since {vectors.path} was made. Extract the vectors again.")

    for block in plain.blocks():
        out.append("vectors", vectors.read("vectors", block))
    parts, rounds = [plain.labels], rows_to_copy(~plain.no_speech, settings.copies, settings.seed)
    for rows, own in degraded_copies(job, embedder, made.audio_options(), data, rounds, settings.seed, allow_pipes):
        out.append("vectors", rows)
        parts.append(own)
    # An id starts with the number of its copy, 0 for the original, which keeps the ids sorted.
    labels = Labels.join([replace(own, ids=np.char.add(f"{number}-", own.ids)) for number, own in enumerate(parts)])
    copies = len(labels) - len(plain.labels)
    write_vector_index(out, labels, np.pad(plain.no_speech, (0, copies)), None)
    return f"{counted(len(plain.labels), 'vector')}, and {copies:,} of degraded copies"
