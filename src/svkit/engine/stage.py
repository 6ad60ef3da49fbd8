"""A stage: its settings and arguments, and the steps around its `run` that are the same for all."""

import os
import resource
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from svkit.engine import matching
from svkit.engine.arguments import SAME, Argument, Location, ReadsArchive, ReadsData, Switch, WritesArchive, WritesFile
from svkit.engine.catalogue import command_name
from svkit.engine.job import Job
from svkit.engine.settings import to_values
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance, adopt_archive, create_archive, digest_of

Run = Callable[..., str | None]


@dataclass(frozen=True)
class Stage:
    run: Run
    settings: type
    arguments: tuple[Argument, ...]
    version: int
    heavy: bool

    @property
    def name(self) -> str:
        return "-".join(map(command_name, self.run.__module__.split(".")[3:]))

    @property
    def help(self) -> str:
        return sys.modules[self.run.__module__].__doc__ or ""

    @property
    def output(self) -> WritesArchive | None:
        return next((argument for argument in self.arguments if isinstance(argument, WritesArchive)), None)

    @property
    def speech(self) -> dict[str, str]:
        """Whose speech each input carries. If none says, it is SAME for audio and for inputs of the output's kind."""
        archives = [argument for argument in self.arguments if isinstance(argument, ReadsArchive)]
        kind = self.output.kind if self.output else None
        audio = [argument.name for argument in self.arguments if isinstance(argument, ReadsData)]
        implied = audio or [argument.name for argument in archives if argument.kinds == kind]
        return {a.name: a.speech for a in archives if a.speech} or dict.fromkeys(implied, SAME)

    def execute(self, job: Job, settings: Any, given: Mapping[str, Any]) -> None:
        """Load the arguments and run, unless the output is up to date."""
        if job.skip and self.output:
            matching.refuse_stale(Path(given[self.output.name]), self.name, to_values(settings))
            return
        self._protect_files(given)
        loaded = {
            argument.name: [argument.load(value, given) for value in _listed(argument, given)]
            for argument in self.arguments
        }
        origin = matching.shared_origin(
            archive
            for argument in self.arguments
            if isinstance(argument, ReadsArchive) and argument.related
            for archive in loaded[argument.name]
        )
        values = {argument.name: _for_run(argument, loaded[argument.name]) for argument in self.arguments}
        if self.output is None:
            with job.cleanup:
                if summary := self.run(job, settings, **values):
                    job.note(summary)
            return

        path = values[self.output.name]
        made = Provenance(self.output.kind, self.name, self.version, to_values(settings), self._inputs(loaded, path))
        if not job.force and _already_made(job, path, made):
            return
        job.key = digest_of([self.name, self.version, made.settings, matching.input_digests(made)])
        started = time.perf_counter()
        with job.cleanup, create_archive(path, made, origin) as writer:
            summary = self.run(job, settings, **values | {self.output.name: writer})
        job.note(f"wrote {path}: {summary} ({time.perf_counter() - started:.1f} s, {_peak_megabytes():,} MB)")

    def _inputs(self, loaded: dict[str, list[Any]], output: Path) -> dict[str, list[dict[str, str]]]:
        inputs: dict[str, list[dict[str, str]]] = {}
        for argument in self.arguments:
            for item in loaded[argument.name]:
                if digest := argument.digest(item):
                    entry = {"digest": digest}
                    if isinstance(item, Archive):
                        entry["path"] = os.path.relpath(item.path.resolve(), output.parent.resolve())
                    inputs.setdefault(argument.name, []).append(entry)
        return inputs

    def _protect_files(self, given: Mapping[str, Any]) -> None:
        """An output never replaces an input, and a text file or a plot never replaces an archive."""
        paths = [
            (argument, Path(value))
            for argument in self.arguments
            if isinstance(argument, Location)
            for value in _listed(argument, given)
            if isinstance(value, str | Path) and Path(value).is_file()
        ]
        for argument, output in paths:
            if isinstance(argument, WritesArchive | WritesFile):
                if any(other is not argument and output.samefile(path) for other, path in paths):
                    raise UserError(f"{output} is both an input and the output. Choose another output.")
                if isinstance(argument, WritesFile) and h5py.is_hdf5(output):
                    raise UserError(f"{output} is an HDF5 file, and would be lost. Choose another output.")


def stage(settings: type, *arguments: Argument, version: int = 1, heavy: bool = False) -> Callable[[Run], Stage]:
    """Make `run(job, settings, **arguments)` a stage. It returns its summary; its module's docstring is its help.

    Raise `version` when the same settings and inputs start to give another result. A `heavy` stage takes
    --cluster.
    """
    return lambda run: Stage(run, settings, arguments, version, heavy)


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _listed(argument: Argument, given: Mapping[str, Any]) -> list[Any]:
    value = given.get(argument.name)
    return [] if value is None else list(value) if argument.many else [value]


def _for_run(argument: Argument, loaded: list[Any]) -> Any:
    if isinstance(argument, Switch):
        return any(loaded)
    return loaded if argument.many else next(iter(loaded), None)


def _already_made(job: Job, path: Path, made: Provenance) -> bool:
    """True when `path` now holds the result: because it did, or because --reuse found it."""
    if path.exists():
        try:
            existing = Archive.open(path, made.kind)
        except UserError as error:
            raise UserError(f"{error} It stands where the output goes; --force replaces it.") from None
        changes = matching.changes(existing, made)
        if not changes:
            if existing.inputs != made.inputs:  # the same inputs have moved, and its history must find them
                adopt_archive(existing, path, made.inputs)
            job.note(f"{path} is up to date")
            return True
        job.note(f"redoing {path}: {'; '.join(changes)}")
    if job.reuse and (match := matching.find_match(job.reuse, made)):
        adopt_archive(match, path, made.inputs)
        job.note(f"reused {match.path} as {path}")
        return True
    return False
