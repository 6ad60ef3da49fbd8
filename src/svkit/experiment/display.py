"""What a running experiment shows, and the log of each of its stages."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from svkit.engine.console import Console
from svkit.errors import UserError
from svkit.experiment.folder import LOG_START
from svkit.threads import Stopped

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")


class Display:
    """On a terminal, one progress display and the warnings. Elsewhere, every line that the stages say."""

    def __init__(self) -> None:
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

    def say(self, line: str) -> None:
        """Show a `line`. Many systems meet the same silent utterance, so a terminal gets each warning once."""
        if not self.bars:
            sys.stderr.write(f"{line}\n")
        elif (warning := line.partition(": warning: ")[2]) and warning not in self._warned:
            self._warned.add(warning)
            self.bars.console.out(line, highlight=False)

    @contextmanager
    def logged(self, log: Path, command: str) -> Iterator["StageLog"]:
        """A console for one `command`, which also writes to the file `log`. An error names that file."""
        log.parent.mkdir(parents=True, exist_ok=True)
        console = StageLog(self, log)
        log.write_text(f"{LOG_START}{command.removeprefix('svk ')}\n# started {time.ctime()}\n", encoding="utf-8")
        task = self.bars.add_task(log.stem, total=None) if self.bars else None
        console.task, outcome = task, "by a stop"
        try:
            yield console
            outcome = "with status 0"
        except UserError as error:
            console.write(f"svk: error: {error}")
            outcome = "with status 2"
            raise UserError(f"{error}\nsvk {command.split()[1]} failed. Its log is {log}") from None
        finally:
            console.write(f"# ended {time.ctime()} {outcome}")
            if self.bars and task is not None:
                self.bars.remove_task(task)


class StageLog(Console):
    def __init__(self, display: Display, path: Path) -> None:
        self.display, self.path = display, path
        self.task: TaskID | None = None
        self.lines: list[str] = []

    def write(self, line: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")

    def note(self, stage: str, message: str) -> None:
        self.lines.append(f"svk {stage}: {message}")
        self.write(self.lines[-1])
        self.display.say(self.lines[-1])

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
