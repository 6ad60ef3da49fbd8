"""Split features or vectors by speaker into a cohort and the rest.

An SVM scores its own negatives lower than any other impostor, so a cohort for score normalisation must be held out
of them. The two parts of the same BACKGROUND and settings share no speaker.

Example:
  svk select-cohort exp/features/background.h5 exp/features/negatives.h5 --part rest
"""

from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.subsets import copy_rows
from svkit.io.writer import Writer
from svkit.lists.labels import Labels, group_runs

LEAST_SPEAKERS = 2  # in each part


@dataclass(frozen=True)
class Settings:
    part: str = setting("cohort", "Which part to write.", choices=("cohort", "rest"))
    share: float = setting(0.4, "The cohort's share of the speakers, the same in each gender.", above=0, maximum=1)
    seed: int = setting(0, "Seed of the choice.", minimum=0)


@stage(
    Settings,
    ReadsArchive("background", "the background's features or vectors", "features|vectors", speech=SAME),
    WritesArchive("out", "those of one part", "features|vectors"),
)
def run(job: Job, settings: Settings, background: Archive, out: Writer) -> str:
    labels = background.get(Labels)
    speakers = group_runs(labels).labels
    if len(speakers) < 2 * LEAST_SPEAKERS:
        raise UserError(
            f"{background.path} has {counted(len(speakers), 'speaker')}, and a cohort and the rest need "
            f"{LEAST_SPEAKERS} each. Give more speakers."
        )
    size = np.clip(round(settings.share * len(speakers)), LEAST_SPEAKERS, len(speakers) - LEAST_SPEAKERS)
    by_gender = np.lexsort((np.random.default_rng(settings.seed).permutation(len(speakers)), speakers.genders))
    cohort = speakers.ids[by_gender[np.arange(size) * len(speakers) // size]]
    rows = np.flatnonzero(np.isin(labels.speakers, cohort, invert=settings.part == "rest"))
    copy_rows(background, rows, labels[rows], None, out)
    return f"{counted(len(rows), 'utterance')} of {counted(len(set(labels.speakers[rows])), 'speaker')}"
