"""The state of a long training, kept beside its output so that an interrupted run resumes."""

from pathlib import Path
from typing import Generic, TypeVar

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance, create_archive

State = TypeVar("State")


class Checkpoint(Generic[State]):
    """A dataclass, valid only for the same stage, settings and inputs."""

    def __init__(self, job: Job, output: Path, kind: type[State]) -> None:
        self._path = output.with_name(f".{output.name}.checkpoint")
        self._made = Provenance("checkpoint", job.stage, 1, {"key": job.key}, {})
        self._kind = kind
        job.cleanup.push(self._remove_on_success)

    def load(self) -> State | None:
        try:
            archive = Archive.open(self._path, self._made.kind)
            return archive.get(self._kind) if archive.settings == self._made.settings else None
        except UserError:
            return None

    def save(self, state: State) -> None:
        with create_archive(self._path, self._made, {}) as writer:
            writer.put("", state)

    def _remove_on_success(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._path.unlink(missing_ok=True)
