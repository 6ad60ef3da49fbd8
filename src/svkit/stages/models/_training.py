"""EM over feature archives that need not fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from svkit.engine.job import Job
from svkit.gmm import em
from svkit.gmm.model import Gmm
from svkit.gmm.statistics import Statistics, statistics
from svkit.io.features import Slice

SAMPLE_TASK_FRAMES = 8192


@dataclass(frozen=True)
class Training:
    """A model after some passes over all the frames."""

    gmm: Gmm
    floor: np.ndarray
    passes: int = 0
    log_likelihood: float = 0.0  # per frame, before the last pass's update


def start(job: Job, slices: Sequence[Slice], gaussians: int, floor_fraction: float, seed: int) -> Training:
    """Grow a model on a random sample of the frames."""
    sample = draw_sample(job, slices, em.sample_size(gaussians), seed)
    floor = em.variance_floor(sample, floor_fraction)
    return Training(em.grow(sample, gaussians, floor, np.random.default_rng(seed), partial(_gather, job)), floor)


def next_pass(job: Job, slices: Sequence[Slice], training: Training, seed: int, label: str = "") -> Training:
    stats = reduce(add, job.map(_slice_statistics, training.gmm, slices, label))
    gmm = em.maximise(stats, training.floor, np.random.default_rng([seed, 1, training.passes]))
    return Training(gmm, training.floor, training.passes + 1, float(stats.log_likelihood / stats.frames))


def draw_sample(job: Job, slices: Sequence[Slice], size: int, seed: int) -> np.ndarray:
    """`size` frames at random, or all if there are fewer."""
    bounds = np.cumsum([0, *(part.offsets[-1] for part in slices)])
    chosen = np.sort(np.random.default_rng([seed, 2]).choice(bounds[-1], min(size, bounds[-1]), replace=False))
    picks = np.split(chosen, np.searchsorted(chosen, bounds[1:-1]))
    tasks = [(part, rows - first) for part, rows, first in zip(slices, picks, bounds, strict=False)]
    return np.concatenate(list(job.map(_pick, None, tasks, "sampling")))


def _pick(_: None, task: tuple[Slice, np.ndarray]) -> np.ndarray:
    part, rows = task
    return part.read()[rows]


def _slice_statistics(gmm: Gmm, part: Slice) -> Statistics:
    return statistics(gmm, part.read())


def _gather(job: Job, gmm: Gmm, frames: np.ndarray) -> Statistics:
    parts = np.array_split(frames, -(-len(frames) // SAMPLE_TASK_FRAMES))
    return reduce(add, job.map(statistics, gmm, parts, f"growing to {len(gmm)}", local=True))
