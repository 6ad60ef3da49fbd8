"""Import frames of features, such as Kaldi's MFCCs.

The utterances of --data are taken from SOURCE. Their frames are used as they are, so select the speech and
normalise them first. An empty matrix is recorded as having no speech.

Example:
  svk import features feats.scp test.h5 --data data/test --origin kaldi-mfcc
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from svkit.engine.arguments import WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.features import SLICE_FRAMES, write_features
from svkit.io.foreign.arrays import ArraySource
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.stages.tools.import_._arrays import DATA, IDS, SOURCE, Settings, listed_ids, wrong_shape
from svkit.training.inputs import warn_silent


@stage(Settings, SOURCE, WritesArchive("feats", "the archive to write", kind="features"), DATA, IDS)
def run(job: Job, settings: Settings, source: ArraySource, feats: Writer, data: DataDir, ids: Path | None) -> str:
    arrays, labels = ((name, source.read(name)) for name in listed_ids(job, source, data)), data.labels()
    first = next((array for name in labels.ids.tolist() if (array := source.read(name)).size), None)
    if first is None:
        raise UserError(f"{source.path} has no frames for the utterances of {data.path}. Check the step that made it.")
    dimension = np.atleast_1d(first).shape[-1]
    counts = write_features(feats, labels, data.model_pairs(), _batches(source, arrays, dimension))
    feats.origin["front end"] = settings.describe(dimension)
    warn_silent(job, labels.ids, counts == 0, "utterance", source.path)
    return f"{counted(len(labels), 'utterance')}, {int(counts.sum()):,} frames of {counted(dimension, 'dimension')}"


def _batches(
    source: ArraySource, arrays: Iterable[tuple[str, np.ndarray]], dimension: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    batch: list[np.ndarray] = []
    frames = 0
    for name, array in arrays:
        if array.size and array.shape[1:] != (dimension,):
            raise wrong_shape(source, name, array, "a matrix with a row per frame, as wide as the others,")
        if frames >= SLICE_FRAMES:
            yield np.concatenate(batch), np.array([len(matrix) for matrix in batch])
            batch, frames = [], 0
        batch.append(array.reshape(-1, dimension))
        frames += len(batch[-1])
    yield np.concatenate(batch), np.array([len(matrix) for matrix in batch])
