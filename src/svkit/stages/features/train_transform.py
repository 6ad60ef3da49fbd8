"""Fit a plugin's transform of frames, for `transform-features --transform`.

Name its plugin with `svk --plugin FILE`. It learns from a sample of the frames.

Example:
  svk train-transform exp/features/ubm.h5 exp/models/transform.h5 --name whiten
"""

from dataclasses import dataclass, is_dataclass

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.writer import Writer
from svkit.systems.transforms import TRANSFORMS, transformed

MAX_FRAMES = 600_000
TRIED_FRAMES = 300  # to see how many dimensions it gives


@dataclass(frozen=True)
class Settings:
    name: str = setting("", "The transform, as its plugin names it. If it is set, the recipes train and apply it.")
    seed: int = setting(0, "For the sample of frames.", minimum=0)


@stage(
    Settings,
    ReadsArchive("feats", "the UBM's training features", many=True, kinds="features"),
    WritesArchive("transform", "what it has learnt", kind="transform"),
)
def run(job: Job, settings: Settings, feats: list[Archive], transform: Writer) -> str:
    from svkit.training.ubm import draw_sample

    function = kind = TRANSFORMS[settings.name]
    slices = [part for own in sorted(feats, key=lambda own: own.digest) for part in Features.open(own).slices()]
    frames = draw_sample(job, slices, MAX_FRAMES, settings.seed)
    if not len(frames):
        raise UserError(f"{feats[0].path} has no speech. Check the audio and the speech detector.")
    if isinstance(kind, type):
        if not (is_dataclass(kind) and hasattr(kind, "fit") and isinstance(function := kind.fit(frames), kind)):
            raise UserError(f"The transform {settings.name} must be a dataclass whose class method `fit` returns one.")
        transform.put("learnt", function)
    dimension = transformed(settings.name, function, frames[:TRIED_FRAMES], None).shape[1]
    transform.put("dimension", dimension)
    return f"{settings.name}: {frames.shape[1]} to {dimension} dimensions, from {counted(len(frames), 'frame')}"
