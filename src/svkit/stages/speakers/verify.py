"""Decide whether recordings are of an enrolled speaker.

For one file, each row has a speaker, the log-likelihood ratio and the decision, with tabs between them. For more, a
row starts with the recording and ends with its seconds of speech; one that cannot be used has `error` and the cause.
Without --speaker, all the enrolled speakers are ranked. The exit status is 2 after any error, else 1 if any recording
is accepted for nobody, else 0. What `svk same` would call unsure is rejected.

If several people speak, the likeliest voice decides, and the ratio allows for their number. A voice that is far fainter
than the main one never decides.

Example:
  svk verify best.h5 call.wav --speaker speaker1
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, Argument
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, examples
from svkit.io.archive import Archive
from svkit.speakers.commands import (
    AUDIO,
    BUNDLE,
    FAILED,
    JSON,
    REJECTED,
    SPEAKERS,
    DecisionSettings,
    open_recognizer,
    warn_of_threshold,
)
from svkit.speakers.decisions import ERROR, Answer
from svkit.speakers.printing import decision, print_json, print_row


@stage(
    DecisionSettings,
    BUNDLE,
    AUDIO,
    Argument("speaker", "The speaker that the recordings claim to be.", option=True),
    SPEAKERS,
    JSON,
    AUDIO_ROOT,
    ALLOW_PIPES,
    threads=True,
)
def run(
    job: Job,
    settings: DecisionSettings,
    bundle: Archive,
    audio: list[str],
    speaker: str | None,
    speakers: Path | None,
    json: bool,
    audio_root: Path | None,
    allow_pipes: bool,
) -> None:
    recognizer = open_recognizer(job, settings, bundle, speakers, audio_root, allow_pipes)
    alone, entries, thresholds = len(audio) == 1 and not Path(audio[0]).is_dir(), [], []
    for answer in recognizer.decide(audio, speaker, top=None, **settings.asked):
        job.status = max(job.status, FAILED if answer.error else 0 if answer else REJECTED)
        thresholds.append(answer.threshold)
        if alone:
            if answer.error:
                raise UserError(answer.error)
            job.note(f"{answer.verdicts[0].seconds:.1f} s of speech; the threshold is {answer.threshold:.3g}")
        if answer.voices[1:]:
            job.note(_on_voices(answer))
        if json:
            entries += _entries(answer)
        else:
            _print(answer, alone)
    if json:
        print_json(entries)
    warn_of_threshold(job, recognizer, thresholds)


def _on_voices(answer: Answer) -> str:
    best, faint = answer.verdicts[0], sum(own.faint for own in answer.voices)
    said = f"{answer.recording} has {len(answer.voices)} voices" + (f", {faint} too faint to count" if faint else "")
    allowed = f", and the ratio allows for {best.voices} voices" if best.voices > 1 else ""
    return f"{said}. The one at {examples(list(map(str, best.turns)))} s is the likeliest for {best.speaker}{allowed}"


def _entries(answer: Answer) -> list[dict[str, Any]]:
    common = {"recording": answer.recording, "threshold": answer.threshold}
    if answer.error:
        return [{"accepted": False, "error": answer.error} | common]
    return [asdict(own) | {"turns": [turn._asdict() for turn in own.turns]} | common for own in answer.verdicts]


def _print(answer: Answer, alone: bool) -> None:
    if answer.error:
        print_row(answer.recording, ERROR, answer.error)
    for verdict in answer.verdicts:
        fields = [verdict.speaker, *decision(verdict)]
        print_row(*fields if alone else [answer.recording, *fields, f"{verdict.seconds:.1f}"])
