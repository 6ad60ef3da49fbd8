"""Say which enrolled speaker is in each recording, or that it is a stranger.

Each row has, with tabs between them: the recording, the speaker or `unknown`, the highest log-likelihood ratio, the
threshold, the seconds of speech, and the likeliest speaker even if not accepted. A recording that cannot be used has
`error` and the cause. The exit status is then 2, and otherwise 0.

Example:
  svk identify best.h5 calls/
"""

from pathlib import Path
from typing import Any

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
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
from svkit.speakers.decisions import ERROR, UNKNOWN, Answer, checked_threshold
from svkit.speakers.printing import print_json, print_row


@stage(DecisionSettings, BUNDLE, AUDIO, SPEAKERS, JSON, AUDIO_ROOT, ALLOW_PIPES, threads=True)
def run(
    job: Job,
    settings: DecisionSettings,
    bundle: Archive,
    audio: list[str],
    speakers: Path | None,
    json: bool,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    recognizer, answers = open_recognizer(job, settings, bundle, speakers, audio_root, allow_pipes), []
    for answer in recognizer.decide(audio, threshold=checked_threshold(settings.threshold)):
        answers.append(answer)
        if not json:
            print_row(answer.recording, *_fields(answer))
    if json:
        print_json(map(_entry, answers))
    named, errors = sum(map(bool, answers)), sum(bool(answer.error) for answer in answers)
    job.status = FAILED if errors else 0
    warn_of_threshold(job, recognizer, [answer.threshold for answer in answers])
    return f"{named:,} named, {len(answers) - named - errors:,} unknown, {counted(errors, 'error')}"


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
    }
