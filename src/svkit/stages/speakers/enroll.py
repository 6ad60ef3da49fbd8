"""Enrol a speaker, or a whole folder of speakers, with a bundle.

It takes the one voice that the recordings share, and refuses if that is not clear. A recording without speech is left
out, with a warning. With --folder, a speaker who is refused does not stop the rest, and the exit status is 2.

Example:
  svk enroll best.h5 speaker1 first.wav second.flac
  svk enroll best.h5 --folder recordings
"""

from pathlib import Path
from typing import TYPE_CHECKING

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, Argument, Location, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.extraction.settings import AudioSettings
from svkit.io.archive import Archive
from svkit.speakers.commands import BUNDLE, FAILED, SPEAKERS, open_recognizer

if TYPE_CHECKING:
    from svkit.speakers.enrolment import Enrolment


@stage(
    AudioSettings,
    BUNDLE,
    Argument(
        "words",
        "a name, and then the speaker's recordings or folders of them",
        many=True,
        optional=True,
        usage="[SPEAKER AUDIO...]",
    ),
    Location("folder", "Enrol every speaker of this folder of folders, or of this data directory.", option=True),
    SPEAKERS,
    Switch("add", "Add the recordings to an enrolled speaker. Those that it has already count once.", option=True),
    Switch("replace", "Replace an enrolled speaker of this name.", option=True),
    Switch("insist", "Take all the speech for one person's, even if it seems to be of several.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
    threads=True,
)
def run(
    job: Job,
    settings: AudioSettings,
    bundle: Archive,
    words: list[str],
    folder: Path | None,
    speakers: Path | None,
    audio_root: Path | None,
    allow_pipes: bool,
    **choices: bool,
) -> str:
    if words if folder else len(words) < 2:
        raise UserError("Give a name and recordings, as in `svk enroll BUNDLE alice a.wav b.wav`, or else --folder.")
    recognizer = open_recognizer(job, settings, bundle, speakers, audio_root, allow_pipes)
    if not folder:
        done = recognizer.enroll(words[0], words[1:], rate=None, **choices)
        for recording, seconds in done.seconds.items():
            times = examples(list(map(str, done.turns.get(recording, []))))
            job.note(f"{recording}: {seconds:.1f} s of speech" + (f", from the voice at {times} s" if times else ""))
        return _summary(done)
    everyone = recognizer.enroll_all(folder, rate=None, **choices)
    for done in everyone:
        job.note(_summary(done) if done else f"error: '{done.speaker}' was refused. {done.error}")
    job.status = 0 if all(everyone) else FAILED
    return f"enrolled {sum(map(bool, everyone)):,} of {counted(len(everyone), 'speaker')}"


def _summary(done: "Enrolment") -> str:
    new = f"{counted(len(done.seconds), 'recording')} with {sum(done.seconds.values()):.1f} s of speech"
    summary = f"added {new} to '{done.speaker}'" if done.earlier else f"enrolled '{done.speaker}' from {new}"
    return summary + (f"; left out as repeats: {examples(done.repeated)}" if done.repeated else "")
