"""The lines of a recipe's script. Each runs with the experiment's config, and is remembered.

That is how `svk run` knows what the script made, and how a step that --stage skips is found to be out of date.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py

from svkit.atomic import replacing
from svkit.engine.catalogue import load_stage
from svkit.engine.command import Command, Line, place
from svkit.engine.console import Console
from svkit.engine.matching import changes
from svkit.engine.recipe import recipe_folder
from svkit.errors import UserError
from svkit.experiment.display import Display
from svkit.experiment.folder import Folder
from svkit.experiment.graph import step_of
from svkit.experiment.plan import Plan
from svkit.experiment.sweeps import runs_of, split_folder
from svkit.io.archive import Archive
from svkit.io.digests import digest_of
from svkit.io.writer import Provenance


def run_in_experiment(exp: Path, lines: list[Line]) -> None:
    """Run the `lines` with the config of the experiment `exp` below their flags, and with logs."""
    plan = Plan.read(Folder(exp))
    with nullcontext() if recipe_folder() == exp else plan.folder.locked():  # a recipe has locked it already
        script = Script(plan)
        script.note_edits(ended=not lines)
        if recipe_folder() and any(line.stage.output for line in lines):
            _refuse_idle_settings(plan)
        script.run(lines)
        for line in lines:
            for again in _for_other_splits(plan, line):
                script.run([again])


def _refuse_idle_settings(plan: Plan) -> None:
    """Before a script's first archive, and not at its `svk run`, which may be hours away."""
    if plan.folder.state.get("designed") == plan.started or not (plan.corpus / "trials").exists():
        return
    from svkit.experiment.build import NoEffect

    try:
        plan.design()
    except NoEffect:
        raise
    except UserError:  # a later line may still make what is missing
        pass
    with plan.folder.locked():
        plan.folder.state["designed"] = plan.started
        plan.folder.save()


def _for_other_splits(plan: Plan, line: Line) -> Iterator[Line]:
    """A line that prepares the corpus, once more for each further split that is swept."""
    if line.stage.words[0] != "prepare" or place(line.given["out"]) != place(plan.corpus):
        return
    for split in dict.fromkeys(run.split(plan.config) for run in runs_of(plan.config, plan.systems)):
        if split:
            flags = line.flags | {mark.key: mark.value for mark in split if mark.section == line.stage.name}
            yield line._replace(
                flags=flags, given={**line.given, "out": split_folder(plan.folder.path, split) / "data"}
            )


@dataclass
class Past:
    """The line that last wrote an archive."""

    name: str  # of the archive
    stage: str
    system: str | None
    flags: dict[str, Any]
    given: dict[str, Any]  # with paths from the experiment's folder, where they lie in it
    made: dict[str, Any]  # the archive's provenance, since it may be deleted before a later --stage
    digest: str
    optional: list[str]  # the optional stages that were on
    scorer: str = ""  # of the system
    started: int = 0  # of the recipe's last run that made it, or found it up to date
    watched: bool = False  # that run has not come to its end
    modified: int = 0  # the file's time when that run last saw it
    edit: str = ""  # its `_content` after a step of the script had changed it in place


