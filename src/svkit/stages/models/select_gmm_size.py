"""Choose the number of Gaussians by held-out likelihood.

Clients are cross-validated, and one size is chosen for all, from their pooled likelihood. A world model is trained
on 90% of the frames and tried on the rest. Models are trained as the config's train-clients or train-ubm section
says. It prints each size with its log-likelihood per frame, and marks the best.

Example:
  svk select-gmm-size exp/features/enroll.h5 --sizes 8,16,32,64
  svk select-gmm-size exp/features/background.h5 --model world --sizes 128,256,512
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svkit.engine.arguments import ReadsArchive
from svkit.engine.job import Job
from svkit.engine.settings import Setting, from_values, setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.gmm.model import MAX_GAUSSIANS
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.training.inputs import warn_silent
from svkit.training.settings import ClientSettings, UbmSettings

SIZE = Setting(1, "", minimum=1, maximum=MAX_GAUSSIANS)


@dataclass(frozen=True)
class Settings:
    model: str = setting("client", "Whose size to choose.", choices=("client", "world"))
    sizes: str = setting("8,16,32,64,128,256", "The sizes to try.")
    folds: int = setting(10, "Folds of each client's speech.", minimum=2, maximum=100)
    seed: int = setting(0, "Seed of what is held out.", minimum=0)


@stage(Settings, ReadsArchive("feats", "enrolment features, or the world's", "features", many=True), heavy=True)
def run(job: Job, settings: Settings, feats: list[Archive]) -> str:
    from svkit.training.model_size import client_likelihood, world_likelihood

    try:
        sizes = sorted({int(SIZE.parse(word)) for word in settings.sizes.replace(",", " ").split() or [""]})
    except ValueError as error:
        raise UserError(f"sizes: {error} Write them as 8,16,32.") from None
    archives = [Features.open(archive) for archive in sorted(feats, key=lambda archive: archive.digest)]
    for features in archives:
        warn_silent(job, features.labels.ids, features.frame_counts == 0, "utterance", features.archive.path)
    if settings.model == "world":
        held_out = world_likelihood(job, archives, _configured(job, "train-ubm", UbmSettings), settings.seed)
    else:
        training = _configured(job, "train-clients", ClientSettings)
        held_out = client_likelihood(job, archives, training, settings.folds, settings.seed)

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
