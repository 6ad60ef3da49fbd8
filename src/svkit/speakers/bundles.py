"""A bundle: a fitted system and its calibration, made from an experiment or from a network alone."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.backend.calibration.company import Company
from svkit.backend.calibration.placing import Placed
from svkit.engine.job import Job
from svkit.errors import UserError, counted, examples
from svkit.frontend.speech import LEAST_SECONDS
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.lists.datadir import Utterance
from svkit.speakers.calibration import BundleCalibration, Speech
from svkit.speakers.calibration_shipped import ShippedCalibration, read_calibration
from svkit.speakers.enrolled import Enrolled
from svkit.speakers.folder import SpeakerFolder, default_folder
from svkit.speakers.listening import Heard, described, score_signals, speech_of
from svkit.speakers.speaker_files import fits
from svkit.systems.describers import Arrays
from svkit.systems.lineage import write_lineages
from svkit.systems.system import FittedSystem

if TYPE_CHECKING:
    from svkit.speakers.experiment_audio import ExperimentAudio

LEAST_SECONDS_UNCALIBRATED = 0.35


@dataclass(frozen=True)
class Bundle:
    system: FittedSystem
    calibration: BundleCalibration | ShippedCalibration
    # The speakers of the last call, as they were placed. A service asks about the same ones again and again.
    _last: list[tuple[Arrays, Enrolled | None, Placed, Company | None]] = field(default_factory=list, compare=False)

    @classmethod
    def read(cls, archive: Archive) -> Self:
        """From an `archive` of the kind 'bundle'. The archives that it keeps stay on disk until they are needed."""
        from svkit.systems.loading import system_in

        return cls(system_in(archive), read_calibration(archive))

    @classmethod
    def calibrated_for(
        cls, job: Job, system: FittedSystem, scores: Archive, speakers: int, audio: "ExperimentAudio | None"
    ) -> Self:
        """The `system` behind an experiment's `scores`, which the `job` calibrates on `speakers`' `audio`."""
        from svkit.speakers.calibration_trials import calibrate_bundle

        return cls(
            system, calibrate_bundle(job, scores, partial(score_signals, job, system), system.rate, audio, speakers)
        )

    @classmethod
    def calibrated_on(
        cls, job: Job, system: FittedSystem, voices: Mapping[str, Sequence[Utterance]], speakers: int
    ) -> Self:
        """A network's `system`, which the `job` calibrates on at most so many `speakers` among these `voices`."""
        from svkit.speakers.calibration_trials import calibrate_on

        # In a data directory, several models may share a speaker, and an utterance.
        spoken = {u.id: u._replace(speaker=u.speaker or name) for name, own in voices.items() for u in own}
        options, score = AudioOptions(system.rate, "mix", upsample=True), partial(score_signals, job, system)
        return cls(
            system, calibrate_on(job, [spoken[id_] for id_ in sorted(spoken)], options, score, speakers=speakers)
        )

    @classmethod
    def with_shipped_calibration(cls, system: FittedSystem) -> Self:
        """A `system` from `FittedSystem.of_network`, whose network must be the default one."""
        assert system.embedder
        network = system.embedder.network
        if not (calibration := ShippedCalibration.read()).fits(network):
            flags = shlex.join(["--network", network.name, "--front-end", network.front_end])
            raise UserError(
                f"svkit has no calibration for the network {network.name}: the one that it ships fits only the default "
                "network. Calibrate this one on your own recordings, with a folder for each speaker:\n"
                f"  svk bundle {flags} --calibrate-on FOLDER my.h5\n"
                "Then use my.h5 with `svk enroll`, or with `svk same --bundle my.h5`."
            )
        return cls(system, calibration)

    @property
    def allows_for_length(self) -> bool:
        """Whether less speech gives a smaller ratio, which it does not in bundles of svkit 0.1.0."""
        return isinstance(self.calibration, ShippedCalibration) or self.calibration.fits[0].amounts is not None

    @property
    def learns(self) -> bool:
        """Whether the other enrolled speakers bear on a ratio."""
        return isinstance(self.calibration, ShippedCalibration)

    @property
    def least_seconds(self) -> float:
        """Of speech in a recording."""
        return LEAST_SECONDS if self.allows_for_length else LEAST_SECONDS_UNCALIBRATED

    def ratios(
        self, job: Job, models: Arrays, enrolled: Speech, tests: Sequence[Heard], others: Enrolled | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood ratios as speakers × tests, and the scores behind them as speakers × tests × matchers.

        Args:
            job: Shares out the work.
            models: The speakers', a row each.
            enrolled: The speech that each was enrolled from.
            tests: The recordings to try.
            others: Speakers of the same folder, from whom a bundle `learns`. They may include those of the `models`.
        """
        scores, speech = self.system.score(job, models, described(tests)), speech_of([[test] for test in tests])
        if not isinstance(self.calibration, ShippedCalibration):
            return self.calibration.ratios(scores, enrolled, speech), scores
        shipped = self.calibration
        placed, company = self._placed(shipped, models, enrolled, others)
        tested = shipped.place(self.system.test_vectors(described(tests)), speech)
        return np.where(np.isfinite(scores[..., 0]), shipped.back_end.ratios(placed, tested, company), -np.inf), scores

    def _placed(
        self, shipped: ShippedCalibration, models: Arrays, enrolled: Speech, others: Enrolled | None
    ) -> tuple[Placed, Company | None]:
        for last in self._last[:]:
            if last[0] is models and last[1] is others:
                return last[2:]
        placed, company = shipped.place(self.system.model_vectors(models), enrolled), None
        if others:
            around = shipped.place(self.system.model_vectors(others.models), others.speech)
            self._last[:] = [(models, others, placed, company := shipped.back_end.company(placed, around))]
        return placed, company

    def compare(
        self, job: Job, groups: Sequence[Sequence[Heard]], tests: Sequence[Heard]
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `ratios`, where each of the `groups` of recordings is enrolled for this once."""
        return self.ratios(job, self.system.enroll(job, list(map(described, groups))), speech_of(groups), tests)

    def write(self, writer: Writer) -> None:
        """Put all of it in the `writer`."""
        writer.put("systems", np.array(self.system.names))
        write_lineages(writer, [matcher.lineage for matcher in self.system.matchers])
        self.calibration.write(writer)


def note_folder(bundle: Path, folder: Path) -> None:
    """Record beside a `bundle` that it has speakers in another `folder` than its default, for `refuse_to_void`."""
    if folder.resolve() not in [known.resolve() for known in _folders(bundle)]:
        with suppress(OSError), _notes(bundle).open("a", encoding="utf-8", errors="surrogateescape") as file:
            file.write(f"{folder.resolve()}\n")


def refuse_to_void(bundle: Path, system: FittedSystem) -> None:
    """Stop if speakers fit the file `bundle`, and would not fit the `system` that is about to replace it."""
    if not bundle.exists():
        return
    try:
        old = Bundle.read(Archive.open(bundle, "bundle")).system
    except UserError:  # it may only lack its plugin, so take all its speakers to fit
        old = None

    def if_lost(speaker: Archive, _: str) -> str | None:
        return speaker.settings["speaker"] if not fits(speaker, system) and (not old or fits(speaker, old)) else None

    for folder in _folders(bundle):
        speakers = SpeakerFolder(folder)
        if lost := sorted(speakers.read_all(speakers.stamps(), if_lost, lambda _: None)):
            raise UserError(
                f"The new bundle has other models than {bundle}, so {counted(len(lost), 'speaker')} in {folder} would "
                f"no longer work: {examples(lost)}. Give it another name. Or give --force, and enrol them again."
            )


def _folders(bundle: Path) -> list[Path]:
    notes = _notes(bundle)
    noted = notes.read_text(encoding="utf-8", errors="surrogateescape").splitlines() if notes.is_file() else []
    return [default_folder(bundle), *map(Path, noted)]


def _notes(bundle: Path) -> Path:
    return bundle.with_name(f".{bundle.name}.folders")
