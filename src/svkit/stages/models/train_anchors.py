"""Adapt one anchor model per speaker from the UBM, by MAP.

Example:
  svk train-anchors exp/ubm.h5 exp/features/anchors.h5 exp/anchors.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.writer import Writer
from svkit.training.inputs import warn_silent


@dataclass(frozen=True)
class Settings:
    relevance: float = setting(8.0, "Frames that a Gaussian needs to move halfway to their mean.", above=0)
    count: int = setting(0, "Use this many of the speakers, chosen at random; 0 uses all.", minimum=0)
    shortlists: bool = setting(
        True, "From 1,024 Gaussians on, let extract-vectors try only each frame's likely ones.", before=False
    )
    seed: int = setting(0, "Seed of the choice of speakers, and of the shortlists.", minimum=0)


@stage(
    Settings,
    ReadsArchive("ubm", "from train-ubm", "ubm"),
    ReadsArchive("feats", "the anchor speakers' features", "features"),
    WritesArchive("anchors", "the anchor models, with their UBM", "anchors"),
    heavy=True,
)
def run(job: Job, settings: Settings, ubm: Archive, feats: Archive, anchors: Writer) -> str:
    from svkit.training.clients import write_adapted
    from svkit.training.ubm import learn_shortlists, shortlist_sample

    features = Features.open(feats)
    speakers = features.speakers()
    silent = speakers.totals(features.frame_counts) == 0
    warn_silent(job, speakers.labels.ids, silent, "speaker", feats.path)
    speakers = speakers[~silent]
    if settings.count > len(speakers):
        raise UserError(f"{feats.path} has {counted(len(speakers), 'speaker')}, so count cannot be {settings.count}.")
    if settings.count:
        speakers = speakers[np.random.default_rng(settings.seed).permutation(len(speakers)) < settings.count]
    gmm = ubm.get(GMM, "ubm")
    write_adapted(job, gmm, features, speakers, settings.relevance, anchors)
    if settings.shortlists:
        sample = shortlist_sample(job, features.slices(), len(gmm), settings.seed)
        if sample is not None:
            anchors.put("shortlists", learn_shortlists(job, gmm, sample, np.random.default_rng(settings.seed)))
    return counted(len(speakers), "anchor model")
