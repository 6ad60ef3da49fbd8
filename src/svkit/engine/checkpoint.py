"""The state of a long training, kept beside its output so that an interrupted run resumes."""

import math
import time
from pathlib import Path
from typing import Generic, TypeVar

from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance, create_archive

LEAST_SECONDS = 1.0  # between two saves; a small model's pass takes less time than saving it

State = TypeVar("State")


class Checkpoint(Generic[State]):
    """A dataclass, valid only for the same stage, settings and inputs."""

    def __init__(self, job: Job, output: Path, kind: type[State]) -> None:
        self._path = output.with_name(f".{output.name}.checkpoint")
        self._made = Provenance("checkpoint", job.stage, 1, {"key": job.key}, {})
        self._kind, self._saved = kind, -math.inf
        job.cleanup.push(self._remove_on_success)

    def load(self) -> State | None:
        try:
            archive = Archive.open(self._path, self._made.kind)
            return archive.get(self._kind) if archive.settings == self._made.settings else None
        except UserError:
            return None

    def save(self, state: State) -> None:
        if time.monotonic() - self._saved >= LEAST_SECONDS:
            with create_archive(self._path, self._made, {}) as writer:
                writer.put("", state)
            self._saved = time.monotonic()

    def _remove_on_success(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._path.unlink(missing_ok=True)
