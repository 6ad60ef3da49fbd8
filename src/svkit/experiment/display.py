"""What a running experiment shows, and the log of each of its stages."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from svkit.engine.command import Command
from svkit.engine.console import Console
from svkit.engine.job import Job
from svkit.engine.recipe import recipe_folder
from svkit.errors import UserError
from svkit.experiment.folder import LOG_START, WARNINGS, Folder
from svkit.threads import Stopped

if TYPE_CHECKING:
    from rich.progress import Progress

LONGEST_NAME = 240  # of a log

T = TypeVar("T")


class Display:
    """On a terminal, one progress display and the warnings. Elsewhere, every line that the stages say."""

    def __init__(self, folder: Folder | None = None) -> None:
        self.folder = folder  # where the logs go
        self.bars: Progress | None = None
        self.stopping = Event()
        self._warned: set[str] = set()

    @contextmanager
    def counting(self, total: int) -> Iterator[None]:
        """Show how many of `total` archives are done, while the block runs."""
        if not sys.stderr.isatty():
            yield
            return
        from rich import console, progress

        columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
        counts = (progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
        with progress.Progress(*columns, *counts, console=console.Console(stderr=True), transient=True) as self.bars:
            self.bars.add_task("archives", total=total)
            yield
        self.bars = None

    def advance(self) -> None:
        if self.bars:
            self.bars.advance(self.bars.task_ids[0])

    def say(self, line: str, topic: str = "") -> None:
        """Show a `line`. A warning has a `topic`, and many systems meet the same, so each topic is shown once."""
        if topic and not self._is_new(" ".join(topic.split())):
            return
        if not self.bars:
            sys.stderr.write(f"{line}\n")
        elif topic:
            self.bars.console.out(line, highlight=False)

    def run(self, command: Command, job: Job) -> None:
        with self.logged({command: job}):
            command.execute(job)

    @contextmanager
    def logged(self, jobs: Mapping[Command, Job]) -> Iterator[None]:
        """Give the `jobs` of some commands consoles that also write logs. An error names the first of those."""
        logs = [StageLog(self, command) for command in jobs]
        for job, log in zip(jobs.values(), logs, strict=True):
            job.console = log
        outcome = "by a stop"
        try:
            yield
            outcome = "with status 0"
        except UserError as error:
            outcome = "with status 2"
            for log in logs:
                log.write(f"svk: error: {error}")
            failed = f"\nsvk {next(iter(jobs)).stage.words[0]} failed. Its log is {logs[0].path}"
            raise UserError(f"{error}{failed if self.folder else ''}") from None
        finally:
            for log in logs:
                log.close(outcome)

    def _is_new(self, topic: str) -> bool:
        """The lines of a recipe are many processes, which share a file of what they have said."""
        said = self.folder.path / WARNINGS if self.folder and recipe_folder() else None
        if said and said.exists():
            self._warned.update(said.read_text(encoding="utf-8").splitlines())
        if topic in self._warned:
            return False
        self._warned.add(topic)
        if said:
            with said.open("a", encoding="utf-8") as file:
                file.write(f"{topic}\n")
        return True


class StageLog(Console):
    def __init__(self, display: Display, command: Command) -> None:
        self.display, folder = display, display.folder
        self.lines: list[str] = []
        name = command.stage.name
        if folder and command.stage.output:
            name = folder.name_of(command.archive).removesuffix(".h5").strip("/").replace("/", "-")[-LONGEST_NAME:]
        self.path = folder and folder.path / "log" / f"{name}.log"
        self.task = display.bars.add_task(name, total=None) if display.bars else None
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)
        self.write(f"{LOG_START}{command.text().removeprefix('svk ')}\n# started {time.ctime()}")

    def write(self, line: str) -> None:
        if self.path:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")

    def close(self, outcome: str) -> None:
        self.write(f"# ended {time.ctime()} {outcome}")
        if self.display.bars and self.task is not None:
            self.display.bars.remove_task(self.task)

    def note(self, stage: str, message: str, topic: str = "") -> None:
        self.lines.append(f"svk {stage}: {message}")
        self.write(self.lines[-1])
        self.display.say(self.lines[-1], topic)

    def check(self) -> None:
        if self.display.stopping.is_set():
            raise Stopped

    def progress(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        bars = self.display.bars
        for done, item in enumerate(items if bars else super().progress(items, total, label), 1):
            self.check()
            if bars and self.task is not None:  # a finished bar would stop its clock
                bars.update(self.task, completed=done - 1, total=total)
            yield item
