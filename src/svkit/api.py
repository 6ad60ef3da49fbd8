"""Decisions on recordings, from Python. Mistakes raise `UserError`.

A `Recognizer` loads a bundle once. The functions are for single calls: each opens the bundle again.
"""

from numbers import Integral
from pathlib import Path

from svkit.blas import one_blas_thread
from svkit.diarization.voices import Voice
from svkit.engine.catalogue import load_stage
from svkit.engine.job import Job
from svkit.errors import NoSpeech, SeveralVoices, UnknownSpeaker, UnreadableAudio, UserError
from svkit.io.archive import Archive
from svkit.networks.embedder import Embedder
from svkit.networks.network import Network
from svkit.networks.sources import DEFAULT
from svkit.speakers.decisions import Answer, Verdict
from svkit.speakers.diarizing import voices_in
from svkit.speakers.enrolment import Enrolment
from svkit.speakers.recognizer import Rate, Recognizer, Several
from svkit.speakers.recordings import Audio, File, Finder
from svkit.speakers.speaker_files import Speaker

__all__ = [
    "Answer",
    "Enrolment",
    "NoSpeech",
    "Recognizer",
    "SeveralVoices",
    "Speaker",
    "UnknownSpeaker",
    "UnreadableAudio",
    "UserError",
    "Verdict",
    "Voice",
    "bundle",
    "diarize",
    "enroll",
    "rank",
    "verify",
]


def bundle(scores: File, path: File, *, force: bool = False, without_audio: bool = False) -> None:
    """Pack the system that made the archive `scores` into one file at `path`, as `svk bundle` does.

    With `force`, an old bundle there is replaced even if its speakers will not fit the new one. If the clients' audio
    is gone, `without_audio` calibrates on the scores alone.
    """
    stage = load_stage("bundle")
    with one_blas_thread():
        stage.execute(
            Job("bundle", force=force, quiet=True),
            stage.settings(without_audio=without_audio),
            {"scores": scores, "bundle": path},
        )


def enroll(
    bundle: File,
    speaker: str,
    audio: Several,
    *,
    add: bool = False,
    replace: bool = False,
    insist: bool = False,
    speakers: File | None = None,
    channel: str | None = None,
) -> None:
    """`Recognizer(bundle, speakers, channel=channel).enroll(speaker, audio, ...)`."""
    _recognizer(bundle, speakers, channel).enroll(speaker, audio, add=add, replace=replace, insist=insist)


def verify(
    bundle: File,
    audio: Audio,
    speaker: str,
    *,
    threshold: float | None = None,
    false_accepts: Rate = None,
    speakers: File | None = None,
    channel: str | None = None,
) -> Verdict:
    """`Recognizer(bundle, speakers, channel=channel).verify(audio, speaker, ...)`."""
    return _recognizer(bundle, speakers, channel).verify(
        audio, speaker, threshold=threshold, false_accepts=false_accepts
    )


def rank(
    bundle: File,
    audio: Audio,
    *,
    threshold: float | None = None,
    false_accepts: Rate = None,
    speakers: File | None = None,
    channel: str | None = None,
) -> list[Verdict]:
    """`Recognizer(bundle, speakers, channel=channel).rank(audio, ...)`."""
    return _recognizer(bundle, speakers, channel).rank(audio, threshold=threshold, false_accepts=false_accepts)


def diarize(
    audio: Audio, *, rate: int | None = None, num_speakers: int | None = None, network: File = DEFAULT
) -> list[Voice]:
    """Who speaks when, as in `svk diarize`: the voices in the order in which they first speak, each with its `turns`.

    Args:
        audio: One recording, as a `Recognizer` takes it. Without speech, it has no voices.
        rate: That of an array which comes without one.
        num_speakers: Their number; by default, it is found.
        network: Its name, or its file.
    """
    if num_speakers is not None and not (isinstance(num_speakers, Integral) and num_speakers > 0):
        raise UserError(f"num_speakers is {num_speakers!r}. Give a whole number from 1, or None to have it found.")
    recording = Finder().recording(audio, rate)
    with one_blas_thread():
        embedder = Embedder(Network.load(network if isinstance(network, str) else Path(network)))
        return voices_in(embedder, recording, num_speakers)


def _recognizer(bundle: File, speakers: File | None, channel: str | None) -> Recognizer:
    return Recognizer(Archive.open(Path(bundle), "bundle"), speakers, channel=channel)
