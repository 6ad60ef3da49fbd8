"""Enrol a speaker from audio files, with a bundle.

Give about as much speech as the experiment's models had: the calibration rests on that.

Example:
  svk enroll best.h5 speaker1 first.wav second.flac
"""

from pathlib import Path

from svkit.engine.arguments import Argument, ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.stages.features._settings import AudioSettings
from svkit.stages.speakers._verifier import BUNDLE, SPEAKERS, Verifier


@stage(
    AudioSettings,
    BUNDLE,
    Argument("speaker", "a name"),
    ReadsFile("audio", "the speaker's recordings", many=True),
    SPEAKERS,
    Switch("replace", "Replace an enrolled speaker of this name.", option=True),
)
def run(
    job: Job,
    settings: AudioSettings,
    bundle: Archive,
    speaker: str,
    audio: list[Path],
    speakers: Path | None,
    replace: bool,
) -> str:
    path = Verifier(bundle, speakers, settings).enroll(speaker, audio, replace)
    return f"wrote {path}: '{speaker}' from {counted(len(audio), 'recording')}"
