"""Your own recordings, in one folder per speaker.

The speakers are split into anchors, background and clients. If a speaker's folder has folders, they are taken as
sessions, and no session is both enrolled and tested. OUT/sizes.yaml is a config with model sizes that suit the data.

Example:
  svk prepare folder data --root recordings
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import Location
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.passes.preparation import OUT, SplitSettings, save_protocol


@dataclass(frozen=True)
class Settings(SplitSettings):
    clients: float = setting(0.4, "The share of the speakers who enrol and are tested.", above=0, maximum=1)


@stage(
    Settings,
    OUT,
    Location("root", "The folder that holds the speakers' folders.", option=True, required=True),
    Location("ignore", "A folder inside it that is no speaker's; by default, OUT.", option=True),
)
def run(job: Job, settings: Settings, out: Path, root: Path, ignore: Path | None) -> str:
    from svkit.corpora import folder

    recordings = folder.read_recordings(root, ignore or out, job.warn)
    protocol = folder.protocol(root, recordings, settings.clients, settings.limits)
    if unused := len(recordings) - sum(len(part.utterances) for part in protocol.parts.values()):
        job.note(f"{unused:,} of the {len(recordings):,} recordings are beyond the limits per-speaker and background")
    return save_protocol(job, out, protocol)
