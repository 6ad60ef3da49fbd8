"""Add made-up speakers and sessions to a small background.

Each speaker is copied 10% slower and 10% faster, which moves the pitch and the formants, so each copy counts as a
new speaker. Some of a copy's utterances pass through a random room, microphone and noise, which shows NAP and the
SVMs what a change of session does. The front end is the one that made FEATS.

Example:
  svk augment-features data/background exp/features/background.h5 exp/features/augmented.h5
"""

import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from svkit.audio.utterances import check_audio
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import from_stored, setting
from svkit.engine.stage import Call, stage
from svkit.engine.together import in_groups
from svkit.errors import UserError, counted
from svkit.extraction.frames import FrontEnds, extract_all
from svkit.extraction.settings import FeatureSettings
from svkit.io.features import Features, FeatureWriter
from svkit.lists.labels import Groups, Labels

SPEEDS = (0.9, 1.1)


@dataclass(frozen=True)
class Settings:
    enabled: bool = setting(False, "Whether the recipes' back ends learn from the augmented background.")
    degraded: float = setting(0.5, "The share of the copies that get a random session.", minimum=0, maximum=1)
    limit: int = setting(6000, "No speaker is copied who would take the output past so many utterances.", minimum=0)
    seed: int = setting(0, "Seed of the sessions, and of the choice of speakers.", minimum=0)


def run_together(runs: Sequence[Call]) -> list[str]:
    """Runs on the same audio make its copies once."""
    return in_groups(_copies_key, _augment)(runs)


def _copies_key(settings: Settings, **given: Any) -> Hashable:
    return given["data"].path, settings, _front_end(given).audio_options()


@stage(
    Settings,
    ReadsData("data", "the background's data directory"),
    ReadsArchive("feats", "its features, from extract-features", "features"),
    WritesArchive("out", "those features, and the copies'", "features"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
    together=run_together,
)
def run(job: Job, settings: Settings, **arguments: Any) -> str:
    return run_together([(job, settings, arguments)])[0]


def _front_end(given: Mapping[str, Any]) -> FeatureSettings:
    feats, data = given["feats"], given["data"]
    if feats.stage != "extract-features":
        raise UserError(
            f"{feats.path} was made by {feats.stage}, so its front end cannot be run on the copies. Give the output of "
            "extract-features, and transform the result."
        )
    if not np.array_equal(feats.get(Labels).ids, data.labels().ids):
        raise UserError(f"{feats.path} has other utterances than {data.path}. Give the features of that directory.")
    return from_stored(FeatureSettings, feats.settings)


def _augment(runs: Sequence[Call]) -> list[str]:
    from svkit.extraction.front_end import design_extractor

    extractors, writers = [], []
    for _, _, given in runs:
        features, made = Features.open(given["feats"]), _front_end(given)
        extractors.append(design_extractor(made, next(iter(given["feats"].parents("vad_model")), None)))
        writers.append(FeatureWriter(given["out"]))
        for part in features.slices(whole=True):
            writers[-1].add(part.read(), np.diff(part.offsets))

    job, settings, given = runs[0]
    data, rows = given["data"], _rows_to_copy(features.speakers(), settings.limit - len(features.labels), settings.seed)
    copied = data.subset([data.utterances[row] for row in rows])
    for speed in SPEEDS if len(rows) else ():
        options = replace(made.audio_options(), speed=made.speed * speed)
        survey = check_audio(copied, options, allow_pipes=given["allow_pipes"])
        front_ends = FrontEnds(extractors, options, partial(_degraded, settings, made.sample_rate))
        for batches in extract_all(job, front_ends, copied.utterances, survey, given["out"].path.parent):
            for writer, batch in zip(writers, batches, strict=True):
                writer.add(batch.frames, batch.counts)

    labels = _with_copies(features.labels, rows)
    for writer in writers:
        writer.finish(labels, None)
    speakers = counted(len(set(labels.speakers)), "speaker")
    return [f"{counted(len(labels), 'utterance')} of {speakers}, from {data.describe()}"] * len(runs)


def _degraded(settings: Settings, rate: int, signal: np.ndarray) -> np.ndarray:
    """The samples seed their own session, so that it does not depend on how the work is shared out."""
    from svkit.frontend.sessions import in_random_session

    rng = np.random.default_rng([settings.seed, zlib.crc32(signal.tobytes())])
    return in_random_session(signal, rate, rng) if rng.random() < settings.degraded else signal


def _rows_to_copy(speakers: Groups, room: int, seed: int) -> np.ndarray:
    """Those of as many whole speakers as there is room for."""
    shuffled = [speakers.rows[index] for index in np.random.default_rng(seed).permutation(len(speakers))]
    sizes = list(map(len, shuffled))
    return np.sort(np.concatenate(shuffled)[np.repeat(len(SPEEDS) * np.cumsum(sizes) <= room, sizes)])


def _with_copies(labels: Labels, rows: np.ndarray) -> Labels:
    """An id starts with the number of its copy, 0 for the original, which keeps the ids sorted."""
    origins = labels[np.concatenate([np.arange(len(labels)), *[rows] * len(SPEEDS)])]
    sizes = [len(labels), *[len(rows)] * len(SPEEDS)]
    prefixes = np.repeat([f"{number}-" for number in range(len(sizes))], sizes)
    suffixes = np.repeat(["", *(f"@{speed}" for speed in SPEEDS)], sizes)
    return replace(origins, ids=np.char.add(prefixes, origins.ids), speakers=np.char.add(origins.speakers, suffixes))
