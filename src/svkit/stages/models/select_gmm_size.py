"""Choose the number of Gaussians by held-out likelihood.

Clients are cross-validated, and one size is chosen for all, from their pooled likelihood. A world model is trained
on 90% of the frames and tried on the rest. Models are trained as the config's train-clients or train-ubm section
says. It prints each size with its log-likelihood per frame, and marks the best.

Example:
  svk select-gmm-size exp/features/enroll.h5 --sizes 8,16,32,64
  svk select-gmm-size exp/features/background.h5 --model world --sizes 128,256,512
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svkit.engine.arguments import ReadsArchive
from svkit.engine.job import Job
from svkit.engine.settings import Setting, from_values, setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.gmm.model import MAX_GAUSSIANS, Gmm
from svkit.io.archive import Archive
from svkit.io.features import SLICE_FRAMES, Features, Slice
from svkit.stages._speech import warn_silent
from svkit.stages.models import train_clients, train_ubm

LEAST_STRETCHES = 100  # the world's frames are cut into at least so many, of which a tenth is held out
SIZE = Setting(1, "", minimum=1, maximum=MAX_GAUSSIANS)


@dataclass(frozen=True)
class Settings:
    model: str = setting("client", "Whose size to choose.", choices=("client", "world"))
    sizes: str = setting("8,16,32,64,128,256", "The sizes to try.")
    folds: int = setting(10, "Folds of each client's speech.", minimum=2, maximum=100)
    seed: int = setting(0, "Seed of what is held out.", minimum=0)


@stage(Settings, ReadsArchive("feats", "enrolment features, or the world's", "features", many=True), heavy=True)
def run(job: Job, settings: Settings, feats: list[Archive]) -> str:
    try:
        sizes = sorted({int(SIZE.parse(word)) for word in settings.sizes.replace(",", " ").split() or [""]})
    except ValueError as error:
        raise UserError(f"sizes: {error} Write them as 8,16,32.") from None
    archives = [Features.open(archive) for archive in sorted(feats, key=lambda archive: archive.digest)]
    for features in archives:
        warn_silent(job, features.labels.ids, features.frame_counts == 0, "utterance", features.archive.path)
    source = ", ".join(str(archive.path) for archive in feats)
    held_out = (_world_trial if settings.model == "world" else _client_trial)(job, settings, archives, source)

    likelihoods = [held_out(size) for size in reversed(sizes)][::-1]  # a size that is too large fails at once
    best = sizes[int(np.argmax(likelihoods))]
    print("gaussians\tlog_likelihood\tbest")
    for size, likelihood in zip(sizes, likelihoods, strict=True):
        print(f"{size}\t{likelihood:.4f}\t{'yes' if size == best else 'no'}")
    at_edge = best == sizes[-1] or best == sizes[0] > 1
    return f"the best size is {best}" + (", at the edge of those tried" if at_edge else "")


def _configured(job: Job, section: str, settings: type) -> Any:
    from svkit.engine.config import read_config

    return from_values(settings, read_config(job.config).values(section, job.system))


def _client_trial(job: Job, settings: Settings, archives: list[Features], source: str) -> Callable[[int], float]:
    from svkit.stages.models._training import start

    training = _configured(job, "train-clients", train_clients.Settings)
    # Only the variance of the world model counts, for the floor, and that of all these clients stands in for it.
    world = start(job, [part for features in archives for part in features.slices()], 1, 1.0, settings.seed).gmm
    tasks = [features.select(rows) for features in archives for rows in features.models().rows]

    def likelihood(size: int) -> float:
        shared = (settings, replace(training, method="em", gaussians=size), world)
        total, frames = np.sum(list(job.map(_cross_validate, shared, tasks, f"{size} Gaussians")), axis=0)
        if not frames:
            raise UserError(f"{source}: no model has enough speech to hold some out. Check the speech detector.")
        return float(total / frames)

    return likelihood


def _cross_validate(shared: tuple[Settings, train_clients.Settings, Gmm], speech: Slice) -> np.ndarray:
    from svkit.gmm.selection import held_out

    settings, training, world = shared
    folds = held_out(training.trainer(world), speech.read(), speech.offsets, settings.folds, settings.seed)
    return sum((_totals(gmm, frames) for gmm, frames, _ in folds), np.zeros(2))


def _world_trial(job: Job, settings: Settings, archives: list[Features], source: str) -> Callable[[int], float]:
    from svkit.gmm.em import require_frames
    from svkit.stages.models._training import next_pass, start

    ubm = _configured(job, "train-ubm", train_ubm.Settings)
    length = int(np.clip(sum(features.offsets[-1] for features in archives) // LEAST_STRETCHES, 1, SLICE_FRAMES))
    slices = [part for features in archives for part in features.slices(frames=length) if part.offsets[-1]]
    ranks = np.random.default_rng(settings.seed).permutation(len(slices))
    kept, held = ([part for part, rank in zip(slices, ranks, strict=True) if (rank % 10 == 0) == out] for out in (0, 1))

    def likelihood(size: int) -> float:
        require_frames(sum(part.offsets[-1] for part in kept), size, f"90% of {source}")
        training = start(job, kept, size, ubm.variance_floor, ubm.seed)
        while training.passes < ubm.passes:
            training = next_pass(job, kept, training, ubm.seed, f"{size} Gaussians, pass {training.passes + 1}")
        total, frames = np.sum(list(job.map(_slice_totals, training.gmm, held)), axis=0)
        return float(total / frames)

    return likelihood


def _slice_totals(gmm: Gmm, part: Slice) -> np.ndarray:
    return _totals(gmm, part.read())


def _totals(gmm: Gmm, frames: np.ndarray) -> np.ndarray:
    """The summed log-likelihood, and the number of frames."""
    from svkit.gmm.alignment import log_likelihoods

    return np.array([log_likelihoods(gmm, frames).sum(), len(frames)])
