"""EM over feature archives that need not fit in memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from svkit.engine.checkpoint import Checkpoint
from svkit.engine.job import Job
from svkit.gmm import em, shortlist
from svkit.gmm.model import GMM
from svkit.gmm.shortlist import Shortlists
from svkit.gmm.statistics import Statistics, statistics
from svkit.io.features import Slice
from svkit.training.settings import UbmSettings

SAMPLE_TASK_FRAMES = 8192
LEAST_SERVED = 12  # shortlists are kept until they have served this many times the frames that they were learnt from
LEAST_FRAMES = 200_000  # with fewer, learning shortlists costs more than they save


@dataclass(frozen=True)
class UbmTraining:
    """A model after some passes over all the frames."""

    gmm: GMM
    floor: np.ndarray
    passes: int = 0
    log_likelihood: float = 0.0  # per frame, before the last pass's update


def start(job: Job, slices: Sequence[Slice], settings: UbmSettings) -> UbmTraining:
    """Grow a model on a random sample of the frames in `slices`."""
    sample = draw_sample(job, slices, em.sample_size(settings.gaussians), settings.seed)
    floor, rng = em.variance_floor(sample, settings.variance_floor), np.random.default_rng(settings.seed)
    return UbmTraining(em.grow(sample, settings.gaussians, floor, rng, partial(_sample_statistics, job)), floor)


def finish(
    job: Job,
    slices: Sequence[Slice],
    training: UbmTraining,
    settings: UbmSettings,
    checkpoint: Checkpoint[UbmTraining] | None = None,
) -> UbmTraining:
    """Make the passes over all the `slices` that `training` still lacks, and save it in `checkpoint` before each.

    Short passes share their shortlists, and only the first of them is a point to resume from.
    """
    frames = sum(part.offsets[-1] for part in slices)
    sample = lists = None
    if settings.shortlists and training.passes < settings.passes - 1 and frames >= LEAST_FRAMES:
        sample = shortlist_sample(job, slices, len(training.gmm), settings.seed)
    sharing = 1 if sample is None else math.ceil(LEAST_SERVED * len(sample) / frames)
    for done in range(training.passes, settings.passes):
        is_exact = sample is None or done == settings.passes - 1
        if is_exact or done % sharing == 0:
            if checkpoint:
                checkpoint.save(training)
            rng = np.random.default_rng([settings.seed, 3, done])
            lists = None if sample is None or is_exact else learn_shortlists(job, training.gmm, sample, rng)
        gather = partial(_all_statistics, job, slices, lists, f"pass {done + 1} of {settings.passes}")
        rng = np.random.default_rng([settings.seed, 1, done])
        gmm, log_likelihood = em.refine(training.gmm, gather, training.floor, 1, rng)
        training = UbmTraining(gmm, training.floor, done + 1, log_likelihood)
    return training


def shortlist_sample(job: Job, slices: Sequence[Slice], gaussians: int, seed: int) -> np.ndarray | None:
    """Frames of the `slices` to learn shortlists from. None if the model is small, or the frames are too few."""
    size, frames = shortlist.sample_size(gaussians), sum(part.offsets[-1] for part in slices)
    return draw_sample(job, slices, size, seed) if gaussians >= shortlist.LEAST_GAUSSIANS and size <= frames else None


def learn_shortlists(job: Job, gmm: GMM, sample: np.ndarray, rng: np.random.Generator) -> Shortlists:
    """`Shortlists.learn` with the `gmm`, the `sample` and the `rng`, on the threads of the `job`."""
    (lists,) = job.map(partial(Shortlists.learn, rng=rng), gmm, [sample], local=True)
    return lists


def draw_sample(job: Job, slices: Sequence[Slice], size: int, seed: int) -> np.ndarray:
    """`size` frames of the `slices`, which the `seed` chooses and the `job` reads; or all, if there are fewer."""
    bounds = np.cumsum([0, *(part.offsets[-1] for part in slices)])
    chosen = np.sort(np.random.default_rng([seed, 2]).choice(bounds[-1], min(size, bounds[-1]), replace=False))
    picks = np.split(chosen, np.searchsorted(chosen, bounds[1:-1]))
    tasks = [(part, rows - first) for part, rows, first in zip(slices, picks, bounds, strict=False)]
    return np.concatenate(list(job.map(_pick, None, tasks, "sampling")))


def _pick(_: None, task: tuple[Slice, np.ndarray]) -> np.ndarray:
    part, rows = task
    return part.read()[rows]


def _all_statistics(job: Job, slices: Sequence[Slice], lists: Shortlists | None, label: str, gmm: GMM) -> Statistics:
    return reduce(add, job.map(_slice_statistics, (gmm, lists), slices, label))


def _slice_statistics(shared: tuple[GMM, Shortlists | None], part: Slice) -> Statistics:
    gmm, lists = shared
    return (lists.statistics if lists else statistics)(gmm, part.read())


def _sample_statistics(job: Job, gmm: GMM, frames: np.ndarray) -> Statistics:
    parts = np.array_split(frames, -(-len(frames) // SAMPLE_TASK_FRAMES))
    return reduce(add, job.map(statistics, gmm, parts, f"growing to {len(gmm)}", local=True))
