"""Import embeddings, such as x-vectors, for the back-end stages.

The utterances of --data are taken from SOURCE, so one source can give the enrolment, test and background sets.
A vector of zeros is recorded as having no speech.

Example:
  svk import vectors xvector.scp test.h5 --data data/test --origin xvector
  svk import vectors embeddings.npy test.h5 --ids ids.txt --data data/test --origin ecapa
"""

from itertools import islice
from pathlib import Path

import numpy as np

from svkit.engine.arguments import WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.datadir import DataDir
from svkit.io.foreign.arrays import Arrays
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Writer
from svkit.stages._speech import warn_silent
from svkit.stages.tools.import_._arrays import DATA, IDS, SOURCE, Settings, listed_arrays, wrong_shape

BLOCK_ROWS = 256


@stage(Settings, SOURCE, WritesArchive("vectors", "the archive to write", kind="vectors"), DATA, IDS)
def run(job: Job, settings: Settings, source: Arrays, vectors: Writer, data: DataDir, ids: Path | None) -> str:
    arrays, silent, dimension = listed_arrays(job, source, data), [], 0
    while block := list(islice(arrays, BLOCK_ROWS)):
        dimension = dimension or block[0][1].size
        for name, array in block:  # 1 × D is a vector too, as networks return it
            if not 0 < dimension == array.size == max(array.shape, default=0):
                raise wrong_shape(source, name, array, "a vector, as long as the others,")
        rows = np.array([array.ravel() for _, array in block], np.float32)
        vectors.append("vectors", rows)
        silent.append(~rows.any(axis=1))
    labels, no_speech = data.labels(), np.concatenate(silent)
    write_vector_index(vectors, labels, no_speech, data.model_pairs())
    vectors.origin["model"] = settings.describe(dimension)
    warn_silent(job, labels.ids, no_speech, "vector", source.path)
    return f"{counted(len(labels), 'vector')} of {counted(dimension, 'dimension')}"
