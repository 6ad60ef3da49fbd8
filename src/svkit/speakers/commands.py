"""What the commands on single recordings share: their arguments, and the recognizer that those describe."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svkit.engine.arguments import Argument, Location, ReadsArchive, Switch
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.extraction.settings import AudioSettings
from svkit.io.archive import Archive

if TYPE_CHECKING:
    from svkit.speakers.bundles import Bundle
    from svkit.speakers.recognizer import Recognizer

REJECTED, FAILED = 1, 2  # exit statuses

BUNDLE = ReadsArchive("bundle", "from svk bundle", "bundle")
AUDIO = Argument("audio", "recordings, folders of them, or data directories", many=True)
SPEAKERS = Location("speakers", "The folder of enrolled speakers; by default, BUNDLE.speakers.", option=True)
JSON = Switch("json", "Print a JSON list, which also has the scores before calibration.", option=True)


@dataclass(frozen=True)
class DecisionSettings(AudioSettings):
    threshold: str = setting(
        "auto", "Accept from this ratio on. `auto` is 1.8 against one speaker, and grows with their number."
    )
    false_accepts: str = setting("", "Set the threshold from the share of strangers that may get in, such as 0.1%.")

    @property
    def asked(self) -> dict[str, Any]:
        """The two as a recognizer takes them."""
        return {"threshold": self.threshold, "false_accepts": self.false_accepts}


def warn_of_threshold(job: Job, recognizer: "Recognizer", thresholds: list[float]) -> None:
    """Tell the `job` if most of the `thresholds` are higher than the `recognizer`'s calibration can vouch for."""
    highest = recognizer.bundle.calibration.bounds[1]
    if 2 * sum(threshold > highest for threshold in thresholds) > len(thresholds):
        job.warn(
            f"the threshold is above {highest:.1f}, the highest ratio that the calibration's speakers support, so "
            "true speakers will often be missed. Calibrate on more speakers."
        )


def open_recognizer(
    job: Job,
    settings: AudioSettings,
    bundle: "Archive | Bundle",
    speakers: Path | None = None,
    audio_root: Path | None = None,
    allow_pipes: bool = False,
) -> "Recognizer":
    """A recognizer for the `bundle` and its `speakers` that reports through the `job`.

    The `settings` say how to read audio; `audio_root` and `allow_pipes` are for data directories.
    """
    from svkit.speakers.recognizer import Recognizer

    recognizer = Recognizer(bundle, speakers, channel=settings.channel, raw=settings.raw)
    recognizer.job = job
    recognizer.finder = replace(recognizer.finder, audio_root=audio_root, allow_pipes=allow_pipes, warn=job.warn)
    return recognizer
