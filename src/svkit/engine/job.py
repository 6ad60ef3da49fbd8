"""What a running stage may ask of its surroundings."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from svkit.engine.console import Console
from svkit.engine.parallel import Outcome, Shared, Task, thread_map, usable_cores
from svkit.errors import counted, examples

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from svkit.engine.cluster import Cluster


@dataclass
class Job:
    """One run of a stage. Nothing in it changes the result."""

    stage: str
    threads: int = field(default_factory=usable_cores)
    cluster: Path | None = None
    force: bool = False
    reuse: Path | None = None
    config: Path | None = None
    system: str | None = None
    quiet: bool = False
    status: int = 0  # the exit status; errors exit with 2
    key: str = ""  # the digest of the stage, its settings and its inputs
    cleanup: ExitStack = field(default_factory=ExitStack)
    # Where several stages run in one process, each has a console of its own, and they share the threads.
    console: Console = field(default_factory=Console)
    pool: "Executor | None" = None
    workers: "Cluster | None" = None  # those of `cluster`, once they are connected

    def map(
        self,
        function: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Sequence[Task],
        label: str = "",
        *,
        local: bool = False,
    ) -> Iterator[Outcome]:
        """`function(shared, task)` for each task, in order, on threads or on the cluster.

        The function is a module's own, and all three can be pickled. `shared` (a model) is sent to each
        worker once; a task says what to read. Tasks that carry their data should stay `local`.
        """
        if self.cluster and not local and len(tasks) > 1:
            results = self._connected().map(function, shared, tasks)
        else:
            results = thread_map(function, shared, tasks, self.threads, self.pool, self.console.check)
        return self.console.progress(results, len(tasks), "" if self.quiet else label)

    def note(self, message: str) -> None:
        if not self.quiet:
            self.console.note(self.stage, message)

    def warn(self, message: str, topic: str = "") -> None:
        """An experiment shows a `message` once, and of those with the same `topic` only the first."""
        if not self.quiet:
            self.console.note(self.stage, f"warning: {message}", topic or message)

    def warn_no_speech(self, ids: Collection[str], noun: str = "utterance", source: object = "") -> None:
        """Name the `ids`, if there are any. `noun` is what they are, and `source` the file that they come from."""
        if len(ids):
            text = f"no speech in {counted(len(ids), noun)}: {examples(ids, 10)}"
            self.warn(f"{source}: {text}" if source else text, topic=text.partition(": ")[2])

    def _connected(self) -> "Cluster":
        from svkit.engine.cluster import connect

        assert self.cluster
        self.workers = self.workers or self.cleanup.enter_context(connect(self.cluster))
        return self.workers
