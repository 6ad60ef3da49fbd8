"""Import embeddings, such as x-vectors, for the back-end stages.

With --data, its utterances are taken from SOURCE, so one source can give the enrolment, test and background sets.
Without it, all are taken. A vector of zeros is recorded as having no speech.

Example:
  svk import vectors xvector.scp test.h5 --data data/test --origin xvector
  svk import vectors embeddings.npy all.h5 --ids ids.txt --origin ecapa
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from svkit.engine.arguments import WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.foreign.arrays import ArraySource
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.stages.tools.import_._arrays import (
    DATA,
    IDS,
    SOURCE,
    UTT2SPK,
    Settings,
    everything_in,
    listed_ids,
    wrong_shape,
)
from svkit.training.inputs import warn_silent

BLOCK_ROWS = 2048


@stage(
    Settings,
    SOURCE,
    WritesArchive("vectors", "the archive to write", kind="vectors"),
    replace(DATA, required=False),
    UTT2SPK,
    IDS,
)
def run(
    job: Job,
    settings: Settings,
    source: ArraySource,
    vectors: Writer,
    data: DataDir | None,
    utt2spk: Path | None,
    **_: object,
) -> str:
    if data and utt2spk:
        raise UserError("Both --data and --utt2spk name the speakers. Give one of them.")
    data = data or everything_in(source, utt2spk)
    names, silent = listed_ids(job, source, data), []
    dimension = source.read(names[0]).size
    for start in range(0, len(names), BLOCK_ROWS):
        rows = _matrix(source, names[start : start + BLOCK_ROWS], dimension).astype(np.float32, copy=False)
        vectors.append("vectors", rows)
        silent.append(~rows.any(axis=1))
    labels, no_speech = data.labels(), np.concatenate(silent)
    write_vector_index(vectors, labels, no_speech, data.model_pairs())
    vectors.origin["model"] = settings.describe(dimension)
    warn_silent(job, labels.ids, no_speech, "vector", source.path)
    return f"{counted(len(labels), 'vector')} of {counted(dimension, 'dimension')}"


def _matrix(source: ArraySource, names: list[str], dimension: int) -> np.ndarray:
    if (matrix := source.rows(names)) is not None and matrix.shape[1] == dimension:
        return matrix
    arrays = [source.read(name) for name in names]
    for name, array in zip(names, arrays, strict=True):  # 1 × D is a vector too, as networks return it
        if not 0 < dimension == array.size == max(array.shape, default=0):
            raise wrong_shape(source, name, array, "a vector, as long as the others,")
    return np.array([array.ravel() for array in arrays])
