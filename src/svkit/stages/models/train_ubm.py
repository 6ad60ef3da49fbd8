"""Train a universal background model by EM.

The model grows by splitting on a sample of the frames; then each pass streams all of them. An interrupted run
resumes after its last finished pass.

Example:
  svk train-ubm exp/features/anchors.h5 exp/features/background.h5 exp/ubm.h5 --gaussians 512
"""

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.checkpoint import Checkpoint
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.writer import Writer
from svkit.training.inputs import warn_silent
from svkit.training.settings import UbmSettings


@stage(
    UbmSettings,
    ReadsArchive("feats", "training features", "features", many=True),
    WritesArchive("ubm", "the model", "ubm"),
    ReadsArchive("init", "Go on training this model, whatever its size.", "ubm", option=True),
    heavy=True,
)
def run(job: Job, settings: UbmSettings, feats: list[Archive], ubm: Writer, init: Archive | None) -> str:
    from svkit.gmm.em import require_frames
    from svkit.training.ubm import UbmTraining, finish, start

    slices, frames = [], 0
    for archive in sorted(feats, key=lambda archive: archive.digest):  # their order must not change the sums
        features = Features.open(archive)
        warn_silent(job, features.labels.ids, features.frame_counts == 0, "utterance", archive.path)
        slices += features.slices()
        frames += int(features.offsets[-1])
    given = init.get(GMM, "ubm") if init else None
    size = len(given) if given else settings.gaussians
    require_frames(frames, size, ", ".join(str(archive.path) for archive in feats))

    checkpoint = Checkpoint(job, ubm.path, UbmTraining)
    if training := checkpoint.load():
        job.note(f"resuming after pass {training.passes}")
    elif given:
        training = UbmTraining(given, settings.variance_floor * given.moments()[1])
    else:
        training = start(job, slices, settings)
    training = finish(job, slices, training, settings, checkpoint)
    ubm.put("ubm", training.gmm)
    return f"{size:,} Gaussians on {frames:,} frames, log-likelihood {training.log_likelihood:.3f}"
