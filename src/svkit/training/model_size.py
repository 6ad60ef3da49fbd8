"""The likelihood of held-out speech under models of one size."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.gmm.alignment import log_likelihoods
from svkit.gmm.em import require_frames
from svkit.gmm.model import GMM
from svkit.gmm.selection import held_out
from svkit.io.features import SLICE_FRAMES, Features, Slice
from svkit.training import ubm
from svkit.training.settings import ClientSettings, UbmSettings

LEAST_STRETCHES = 100  # the world's frames are cut into at least so many, of which a tenth is held out

Likelihood = Callable[[int], float]  # per held-out frame, for a number of Gaussians


def client_likelihood(
    job: Job, archives: list[Features], training: ClientSettings, folds: int, seed: int
) -> Likelihood:
    """Pooled over the models in `archives`, each trained as `training` says, in `folds` that `seed` deals out."""
    # Only the variance of the world model counts, for the floor, and that of all these clients stands in for it.
    slices = [part for features in archives for part in features.slices()]
    world = ubm.start(job, slices, UbmSettings(gaussians=1, variance_floor=1.0, seed=seed)).gmm
    tasks = [features.select(rows) for features in archives for rows in features.models().rows]

    def likelihood(size: int) -> float:
        shared = (replace(training, method="em", gaussians=size), world, folds, seed)
        total, frames = np.sum(list(job.map(_cross_validate, shared, tasks, f"{size} Gaussians")), axis=0)
        if not frames:
            raise UserError(
                f"{_paths(archives)}: no model has enough speech to hold some out. Check the speech detector."
            )
        return float(total / frames)

    return likelihood


def world_likelihood(job: Job, archives: list[Features], training: UbmSettings, seed: int) -> Likelihood:
    """Of a tenth of `archives`, which `seed` chooses, under a model of the rest, trained as `training` says."""
    length = int(np.clip(sum(features.offsets[-1] for features in archives) // LEAST_STRETCHES, 1, SLICE_FRAMES))
    slices = [part for features in archives for part in features.slices(frames=length) if part.offsets[-1]]
    ranks = np.random.default_rng(seed).permutation(len(slices))
    kept, held = ([part for part, rank in zip(slices, ranks, strict=True) if (rank % 10 == 0) == out] for out in (0, 1))

    def likelihood(size: int) -> float:
        require_frames(sum(part.offsets[-1] for part in kept), size, f"90% of {_paths(archives)}")
        settings = replace(training, gaussians=size)
        gmm = ubm.finish(job, kept, ubm.start(job, kept, settings), settings).gmm
        total, frames = np.sum(list(job.map(_slice_totals, gmm, held)), axis=0)
        return float(total / frames)

    return likelihood


def _cross_validate(shared: tuple[ClientSettings, GMM, int, int], speech: Slice) -> np.ndarray:
    training, world, folds, seed = shared
    models = held_out(training.trainer(world), speech.read(), speech.offsets, folds, seed)
    return sum((_totals(gmm, frames) for gmm, frames, _ in models), np.zeros(2))


def _slice_totals(gmm: GMM, part: Slice) -> np.ndarray:
    return _totals(gmm, part.read())


def _totals(gmm: GMM, frames: np.ndarray) -> np.ndarray:
    """The summed log-likelihood, and the number of frames."""
    return np.array([log_likelihoods(gmm, frames).sum(), len(frames)])


def _paths(archives: list[Features]) -> str:
    return ", ".join(str(features.archive.path) for features in archives)
