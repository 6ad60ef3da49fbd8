"""Add made-up speakers and sessions to a small background.

Each speaker is copied 10% slower and 10% faster, which moves the pitch and the formants, so each copy counts as a
new speaker. Some of a copy's utterances pass through a random room, microphone and noise, which shows NAP and the
SVMs what a change of session does. The front end is the one that made FEATS.

Example:
  svk augment-features data/background exp/features/background.h5 exp/features/augmented.h5
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsArchive, ReadsData, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import from_values, setting, stored_values
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.frontend.batch import Batch
from svkit.io.archive import Archive
from svkit.io.audio import AudioOptions, check_audio
from svkit.io.datadir import DataDir
from svkit.io.features import Features, write_features
from svkit.io.labels import Groups, Labels
from svkit.io.writer import Writer
from svkit.passes.extraction import Frames, FrontEnd, extract_all
from svkit.passes.feature_settings import FeatureSettings

SPEEDS = (0.9, 1.1)


@dataclass(frozen=True)
class Settings:
    enabled: bool = setting(False, "Whether the recipes' back ends learn from the augmented background.")
    degraded: float = setting(0.5, "The share of the copies that get a random session.", minimum=0, maximum=1)
    limit: int = setting(6000, "No speaker is copied who would take the output past so many utterances.", minimum=0)
    seed: int = setting(0, "Seed of the sessions, and of the choice of speakers.", minimum=0)


@stage(
    Settings,
    ReadsData("data", "the background's data directory"),
    ReadsArchive("feats", "its features, from extract-features", "features"),
    WritesArchive("out", "those features, and the copies'", "features"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
)
def run(
    job: Job, settings: Settings, data: DataDir, feats: Archive, out: Writer, audio_root: Path | None, allow_pipes: bool
) -> str:
    from svkit.passes.front_end import design_extractor

    features = Features.open(feats)
    if feats.stage != "extract-features":
        raise UserError(
            f"{feats.path} was made by {feats.stage}, so its front end cannot be run on the copies. Give the output of "
            "extract-features; in a recipe, switch off either the transforms or the augmentation."
        )
    if not np.array_equal(features.labels.ids, data.labels().ids):
        raise UserError(f"{feats.path} has other utterances than {data.path}. Give the features of that directory.")
    made = from_values(FeatureSettings, stored_values(FeatureSettings, feats.settings))
    extractor = design_extractor(made, next(iter(feats.parents("vad_model")), None))
    rows = _rows_to_copy(features.speakers(), settings.limit - len(features.labels), settings.seed)
    copied = data.subset([data.utterances[row] for row in rows])

    def batches() -> Iterator[Frames]:
        yield from ((part.read(), np.diff(part.offsets)) for part in features.slices(whole=True))
        for speed in SPEEDS if len(rows) else ():
            options = AudioOptions(made.sample_rate, made.channel, made.raw, made.speed * speed)
            survey = check_audio(copied, options, allow_pipes=allow_pipes)
            front_end = Degrading(extractor, made.sample_rate, settings)
            yield from extract_all(job, front_end, options, copied.utterances, survey, out.path.parent)

    labels = _with_copies(features.labels, rows)
    write_features(out, labels, None, batches())
    speakers = counted(len(set(labels.speakers)), "speaker")
    return f"{counted(len(labels), 'utterance')} of {speakers}, from {data.describe()}"


@dataclass(frozen=True)
class Degrading:
    """A front end that first puts some of the signals in a random session."""

    front_end: FrontEnd
    rate: int
    settings: Settings

    def __call__(self, signals: Sequence[np.ndarray]) -> Batch:
        from svkit.frontend.sessions import in_random_session

        # The samples seed their own session, so that it does not depend on how the work is shared out.
        rngs = [np.random.default_rng([self.settings.seed, zlib.crc32(signal.tobytes())]) for signal in signals]
        return self.front_end(
            [
                in_random_session(signal, self.rate, rng) if rng.random() < self.settings.degraded else signal
                for signal, rng in zip(signals, rngs, strict=True)
            ]
        )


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
