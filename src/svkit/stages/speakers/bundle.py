"""Pack a system into one file, for decisions on new recordings.

Give a system's scores, or a pretrained network with --network. The bundle holds the front end's settings, the models
and a calibration. It holds no client: add speakers with `svk enroll`. If speakers are enrolled with the old file at
BUNDLE and would not fit the new one, it is replaced only with --force. A new calibration alone keeps them.

Example:
  svk bundle exp/scores/best.h5 best.h5
  svk bundle --network campplus voices.h5
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, Location, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.digests import digest_of
from svkit.io.writer import Writer
from svkit.networks.front_ends import FRONT_END_HELP


@dataclass(frozen=True)
class Settings:
    network: str = setting("", "In place of SCORES: a pretrained network's name or file, as for extract-embeddings.")
    front_end: str = setting("auto", FRONT_END_HELP)
    calibration_speakers: int = setting(64, "The most speakers whose audio calibrates the bundle.", minimum=2)
    without_audio: bool = setting(
        False, "If the clients' audio is gone: calibrate on the scores alone. That suits only speech of their length."
    )

    def watched(self) -> dict[str, str]:
        """The network's file takes part in the up-to-date check."""
        from svkit.networks.network import network_digest

        return {"network": network_digest(self.network)} if self.network else {}


class ReadsFolder(Location):
    def digest(self, loaded: Path) -> str:
        from svkit.corpora.search import Tree

        files = [(str(path), path.stat()) for path in Tree([loaded]).files if path.exists()]
        return digest_of([(path, status.st_size, status.st_mtime_ns) for path, status in files])


@stage(
    Settings,
    ReadsArchive("scores", "a system's scores, with the experiment still in place", "scores", optional=True),
    WritesArchive("bundle", "the system", "bundle"),
    ReadsFolder(
        "calibrate_on", "With --network: calibrate on this folder of speakers' folders, or data directory.", option=True
    ),
    Location("corpus", "With SCORES: the folder of the data directories, if it has moved.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
)
def run(
    job: Job,
    settings: Settings,
    scores: Archive | None,
    bundle: Writer,
    calibrate_on: Path | None,
    corpus: Path | None,
    audio_root: Path | None,
    allow_pipes: bool,
) -> str:
    from svkit.scoring.fusion import leaves
    from svkit.speakers.bundles import Bundle, refuse_to_void
    from svkit.speakers.experiment_audio import ExperimentAudio
    from svkit.speakers.recordings import Finder
    from svkit.systems.loading import system_behind
    from svkit.systems.system import FittedSystem

    if bool(scores) == bool(settings.network):
        raise UserError("Give either scores or a network: `svk bundle SCORES BUNDLE`, `svk bundle --network N BUNDLE`.")
    if scores and calibrate_on:
        raise UserError("--calibrate-on goes with --network. A system is calibrated on its experiment's clients.")
    system = system_behind(leaves(scores)) if scores else FittedSystem.of_network(settings.network, settings.front_end)
    if not job.force:
        refuse_to_void(bundle.path, system)

    if scores:
        audio = None if settings.without_audio else ExperimentAudio(corpus, audio_root, allow_pipes)
        made = Bundle.calibrated_for(job, system, scores, settings.calibration_speakers, audio)
    elif calibrate_on:
        voices = Finder(audio_root=audio_root, allow_pipes=allow_pipes, warn=job.warn).speakers(calibrate_on)
        made = Bundle.calibrated_on(job, system, voices, settings.calibration_speakers)
    else:
        made = Bundle.with_shipped_calibration(system)
    made.write(bundle)
    for line in made.calibration.describe():
        job.note(line)
    return counted(len(system.names), "system")
