"""Synthesise a small corpus that needs no download.

The voices are synthetic: pulses and noise through formants, with another channel and noise in each session. Error
rates on them say nothing about real speech.

Example:
  svk prepare demo data/demo
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import Location
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.source import source_digest
from svkit.engine.stage import stage
from svkit.lists.prepared import holds, write_files
from svkit.stages.data._preparation import OUT, local_map, save_protocol


@dataclass(frozen=True)
class Settings:
    anchors: int = setting(40, "Anchor speakers.", minimum=2, maximum=1000)
    background: int = setting(30, "Background speakers.", minimum=2, maximum=1000)
    clients: int = setting(24, "Speakers who enrol and are tested.", minimum=4, maximum=1000)
    seed: int = setting(0, "Another seed gives other voices.", minimum=0)


@stage(
    Settings,
    OUT,
    Location("audio_from", "An earlier output, whose audio is used if it matches.", option=True),
    threads=True,
)
def run(job: Job, settings: Settings, out: Path, audio_from: Path | None) -> str:
    from svkit.corpora import demo

    speakers = {"anchor": settings.anchors, "background": settings.background, "client": settings.clients}
    cast = demo.Cast(speakers, settings.seed)
    key = f"{cast} {source_digest(demo.__name__)}"
    folders = [folder.resolve() / "audio" for folder in (out, audio_from) if folder]
    audio = next((folder for folder in folders if holds(folder, job.stage, key)), None)
    if audio is None:
        audio = folders[0]
        write_files(audio, job.stage, demo.synthesise(cast, local_map(job, "synthesising")), key)
    return save_protocol(job, out, demo.protocol(cast, audio))
