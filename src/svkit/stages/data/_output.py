"""What the stages that write data directories share."""

from collections.abc import Iterable
from pathlib import Path

from svkit.corpora.protocol import Protocol
from svkit.engine.arguments import Location
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.datadir import DataDir
from svkit.io.prepared import data_files, write_files

OUT = Location("out", "the folder to write")
ROOTS = Location(
    "root", "A folder of the corpus, searched at any depth; repeatable.", many=True, option=True, required=True
)


def save_protocol(job: Job, out: Path, protocol: Protocol) -> str:
    for note in protocol.notes:
        job.note(note)
    return summary(out, write_files(out, job.stage, protocol.files()), protocol.describe())


def save_data(job: Job, out: Path, data: DataDir, inputs: Iterable[DataDir]) -> str:
    if out.exists() and any(out.samefile(source.path) for source in inputs):
        raise UserError(f"{out} is both an input and the output. Choose another output.")
    return summary(out, write_files(out, job.stage, data_files(data)), data.describe())


def summary(out: Path, changed: bool, description: str) -> str:
    return f"wrote {out}: {description}" if changed else f"{out} is up to date"
