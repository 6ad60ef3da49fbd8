"""`svk bundle`, `svk enroll` and `svk verify` as Python functions. Mistakes raise `UserError`."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import scipy.linalg  # noqa: F401 (the kernels use its BLAS, which must be loaded to be limited)
from threadpoolctl import threadpool_limits

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings, definitions
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.stages.features._settings import AudioSettings
from svkit.stages.speakers._verifier import Verdict, Verifier
from svkit.stages.speakers.bundle import run as bundle_stage

__all__ = ["UserError", "Verdict", "bundle", "enroll", "rank", "verify"]

File = str | PathLike[str]


def bundle(scores: File, path: File) -> None:
    """Pack the system that made a score archive into one file."""
    with threadpool_limits(1):
        bundle_stage.execute(Job("bundle", quiet=True), NoSettings(), {"scores": Path(scores), "bundle": Path(path)})


def enroll(
    bundle: File,
    speaker: str,
    audio: File | Iterable[File],
    *,
    replace: bool = False,
    speakers: File | None = None,
    channel: str | None = None,
) -> None:
    """Enrol a speaker from one or more recordings, into the folder `speakers` (by default, BUNDLE.speakers)."""
    files = [Path(audio)] if isinstance(audio, str | PathLike) else [Path(file) for file in audio]
    with threadpool_limits(1):
        _verifier(bundle, speakers, channel).enroll(speaker, files, replace)


def verify(
    bundle: File,
    audio: File,
    speaker: str,
    *,
    threshold: float = 0.0,
    speakers: File | None = None,
    channel: str | None = None,
) -> Verdict:
    """Whether a recording is of this enrolled speaker."""
    with threadpool_limits(1):
        return _verifier(bundle, speakers, channel).verify(Path(audio), speaker, threshold)[0]


def rank(
    bundle: File, audio: File, *, threshold: float = 0.0, speakers: File | None = None, channel: str | None = None
) -> list[Verdict]:
    """A verdict on every enrolled speaker, the likeliest first."""
    with threadpool_limits(1):
        return _verifier(bundle, speakers, channel).verify(Path(audio), None, threshold)


def _verifier(bundle: File, speakers: File | None, channel: str | None) -> Verifier:
    try:
        audio = (
            AudioSettings(channel=str(definitions(AudioSettings)["channel"].parse(channel)))
            if channel
            else AudioSettings()
        )
    except ValueError as error:
        raise UserError(f"channel: {error}") from None
    return Verifier(Archive.open(Path(bundle), "bundle"), Path(speakers) if speakers else None, audio)
