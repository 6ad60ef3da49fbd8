"""An experiment's folder: what it is for, one recipe at a time, and no results that are out of date."""

import fcntl
import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from svkit.atomic import replacing
from svkit.engine.command import place
from svkit.engine.recipe import is_running, recipe_process
from svkit.errors import UserError, examples
from svkit.io.digests import digest_of
from svkit.report.summary import LEAKS, REPORT_FILES, recorded_files

CONFIG, SCRIPT, RUNS = "config.yaml", "commands.sh", "runs.tsv"
STATE, WARNINGS, PREVIOUS = "state/experiment.json", "state/warnings.txt", "previous"
JOURNAL = "state/journal"  # a line for each entry that STATE does not have yet
RESULTS = (*REPORT_FILES, "submission.txt")
LOG_START = "# svk "


@dataclass
class Folder:
    path: Path
    _held: bool = False  # this process has the lock

    @cached_property
    def state(self) -> dict[str, Any]:
        """The plan, and what has been made. `save` writes it."""
        try:
            state: dict[str, Any] = json.loads((self.path / STATE).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            state = {}
        except ValueError:
            raise UserError(f"{self.path / STATE} is damaged. Delete it, and run the recipe again.") from None
        with suppress(OSError, ValueError):  # there is none, or its last line was cut short
            for name, key, value in map(json.loads, (self.path / JOURNAL).read_bytes().splitlines()):
                state.setdefault(name, {})[key] = value
        return state

    def record(self, name: str) -> dict[str, Any]:
        """The part of the state that has this `name`."""
        part: dict[str, Any] = self.state.setdefault(name, {})
        return part

    def save(self) -> None:
        _write(self.path / STATE, json.dumps(self.state))
        (self.path / JOURNAL).unlink(missing_ok=True)

    def save_entry(self, name: str, key: str) -> None:
        """Save one `key` of the record `name`. To save all after each archive would take too long in a sweep."""
        with (self.path / JOURNAL).open("a", encoding="utf-8") as file:
            file.write(json.dumps([name, key, self.record(name)[key]]) + "\n")

    def name_of(self, path: str | Path) -> str:
        """A `path` from this folder if it lies inside, so that it moves with it, and else from the root."""
        own, top = place(path), place(self.path)
        return str(own.relative_to(top) if own.is_relative_to(top) else own)

    def refuse_foreign(self, configs: list[Path]) -> None:
        """Stop if this is no experiment, but has files that one would replace. The user's `configs` are safe."""
        if self.path.is_file():
            raise UserError(f"{self.path} is a file. --exp takes a folder.")
        if self.state or self._has_our_logs():
            return
        names = [CONFIG, SCRIPT, RUNS, LEAKS, PREVIOUS, "log/*.log", *RESULTS]
        found = [
            path for name in names for path in self.path.glob(name) if path.resolve() not in map(Path.resolve, configs)
        ]
        if found:
            raise UserError(
                f"{self.path} is no experiment folder, and holds files that a recipe would replace: "
                f"{examples([path.relative_to(self.path) for path in found])}. Choose another --exp."
            )

    def is_users(self, name: str) -> bool:
        """Whether the file `name` is there, and is not as an experiment wrote it."""
        if not (path := self.path / name).is_file():
            return False
        text = path.read_text(encoding="utf-8", errors="replace")
        if name in self.record("written"):
            return bool(self.record("written")[name] != digest_of(text))
        return not (text.startswith("extends: []\nrecipe:") and "plan" not in self.state and self._has_our_logs())

    def write(self, name: str, text: str) -> Path | None:
        """Give the file `name` this `text`. A version that the user edited moves to the path that is returned."""
        path, kept = self.path / name, None
        if self.is_users(name):
            kept = next(new for n in count(1) if not (new := path.with_stem(f"{path.stem}.edited-{n}")).exists())
            path.rename(kept)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            _write(path, text)
        self.record("written")[name] = digest_of(text)
        self.save()
        return kept

    def results(self, inside: str = "") -> list[Path]:
        """The files of the last report, at the top or `inside` a folder."""
        folder = self.path / inside
        return sorted(path for name in {*RESULTS, *recorded_files(folder)} if (path := folder / name).exists())

    def put_results_away(self) -> None:
        """So that they are not taken for those of a run that fails or stops early."""
        for path in self.results():
            (self.path / PREVIOUS).mkdir(exist_ok=True)
            path.replace(self.path / PREVIOUS / path.name)

    def take_results_back(self) -> None:
        for path in self.results(PREVIOUS):
            path.replace(self.path / path.name)
        with suppress(OSError):
            (self.path / PREVIOUS).rmdir()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One recipe at a time, and in it one command at a time that changes the state."""
        if self._held:
            yield
            return
        (self.path / STATE).parent.mkdir(parents=True, exist_ok=True)
        with self._claimed(), (self.path / STATE).with_name("turn").open("a") as turn:
            with suppress(OSError):  # some file systems have no locks
                fcntl.flock(turn, fcntl.LOCK_EX)  # the last command of a killed recipe may still be ending
            vars(self).pop("state", None)  # the last holder may have changed it
            self._held = True
            try:
                yield
            finally:
                self._held = False

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        """By a link whose target names the holder; making a link is atomic, on NFS too. A recipe removes its own."""
        lock, recipe = self.path / ".lock", recipe_process()
        me = f"{socket.gethostname()}:{recipe or os.getpid()}"
        while True:
            try:
                lock.symlink_to(me)
                break
            except FileExistsError:
                holder = str(lock.readlink())
            if recipe and holder == me:
                break
            host, _, process = holder.rpartition(":")
            if host != socket.gethostname() or is_running(int(process)):
                raise UserError(
                    f"another recipe is running in {self.path} ({holder}). Wait, or if it is gone, delete {lock}."
                )
            lock.unlink(missing_ok=True)
        try:
            yield
        finally:
            if not recipe:
                lock.unlink(missing_ok=True)

    def _has_our_logs(self) -> bool:
        """This is how the folders of svkit 0.1, which have no state, are known."""
        for log in self.path.glob("log/*.log"):
            with log.open("rb") as file:
                if file.readline().startswith(LOG_START.encode()) and file.readline().startswith(b"# started "):
                    return True
        return False


def _write(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            temporary.chmod(temporary.stat().st_mode | 0o111)
