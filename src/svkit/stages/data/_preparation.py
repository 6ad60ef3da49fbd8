"""What the stages that write and check data directories share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.audio.utterances import AudioOptions, read_blocks
from svkit.corpora.protocol import Protocol, recording
from svkit.corpora.splits import Limits
from svkit.engine.arguments import Location
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.errors import UserError
from svkit.extraction.settings import AudioSettings
from svkit.frontend.band import WIDE_RATE, is_wideband
from svkit.lists.datadir import DataDir
from svkit.lists.prepared import data_files, write_files

BAND_SAMPLE = 400  # files
OUT = Location("out", "the folder to write")
ROOTS = Location(
    "root", "A folder of the corpus, searched at any depth; repeatable.", many=True, option=True, required=True
)


@dataclass(frozen=True)
class SplitSettings:
    """For the corpora whose speakers are split here."""

    anchors: int = setting(300, "The most anchor speakers.", minimum=2)
    per_speaker: int = setting(20, "The most utterances for an anchor, an enrolment or a client's tests.", minimum=1)
    background: int = setting(4000, "The most background utterances.", minimum=4)
    seed: int = setting(0, "Decides who goes where.", minimum=0)

    @property
    def limits(self) -> Limits:
        return Limits(self.anchors, self.per_speaker, self.background, self.seed)


@dataclass(frozen=True)
class CheckSettings:
    """How the audio will be read."""

    sample_rate: int = setting(0, "The least rate; 0 takes that of extract-features in the config.", minimum=0)
    channel: str = setting("", "As in extract-features (none, a, b or mix), and by default from its config.")
    raw: str = setting("", "As in extract-features (none, alaw or ulaw), and by default from its config.")


def audio_options(job: Job, given: CheckSettings | None = None) -> AudioOptions:
    """How extract-features will read audio by the `job`'s config, unless the `given` settings say otherwise."""
    from svkit.engine.config import read_config

    values, given = read_config(job.config).values("extract-features", job.system), given or CheckSettings()
    audio = AudioSettings(given.channel or values["channel"], given.raw or values["raw"])
    return AudioOptions(given.sample_rate or values["sample-rate"], audio.channel, audio.raw, values["speed"])


def is_wide_band(rates: dict[Path, int]) -> bool:
    """Whether files with these `rates` all reach 16 kHz, and few of a sample were resampled up from telephones."""
    if min(rates.values(), default=0) < WIDE_RATE:
        return False
    paths = list(rates)
    paths = [paths[row] for row in np.random.default_rng(0).permutation(len(paths))[:BAND_SAMPLE]]
    streams = read_blocks([recording(path.name, "", path) for path in paths], AudioOptions(WIDE_RATE, "mix"))
    return is_wideband(next(blocks, np.zeros(0)) for blocks in streams)


def local_map(job: Job, label: str) -> Callable[..., Iterator]:
    """Like `map`, on the threads of a `job`, under a progress bar with this `label`."""
    return lambda function, tasks: job.map(lambda _, task: function(task), None, tasks, label, local=True)


def save_protocol(job: Job, out: Path, protocol: Protocol) -> str:
    """Write a `protocol` into the folder `out`, in the name of the `job`'s stage. Returns a summary."""
    for note in protocol.notes:
        job.note(note)
    for caution in protocol.cautions:
        job.note(f"caution: {caution}")
    return summary(out, write_files(out, job.stage, protocol.files()), protocol.describe())


def save_data(job: Job, out: Path, data: DataDir, inputs: Iterable[DataDir]) -> str:
    """The same for a `job` that writes one directory of `data` to `out`, which must not be one of its `inputs`."""
    if out.exists() and any(out.samefile(source.path) for source in inputs):
        raise UserError(f"{out} is both an input and the output. Choose another output.")
    return summary(out, write_files(out, job.stage, data_files(data)), data.describe())


def summary(out: Path, changed: bool, description: str) -> str:
    """A stage's last words about `out`: its `description`, if it has `changed`."""
    return f"wrote {out}: {description}" if changed else f"{out} is up to date"
