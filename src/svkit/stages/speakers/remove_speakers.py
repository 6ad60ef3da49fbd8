"""Delete all that is stored about enrolled speakers.

If one of the names is not enrolled, nobody is removed.

Example:
  svk remove-speakers best.h5 speaker1 speaker2
"""

from pathlib import Path

from svkit.engine.arguments import Argument
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.speakers.commands import BUNDLE, SPEAKERS


@stage(NoSettings, BUNDLE, Argument("names", "the speakers to remove", many=True), SPEAKERS)
def run(job: Job, settings: NoSettings, bundle: Archive, names: list[str], speakers: Path | None) -> str:
    from svkit.speakers.folder import SpeakerFolder, default_folder

    SpeakerFolder(speakers or default_folder(bundle.path)).remove(names)
    return f"removed {counted(len(set(names)), 'speaker')}"
