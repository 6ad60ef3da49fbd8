"""List the speakers who are enrolled with a bundle.

Each row has a name, the number of recordings and the seconds of speech, with tabs between them. svkit 0.1.0 did not
store these figures, so its speakers show `-`.

Example:
  svk list-speakers best.h5
"""

from pathlib import Path

from svkit.engine.arguments import Switch
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.speakers.commands import BUNDLE, SPEAKERS
from svkit.speakers.printing import print_json, print_row


@stage(NoSettings, BUNDLE, SPEAKERS, Switch("json", "Print a JSON list.", option=True))
def run(job: Job, settings: NoSettings, bundle: Archive, speakers: Path | None, json: bool) -> str:
    from svkit.speakers.folder import SpeakerFolder, default_folder

    folder = SpeakerFolder(speakers or default_folder(bundle.path))
    enrolled = folder.speakers(job.warn)
    if json:
        print_json(
            {"speaker": own.name, "recordings": own.recordings or None, "seconds": own.seconds} for own in enrolled
        )
    else:
        for own in enrolled:
            print_row(own.name, own.recordings or "-", f"{own.seconds:.1f}" if own.recordings else "-")
    return f"{counted(len(enrolled), 'speaker')} in {folder.path}"
