"""EM for an i-vector extractor, over statistics that need not fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np

from svkit.engine.checkpoint import Checkpoint
from svkit.engine.job import Job
from svkit.extraction.vectors import pools_for_statistics
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features, Pools
from svkit.io.writer import Provenance, create_archive
from svkit.training.inputs import warn_silent
from svkit.vectors import ivector
from svkit.vectors.ivector import IvectorSpace

TASK_UTTERANCES = 256


@dataclass(frozen=True)
class IvectorTraining:
    space: IvectorSpace
    passes: int = 0


def spool_statistics(job: Job, ubm: Archive, feats: list[Archive], beam: float, output: Path) -> Archive:
    """The statistics under the `ubm` and `beam` of every utterance of `feats` that has speech, as `counts` and `sums`.

    They are in a file beside `output`, which lasts as long as the `job`.
    """
    tasks = []
    for archive in sorted(feats, key=lambda archive: archive.digest):  # their order must not change the sums
        features = Features.open(archive)
        warn_silent(job, features.labels.ids, features.frame_counts == 0, "utterance", archive.path)
        tasks += pools_for_statistics(features, ubm)
    path = output.with_name(f".{output.name}.statistics")
    job.cleanup.callback(path.unlink, missing_ok=True)
    with create_archive(path, Provenance("statistics", job.stage, 1, {}, {}), {}) as writer:
        for counts, sums in job.map(_statistics, (ubm.get(GMM, "ubm"), beam), tasks, "aligning"):
            writer.append("counts", counts)
            writer.append("sums", sums)
    return Archive.open(path)


def train(job: Job, start: Callable[[], IvectorSpace], statistics: Archive, passes: int, output: Path) -> IvectorSpace:
    """The extractor after so many `passes` over the `statistics`, from what `start` gives.

    The `job` keeps a checkpoint beside `output`.
    """
    firsts = range(0, statistics.shape("counts")[0], TASK_UTTERANCES)
    tasks = [(statistics, slice(first, first + TASK_UTTERANCES)) for first in firsts]
    checkpoint = Checkpoint(job, output, IvectorTraining)
    if training := checkpoint.load():
        job.note(f"resuming after pass {training.passes}")
    else:
        training = IvectorTraining(start())
    while training.passes < passes:
        checkpoint.save(training)
        moments = reduce(add, job.map(_expect, training.space, tasks, f"pass {training.passes + 1} of {passes}"))
        training = IvectorTraining(ivector.maximise(training.space, moments), training.passes + 1)
    return training.space


def _statistics(shared: tuple[GMM, float], pools: Pools) -> tuple[np.ndarray, np.ndarray]:
    ubm, beam = shared
    counts, sums = ivector.centred_statistics(ubm, pools.read(), pools.offsets, beam)
    speech = np.diff(pools.offsets) > 0
    return counts[speech], sums[speech]


def _expect(space: IvectorSpace, task: tuple[Archive, slice]) -> ivector.Moments:
    statistics, rows = task
    return ivector.expect(space, statistics.read("counts", rows), statistics.read("sums", rows))
