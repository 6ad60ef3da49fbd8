"""Learn a map from each channel's frames to a common space.

Channels come from utt2channel where it names two or more; otherwise the recordings are clustered. Later, each
utterance's channel is detected, so no other data needs labels.

Example:
  svk train-feature-map exp/raw-features/ubm.h5 exp/models/feature-map.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.extraction.settings import TrainedSettings
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.training.frame_sample import sample_stretches

MAX_CHANNELS = 100


@dataclass(frozen=True)
class Settings(TrainedSettings):
    clusters: int = setting(4, "Channels to find where there are no labels.", minimum=2, maximum=MAX_CHANNELS)
    relevance: float = setting(16.0, "The weight of the root model in each channel's, in frames.", above=0)


@stage(
    Settings,
    ReadsArchive("feats", "the UBM's training features", many=True, kinds="features"),
    WritesArchive("map", "the root and channel models", kind="feature-map"),
)
def run(job: Job, settings: Settings, feats: list[Archive], map: Writer) -> str:
    from svkit.frontend import mapping
    from svkit.gmm.statistics import statistics

    sample, root = sample_stretches(feats, settings.gaussians, np.random.default_rng(settings.seed))
    names = np.unique(sample.channels[sample.channels != ""])
    if len(names) > MAX_CHANNELS:
        raise UserError(
            f"utt2channel names {len(names):,} channels ({examples(names)}), and the limit is {MAX_CHANNELS}. "
            "Name kinds of handset or line, or remove the file."
        )
    stats = [statistics(root, frames) for frames in sample.utterances()]
    if len(names) > 1:
        channels = np.where(sample.channels == "", mapping.UNKNOWN, np.searchsorted(names, sample.channels))
    else:
        channels = mapping.cluster_recordings(root, stats, settings.clusters, settings.relevance, settings.seed)
    model = mapping.fit_map(root, stats, channels, settings.relevance)
    map.put("", model)
    found = f"labelled {examples(names)}" if len(names) > 1 else "found by clustering"
    return f"{counted(len(model.channels), 'channel')}, {found}, from {counted(len(stats), 'utterance')}"
