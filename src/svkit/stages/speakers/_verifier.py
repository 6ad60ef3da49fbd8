"""Enrolling speakers with a bundle, and deciding whether a recording is theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from svkit.backend.calibration import Calibration
from svkit.engine.arguments import Location, ReadsArchive
from svkit.errors import UserError, suggestion
from svkit.io.archive import Archive
from svkit.io.datadir import MAX_ID
from svkit.io.writer import Provenance, create_archive, digest_of
from svkit.stages.features._settings import AudioSettings
from svkit.stages.speakers._replay import Replay

BUNDLE = ReadsArchive("bundle", "from svk bundle", "bundle")
SPEAKERS = Location("speakers", "The folder of enrolled speakers; by default, BUNDLE.speakers.", option=True)


@dataclass(frozen=True)
class Verdict:
    speaker: str
    llr: float  # the calibrated natural-log likelihood ratio
    accepted: bool
    scores: dict[str, float]  # each system's, before calibration

    def __bool__(self) -> bool:
        """So that `if verify(...)` cannot let an impostor in."""
        return self.accepted


class Verifier:
    """A bundle and its folder of speakers. They are kept apart, so that passing a bundle on gives no voice away."""

    def __init__(self, bundle: Archive, folder: Path | None, audio: AudioSettings) -> None:
        self.bundle, self.audio = bundle, audio
        self.folder = folder or bundle.path.with_name(f"{bundle.path.name}.speakers")

    def enroll(self, speaker: str, files: Sequence[Path], replace: bool) -> Path:
        speaker = _name(speaker)
        path = self._path(speaker)
        if not files:
            raise UserError(f"There is no recording to enrol '{speaker}' from.")
        if path.exists() and not replace:
            raise UserError(f"'{speaker}' is enrolled already, in {path}. To start anew, give --replace.")
        made = Provenance("speaker", "enroll", 1, {"speaker": speaker}, {"bundle": [{"digest": self.bundle.digest}]})
        with Replay.of(self.bundle, speaker, files, self.audio) as replay:
            results = {name: replay.result(name) for name in replay.enrolment_results()}
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with create_archive(path, made, {}) as writer:
                for name, result in results.items():
                    writer.pack(name, result)
        return path

    def verify(self, file: Path, speaker: str | None, threshold: float) -> list[Verdict]:
        """The verdict on one speaker, or on all, the likeliest first."""
        calibration, verdicts = self.bundle.get(Calibration, "calibration"), []
        systems, outputs = self.bundle.read("systems").tolist(), self.bundle.read("outputs").tolist()
        enrolled = self._enrolled(speaker)
        with Replay.of(self.bundle, "?", [file], self.audio) as replay:
            for archive in enrolled:
                replay.use_speaker(archive.member)
                scores = np.array([replay.result(name).read("scores")[0] for name in outputs])
                llr = float(calibration(scores))
                raw = dict(zip(systems, scores.tolist(), strict=True))
                verdicts.append(Verdict(archive.settings["speaker"], llr, llr >= threshold, raw))
        return sorted(verdicts, key=lambda verdict: (-verdict.llr, verdict.speaker))

    def _enrolled(self, speaker: str | None) -> list[Archive]:
        if speaker is not None and (path := self._path(_name(speaker))).exists():
            archives = [Archive.open(path, "speaker")]
        else:
            archives = [Archive.open(path, "speaker") for path in sorted(self.folder.glob("[!.]*.h5"))]
            if not archives:
                raise UserError(f"No speaker is enrolled in {self.folder}. Run `svk enroll` first.")
            if speaker is not None:
                names = [archive.settings["speaker"] for archive in archives]
                raise UserError(f"'{speaker}' is not enrolled in {self.folder}. {suggestion(speaker, names)}")
        for archive in archives:
            if archive.inputs["bundle"][0]["digest"] != self.bundle.digest:
                raise UserError(
                    f"'{archive.settings['speaker']}' was enrolled with another bundle than {self.bundle.path} is now. "
                    f"Enrol again with --replace, or delete {archive.path}."
                )
        return archives

    def _path(self, speaker: str) -> Path:
        """A name may hold any character, and may differ from another only in case."""
        readable = "".join(letter if letter.isalnum() else "_" for letter in speaker[:40])
        return self.folder / f"{readable}-{digest_of(speaker)[:16]}.h5"


def _name(text: str) -> str:
    name = normalize("NFC", text.strip())
    if not name or len(name) > MAX_ID or not name.isprintable():
        raise UserError(f"A speaker's name has 1 to {MAX_ID} printable characters, unlike {text[:80]!r}.")
    return name
