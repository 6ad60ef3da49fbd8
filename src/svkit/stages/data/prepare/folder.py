"""Your own recordings.

By default each folder is a speaker, and the folders inside it are sessions. Otherwise --pattern finds them in the path,
or --csv lists them. The speakers are split into anchors, background and clients. No session, and no copy of one take,
is both enrolled and tested. OUT/sizes.yaml is a config with model sizes that suit the data.

Example:
  svk prepare folder data --root recordings
  svk prepare folder data --root recordings --pattern '{speaker}_{session}_*'
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import Location, ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.stages.data._preparation import OUT, SplitSettings, is_wide_band, local_map, save_protocol


@dataclass(frozen=True)
class Settings(SplitSettings):
    clients: float = setting(0.4, "The share of the speakers who enrol and are tested.", above=0, maximum=1)
    pattern: str = setting("", "Where a path has the {speaker}, and perhaps the {session} and {gender}; * is any text.")
    other_sessions: bool = setting(False, "Test only speakers with two sessions, so that no trial stays within one.")


@stage(
    Settings,
    OUT,
    Location("root", "The folder that holds the recordings.", option=True, required=True),
    ReadsFile("csv", "A table with the columns path and speaker, and perhaps session and gender.", option=True),
    Location("ignore", "A folder inside it that holds no recordings; by default, OUT.", option=True),
    threads=True,
)
def run(job: Job, settings: Settings, out: Path, root: Path, csv: Path | None, ignore: Path | None) -> str:
    from svkit.corpora import folder

    if csv and settings.pattern:
        raise UserError("Both --csv and --pattern say who speaks. Give one of them.")
    recordings = folder.read_recordings(root, ignore or out, job.warn, settings.pattern, csv)
    is_wide = is_wide_band({one.path: one.rate for one in recordings})
    protocol = folder.protocol(
        recordings,
        settings.clients,
        settings.limits,
        job.warn,
        other_sessions=settings.other_sessions,
        is_wide=is_wide,
        mapper=local_map(job, "listening"),
    )
    if is_wide:
        protocol.notes.append("the audio is wideband, so sizes.yaml sets a front end for 16 kHz")
    return save_protocol(job, out, protocol)
