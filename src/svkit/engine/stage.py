"""A stage: its settings and arguments, and the steps around its `run` that are the same for all."""

import inspect
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from svkit.engine import matching
from svkit.engine.arguments import (
    AUDIO_ROOT,
    LINKS,
    SAME,
    Argument,
    Entry,
    Location,
    ReadsArchive,
    ReadsData,
    Switch,
    WritesArchive,
    WritesFile,
)
from svkit.engine.job import Job
from svkit.engine.settings import stored_values, to_values
from svkit.engine.source import plugins_of, source_digest
from svkit.errors import UserError
from svkit.io.archive import Archive, DamagedArchive
from svkit.io.digests import digest_of
from svkit.io.writer import Provenance, adopt_archive, create_archive
from svkit.registry import Registry

StageFunction = Callable[..., str | None]
Call = tuple[Job, Any, Mapping[str, Any]]  # one run of a stage, with its settings and its arguments
Together = Callable[[list[Any]], list[str]]
Describe = Callable[[Argument, Any], Entry | None]

SHIPPED = "svkit.stages."


@dataclass(frozen=True)
class Stage:
    run: StageFunction
    settings: type
    arguments: tuple[Argument, ...]
    version: int
    heavy: bool
    threads: bool = False
    together: Together | None = None

    @property
    def words(self) -> list[str]:
        """The command after `svk`. It comes from the file's name, or from the function's if that is not `run`."""
        module, function = self.run.__module__, self.run.__name__
        if module.startswith(SHIPPED):
            return list(map(command_name, module.split(".")[3:]))
        return [command_name(module.rpartition(".")[2] if function == "run" else function)]

    @property
    def name(self) -> str:
        return "-".join(self.words)

    @property
    def module(self) -> str:
        """Where its code starts: its own file, or the plugin that added it."""
        return self.run.__module__ if self.run.__module__.startswith(SHIPPED) else ADDED_STAGES.module_of(self.name)

    @property
    def help(self) -> str:
        return inspect.getdoc(self.run) or sys.modules[self.run.__module__].__doc__ or ""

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
        """Load the `given` arguments and run, unless the output is up to date."""
        if self.output is None:
            values = self._load(settings, given)
            self._origin(values)
            with job.cleanup:
                if summary := self.run(job, settings, **values):
                    job.note(summary)
        else:
            self.make([(job, settings, given)])

    def make(self, calls: Iterable[Call]) -> None:
        """Write the archive of each of the `calls`, unless it is up to date."""
        assert self.output
        started, running = time.perf_counter(), []
        with ExitStack() as outputs:
            for job, settings, given in calls:
                values = self._load(settings, given)
                origin, path = self._origin(values), values[self.output.name]
                made = self.provenance(settings, values, lambda argument, loaded: argument.entry(loaded))
                made = replace(made, kind=self._kind(values))
                if job.force or not _already_made(job, path, made):
                    job.key = digest_of(
                        [self.name, self.version, made.code, made.settings, matching.input_digests(made)]
                    )
                    outputs.enter_context(job.cleanup)
                    writer = outputs.enter_context(create_archive(path, made, origin))
                    running.append((job, settings, values | {self.output.name: writer}))
            summaries = self._run_all(running)
        cost = f"{time.perf_counter() - started:.1f} s, {_peak_megabytes():,} MB"
        for (job, _, values), summary in zip(running, summaries, strict=True):
            job.note(f"wrote {values[self.output.name].path}: {summary} ({cost})")

    def provenance(self, settings: Any, given: Mapping[str, Any], describe: Describe, skip: bool = False) -> Provenance:
        """What a run on the `given` arguments would record. `describe` gives the entry for one argument's value.

        Settings that name a file have a method `watched`, which gives its digest. That file may be gone if we `skip`.
        """
        inputs: dict[str, list[Entry]] = {}
        for argument in self.arguments:
            for entry in (describe(argument, value) for value in argument.listed(given)):
                if entry is not None:
                    inputs.setdefault(argument.name, []).append(self._seen_from_output(entry, given))
        if hasattr(settings, "watched"):
            with suppress(*[UserError] if skip else []):
                inputs |= {name: [{"digest": digest}] for name, digest in settings.watched().items()}
        kind, code = self.output.kind if self.output else "", source_digest(self.module)
        return Provenance(kind, self.name, self.version, to_values(settings), inputs, code, plugins_of(self.module))

    def _seen_from_output(self, entry: Entry, given: Mapping[str, Any]) -> Entry:
        """With relative paths, so that an experiment can move."""
        if "folder" in entry:
            root = Path(given.get(AUDIO_ROOT.name) or ".")
            entry = entry | {"audio_root": str(root.resolve()), "place": str(Path(entry["folder"]).resolve())}
        start = Path(given[self.output.name]).parent.resolve() if self.output else Path.cwd()
        return entry | {key: os.path.relpath(Path(entry[key]).resolve(), start) for key in LINKS if key in entry}

    def changes_if_skipped(self, made: Archive | Provenance, wanted: Provenance) -> list[str]:
        """Why what was `made` cannot stand for the `wanted` run. An import may, and so may a release's archive."""
        if made.stage != self.name:
            return []
        settings, inputs = stored_values(self.settings, made.settings), dict(made.inputs)
        for name in made.inputs.keys() - wanted.inputs.keys() - {argument.name for argument in self.arguments}:
            del inputs[name]  # a watched file that is gone
        stored = replace(made, settings=settings, inputs=inputs, code=made.code or wanted.code)
        return matching.changes(stored, wanted)

    def _run_all(self, running: list[Any]) -> Sequence[str | None]:
        if self.together and len(running) > 1:
            return self.together(running)
        return [self.run(job, settings, **values) for job, settings, values in running]

    def _load(self, settings: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as `run` takes them."""
        self._protect_files(given)
        known = {**given, **to_values(settings)}
        return {
            argument.name: _for_run(argument, [argument.load(value, known) for value in argument.listed(given)])
            for argument in self.arguments
        }

    def _kind(self, values: Mapping[str, Any]) -> str:
        """An output that may be of several kinds has that of the input whose speech it describes."""
        assert self.output
        sources = (values[name] for name, whose in self.speech.items() if whose == SAME)
        source = next(sources, None) if "|" in self.output.kind else None
        return (source[0] if isinstance(source, list) else source).kind if source else self.output.kind

    def _origin(self, values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        related = [argument for argument in self.arguments if isinstance(argument, ReadsArchive) and argument.related]
        return matching.shared_origin(archive for argument in related for archive in argument.listed(values))

    def _protect_files(self, given: Mapping[str, Any]) -> None:
        """An output never replaces an input, and a text file or a plot never replaces an archive."""
        paths = [
            (argument, Path(value))
            for argument in self.arguments
            if isinstance(argument, Location)
            for value in argument.listed(given)
            if isinstance(value, str | Path) and Path(value).is_file()
        ]
        for argument, output in paths:
            if isinstance(argument, WritesArchive | WritesFile):
                if any(other is not argument and output.samefile(path) for other, path in paths):
                    raise UserError(f"{output} is both an input and the output. Choose another output.")
                if isinstance(argument, WritesFile) and h5py.is_hdf5(output):
                    raise UserError(f"{output} is an HDF5 file, and would be lost. Choose another output.")


ADDED_STAGES: Registry[Stage] = Registry("stage", __name__)


def stage(
    settings: type,
    *arguments: Argument,
    version: int = 1,
    heavy: bool = False,
    threads: bool = False,
    together: Together | None = None,
) -> Callable[[StageFunction], Stage]:
    """Make `run(job, settings, **arguments)` a stage. It returns its summary.

    Its docstring, or else its module's, is its help. `settings` is a frozen dataclass whose fields come from
    `setting`, and `arguments` are its inputs and outputs. A `heavy` stage takes --cluster. One without an archive
    takes --threads if it says `threads`. An edit to the code is noticed by itself; raise `version` when the result
    changes for another reason, such as a library outside svkit.

    A stage whose runs can share work gives a function `together`. In an experiment it gets the (job, settings,
    arguments) of all the runs that are ready, and returns their summaries. Each must get the same bits as from `run`.
    """

    def declare(run: StageFunction) -> Stage:
        declared = Stage(run, settings, arguments, version, heavy, threads, together)
        return declared if run.__module__.startswith(SHIPPED) else ADDED_STAGES.add(declared.name)(declared)

    return declare


def command_name(identifier: str) -> str:
    """A Python name as a command or a flag spells it."""
    return identifier.rstrip("_").replace("_", "-")


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _for_run(argument: Argument, loaded: list[Any]) -> Any:
    if isinstance(argument, Switch):
        return any(loaded)
    return loaded if argument.many else next(iter(loaded), None)


def _already_made(job: Job, path: Path, made: Provenance) -> bool:
    """True when `path` now holds the result: because it did, or because --reuse found it."""
    if path.exists():
        try:
            existing = Archive.open(path, made.kind)
            changes, edited = matching.changes(existing, made), existing.edited
        except DamagedArchive:
            changes, edited = ["it is damaged"], False
        except UserError as error:
            raise UserError(f"{error} It stands where the output goes; --force replaces it.") from None
        if not changes:
            if matching.inputs_moved(existing, made):  # its history must find them
                adopt_archive(existing, path, made.inputs)
            job.note(f"{path} is up to date" + ", and keeps the edits that were made to it" * edited)
            return True
        if edited:
            raise UserError(
                f"{path} is out of date: {'; '.join(changes)}. It has been edited since it was made, so it is kept. "
                "Undo the change, or delete the file, or give --force."
            )
        job.note(f"redoing {path}: {'; '.join(changes)}")
    if job.reuse and (match := matching.find_match(job.reuse, made)):
        adopt_archive(match, path, made.inputs)
        job.note(f"reused {match.path} as {path}")
        return True
    return False
