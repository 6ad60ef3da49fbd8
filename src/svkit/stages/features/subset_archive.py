"""Take the features or vectors of a data directory's utterances from a larger archive.

The result is what computing them again would give, and takes the speakers and the models from DATA.

Example:
  svk subset-archive exp/vectors/all.h5 data/test exp/vectors/test.h5
"""

from dataclasses import replace

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.archive import Archive
from svkit.io.subsets import copy_rows
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.lists.labels import Labels
from svkit.report.result_options import ReadsSpeakers


@stage(
    NoSettings,
    ReadsArchive("whole", "features, or a vector for each utterance", "features|vectors", speech=SAME),
    ReadsSpeakers("data", "a folder whose utt2spk lists some of those utterances; it needs no audio"),
    WritesArchive("out", "their features or vectors", "features|vectors"),
)
def run(job: Job, settings: NoSettings, whole: Archive, data: DataDir, out: Writer) -> str:
    held, wanted = whole.get(Labels), data.labels()
    rows = held.find(wanted.ids, f"utterances in {data.path / 'utt2spk'}", whole.path)
    copy_rows(whole, rows, replace(wanted, seconds=held[rows].seconds), data.model_pairs(), out)
    return f"{len(rows):,} of {counted(len(held), 'utterance')}"
