"""Decide whether a recording is of an enrolled speaker.

Each line gives a speaker, the calibrated log-likelihood ratio and the decision, with tabs between them. Without
--speaker, all the enrolled speakers are ranked. The exit status is 0 when the first is accepted, 1 when it is
rejected, and 2 on an error.

Example:
  svk verify best.h5 call.wav --speaker speaker1
"""

import json as json_format
from dataclasses import asdict, dataclass
from pathlib import Path

from svkit.engine.arguments import Argument, ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.io.archive import Archive
from svkit.stages.features._settings import AudioSettings
from svkit.stages.speakers._verifier import BUNDLE, SPEAKERS, Verifier

REJECTED = 1


@dataclass(frozen=True)
class Settings(AudioSettings):
    threshold: float = setting(0.0, "Accept from this ratio on: ln(C_fa (1 − P_target) / (C_miss P_target)).")


@stage(
    Settings,
    BUNDLE,
    ReadsFile("audio", "one recording"),
    Argument("speaker", "The speaker that the recording claims to be.", option=True),
    SPEAKERS,
    Switch("json", "Print a JSON list, which also has the scores before calibration.", option=True),
)
def run(
    job: Job, settings: Settings, bundle: Archive, audio: Path, speaker: str | None, speakers: Path | None, json: bool
) -> None:
    verdicts = Verifier(bundle, speakers, settings).verify(audio, speaker, settings.threshold)
    if json:
        print(json_format.dumps([asdict(verdict) for verdict in verdicts], indent=2))
    else:
        for verdict in verdicts:
            print(verdict.speaker, f"{verdict.llr:.3f}", "accept" if verdict.accepted else "reject", sep="\t")
    job.status = 0 if verdicts[0].accepted else REJECTED
