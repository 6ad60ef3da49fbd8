"""Say which enrolled speakers are in each recording, and when they speak.

Each voice has a row, with tabs between its fields: the recording, the speaker or `unknown`, the highest log-likelihood
ratio, the threshold, the seconds of speech, the likeliest speaker even if not accepted, and the voice's times. A voice
that is far fainter than the main one is never named, and its row ends in `faint`. A recording that cannot be used has
`error` and the cause. The exit status is then 2, and otherwise 0.

Example:
  svk identify best.h5 calls/ --rttm calls.rttm
"""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, WritesFile
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.lists.rttm import Turns, rttm_names, rttm_text
from svkit.report.result_options import save
from svkit.speakers.commands import (
    AUDIO,
    BUNDLE,
    FAILED,
    JSON,
    SPEAKERS,
    DecisionSettings,
    open_recognizer,
    warn_of_threshold,
)
from svkit.speakers.decisions import ERROR, UNKNOWN, Answer
from svkit.speakers.printing import print_json, print_row


@stage(
    DecisionSettings,
    BUNDLE,
    AUDIO,
    SPEAKERS,
    JSON,
    WritesFile("rttm", "Also write the turns as RTTM. Strangers are unknown-1, unknown-2 and so on.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
    threads=True,
)
def run(
    job: Job,
    settings: DecisionSettings,
    bundle: Archive,
    audio: list[str],
    speakers: Path | None,
    json: bool,
    rttm: Path | None,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    recognizer, answers = open_recognizer(job, settings, bundle, speakers, audio_root, allow_pipes), []
    names = rttm_names(replace(recognizer.finder, warn=lambda _: None).recordings(audio)) if rttm else []
    for answer in recognizer.decide(audio, **settings.asked):
        answers.append(answer)
        for voice in [] if json else answer.voices or [answer]:
            print_row(answer.recording, *_fields(voice))
    rows = [voice for answer in answers for voice in answer.voices or [answer]]
    if json:
        print_json(map(_entry, rows))
    if rttm:
        save(rttm, rttm_text(dict(zip(names, map(_turns, answers), strict=True))).encode())
    named, errors = sum(map(bool, rows)), sum(bool(answer.error) for answer in answers)
    job.status = FAILED if errors else 0
    warn_of_threshold(job, recognizer, [row.threshold for row in rows])
    return f"{named:,} named, {len(rows) - named - errors:,} unknown, {counted(errors, 'error')}"


def _fields(answer: Answer) -> list[str]:
    if answer.error:
        return [ERROR, answer.error]
    (best,) = answer.verdicts
    return [
        answer.speaker or UNKNOWN,
        f"{best.llr:.3f}",
        f"{answer.threshold:.3f}",
        f"{best.seconds:.1f}",
        best.speaker,
        " ".join(map(str, answer.turns)),
        *["faint"] * answer.faint,
    ]


def _entry(answer: Answer) -> dict[str, Any]:
    if answer.error:
        return {"recording": answer.recording, "speaker": None, "error": answer.error}
    (best,) = answer.verdicts
    figures = {"llr": best.llr, "seconds": best.seconds, "likeliest": best.speaker, "scores": best.scores}
    return {
        "recording": answer.recording,
        "speaker": answer.speaker or UNKNOWN,
        **figures,
        "threshold": answer.threshold,
        "turns": [turn._asdict() for turn in answer.turns],
        "faint": answer.faint,
    }


def _turns(answer: Answer) -> Turns:
    strangers = (f"{UNKNOWN}-{number}" for number in count(1))
    names = [voice.speaker or next(strangers) for voice in answer.voices]
    return [(*turn[:2], name) for name, voice in zip(names, answer.voices, strict=True) for turn in voice.turns]
