"""Learn an HLDA projection to fewer, decorrelated dimensions.

Its classes are the components of a small GMM. Give it the frames as they will reach it: after any feature map and
normalisation.

Example:
  svk train-hlda exp/features/ubm.h5 exp/models/hlda.h5 --dimension 39
"""

from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.extraction.settings import TrainedSettings
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.training.frame_sample import sample_stretches


@dataclass(frozen=True)
class Settings(TrainedSettings):
    dimension: int = setting(39, "Dimensions to keep.", minimum=1)
    passes: int = setting(20, "Updates of every row; 0 leaves plain LDA.", minimum=0, maximum=1000)


@stage(
    Settings,
    ReadsArchive("feats", "the UBM's training features", many=True, kinds="features"),
    WritesArchive("hlda", "the projection", kind="hlda"),
)
def run(job: Job, settings: Settings, feats: list[Archive], hlda: Writer) -> str:
    from svkit.frontend.hlda import fit_hlda
    from svkit.gmm.alignment import best_gaussians

    if settings.dimension > (dimension := feats[0].shape("frames")[1]):
        raise UserError(
            f"{feats[0].path} has {dimension} dimensions, so HLDA cannot keep {settings.dimension}. Lower dimension."
        )
    sample, gmm = sample_stretches(feats, settings.gaussians, np.random.default_rng(settings.seed))
    classes = best_gaussians(gmm, sample.frames, 1)[0][:, 0]
    model, gain = fit_hlda(sample.frames, classes, settings.dimension, settings.passes)
    hlda.put("", model)
    return f"{dimension} to {settings.dimension} dimensions, {gain:.2f} nats a frame better than LDA"