def _read(file: Path) -> Past | None:
    try:
        return Past(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _content(path: Path) -> str:
    """The archive's digest, or the time of a file that cannot be read, as a killed step leaves one."""
    try:
        return Archive.open(path).digest
    except UserError:
        return str(_modified(path))


@dataclass
class Script:
    """The lines that have run in the folder of a `plan`."""

    plan: Plan
    _checked: set[Path] = field(default_factory=set)

    def run(self, lines: list[Line]) -> None:
        """Run one of the `lines`, or several that make archives in one process."""
        typed = {line.command(self.plan.config): line for line in lines}
        display, outputs = Display(self.plan.folder), {place(own.archive) for own in typed if own.stage.output}
        for command, line in typed.items():
            for path in set(command.inputs) - outputs:
                self.check(path)
            line.job.config = line.job.config or self.plan.config_path
            line.job.force |= bool(command.stage.output) and self._must_redo(command.archive)

        def done(command: Command) -> None:
            self._remember(command, typed[command])

        if len(typed) > 1:
            from svkit.experiment.schedule import run_together

            run_together({command: line.job for command, line in typed.items()}, display, done)
        elif typed:
            (command,) = typed
            display.run(command, lines[0].job)
            done(command)

    def rehearse(self, lines: list[Line]) -> dict[Path, tuple[Command, str]]:
        """By the archive of each of the `lines`: its command, and why that would run, if it would."""
        found: dict[Path, tuple[Command, str]] = {}
        for line in (line for line in lines if line.stage.output):
            command = line.command(self.plan.config)
            waits = (self.plan.folder.name_of(path) for path in command.inputs if path in found and found[path][1])
            reason = self._reason(command, line.job.force) or next((f"if {name} changes" for name in waits), "")
            found[place(command.archive)] = command, reason
        return found

    def made(self, path: Path) -> bool:
        """Whether a line wrote the archive that is at `path` now."""
        return path.exists() and self._past(path) is not None

    def check(self, path: Path) -> None:
        """Stop if the line that made the archive at `path`, or one before it, would now make another."""
        if place(path) in self._checked or not (past := self._past(path)):
            return
        self._checked.add(place(path))
        in_recipe = recipe_folder() is not None
        if in_recipe and past.started == self.plan.started:
            return
        command = self._command(past)
        for earlier in command.inputs:
            self.check(earlier)
        found = command.stage.changes_if_skipped(Provenance(**past.made), command.wanted())
        if past.system and self.plan.plain_systems().get(past.system) != past.scorer:
            found.append(f"the system {past.system} now needs other stages")
        if past.made["kind"] == "features":
            found += [f"{name} is now switched on" for name in self.plan.optional_stages() if name not in past.optional]
        if found:
            raise UserError(
                f"{os.path.relpath(path)} is out of date: {'; '.join(found)}. The recipe's script made it: run that "
                f"line again, from --stage {step_of(command.stage)}, or undo the change. Or delete the file, "
                "or use another --exp."
            )
        if in_recipe:
            self._save(path, past)

    def note_edits(self, ended: bool = False) -> None:
        """Before each line of a recipe, and once it has `ended`: which archives its own steps have changed in place."""
        records = map(_read, self._records.glob("*.json")) if recipe_folder() else ()
        for past in (past for past in records if past and past.watched):
            path, killed = self.plan.folder.path / past.name, past.started != self.plan.started
            changed = _modified(path) not in (0, past.modified)
            if changed and (content := _content(path)) != past.digest:
                past.edit = content
                if killed:
                    self._keep_copy(path)
            if changed or ended or killed:
                self._write(replace(past, modified=_modified(path), watched=not (ended or killed)))

    def history(self, paths: Iterable[Path]) -> list[Command]:
        """The commands that made the archives at these `paths` and their inputs, inputs first."""
        found: dict[Path, Command | None] = {}

        def visit(path: Path) -> Iterator[Command]:
            if path not in found:
                found[path] = command = self._command(past) if (past := self._past(path)) else None
                if command:
                    for earlier in command.inputs:
                        yield from visit(earlier)
                    yield command

        return [command for path in paths for command in visit(place(path))]

    def forget(self, path: Path) -> None:
        self._file(path).unlink(missing_ok=True)

    def _reason(self, command: Command, force: bool) -> str:
        if not command.archive.exists():
            return "it does not exist yet"
        if force or self.plan.is_forced(command.archive):
            return "--force"
        try:
            return "; ".join(changes(Archive.open(command.archive), command.wanted()))
        except UserError:
            return "it cannot be read"

    def _must_redo(self, path: Path) -> bool:
        """Also what a later step of the script has changed in place, since that step will run again."""
        if self.plan.is_forced(path):
            return True
        past = _read(self._file(path)) if path.is_file() else None
        return past is not None and (past.edit == _content(path) or not h5py.is_hdf5(path))

    def _keep_copy(self, path: Path) -> None:
        """After `kill -9`, nothing tells the script's edit from one that the user has made since."""
        with replacing(kept := self.plan.folder.path / "edited" / f"{path.stem}.{_modified(path)}.h5") as temporary:
            shutil.copyfile(path, temporary)
        Console().note(
            "run",
            f"warning: the last run was killed, and {path} has been changed since its line ran. That is taken for a "
            f"step of the script's, so the line will make it anew. A copy is {kept}.",
        )

    def _remember(self, command: Command, line: Line) -> None:
        if command.stage.words[0] in ("prepare", "import"):
            with self.plan.folder.locked():
                self.plan.folder.record("prepared")[command.text(self.plan.folder.path)] = True
                self.plan.folder.save()
        elif command.stage.output and command.archive.exists():
            archive = Archive.as_written(command.archive)
            own_config = line.job.config not in (None, self.plan.config_path)
            system, flags = (None, command.values) if own_config else (line.job.system, line.flags)
            given = dict(command.with_paths(self.plan.folder.name_of).given)
            name, made = self.plan.folder.name_of(command.archive), vars(Provenance.of(archive))
            optional, scorer = self.plan.optional_stages(), self.plan.plain_systems().get(system or "", "")
            past = Past(name, command.stage.name, system, flags, given, made, archive.recorded, optional, scorer)
            self._save(command.archive, past)

    def _command(self, past: Past) -> Command:
        stage, systems = load_stage(past.stage), self.plan.config.systems
        values = self.plan.config.values(past.stage, past.system if past.system in systems else None) | past.flags
        return Command(stage, values, past.given).with_paths(self.plan.folder.path.joinpath)

    def _past(self, path: Path) -> Past | None:
        """None if no line wrote it, or if something else has replaced it since."""
        past = _read(self._file(path))
        try:
            return None if past and path.exists() and Archive.open(path).recorded != past.digest else past
        except UserError:
            return None

    def _save(self, path: Path, past: Past) -> None:
        """As this run of the recipe has last seen the archive."""
        self._write(replace(past, started=self.plan.started, watched=bool(recipe_folder()), modified=_modified(path)))

    def _write(self, past: Past) -> None:
        with replacing(self._file(self.plan.folder.path / past.name)) as temporary:
            temporary.write_text(json.dumps(vars(past)))

    @property
    def _records(self) -> Path:
        return self.plan.folder.path / "state" / "lines"

    def _file(self, path: Path) -> Path:
        return self._records / f"{digest_of(self.plan.folder.name_of(path))}.json"
