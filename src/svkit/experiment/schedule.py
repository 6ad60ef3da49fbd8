"""Running commands in one process: independent ones side by side, and those of one stage with shared work."""

import ctypes
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from svkit.atomic import remove_leftovers
from svkit.blas import one_blas_thread
from svkit.engine.command import Command, place
from svkit.engine.job import Job
from svkit.engine.parallel import thread_pool
from svkit.engine.source import source_digest
from svkit.experiment.display import Display

if TYPE_CHECKING:
    from svkit.engine.cluster import Cluster

MOST_AT_ONCE = 4  # each holds its own models, and more would only wait for HDF5's one lock
# Two threads that enter one of these packages by different modules can each get the other's half-loaded one.
LOADED_FIRST = ("svkit.jit", "scipy.linalg")
GRACE_SECONDS = 0.3  # for the running stages to stop by themselves, after Ctrl-C or `kill`


def run_together(jobs: Mapping[Command, Job], display: Display, done: Callable[[Command], None]) -> None:
    """Make the archive of each command, with the same result as in their order. The first failure stops the others.

    Args:
        jobs: The commands, each with its job.
        display: It shows and logs what they say.
        done: It is called with each command that has ended well.
    """
    waiting, threads = _earlier(jobs), max(job.threads for job in jobs.values())
    running: dict[Future[None], list[Command]] = {}
    for module in LOADED_FIRST:
        import_module(module)
    for module in {command.stage.module for command in jobs}:
        source_digest(module)  # now, or an edit during the run would be recorded for the code that is loaded
    with (
        one_blas_thread(),
        _cluster(jobs) as workers,
        display.counting(len(jobs)),
        thread_pool(threads) as pool,
        thread_pool(MOST_AT_ONCE) as stages,
    ):
        for job in jobs.values():
            job.pool, job.workers = pool, workers
        finished: set[Command] = set()
        try:
            while waiting or running:
                while len(running) < min(threads, MOST_AT_ONCE) and (batch := _take_batch(waiting, finished)):
                    running[stages.submit(_make, {command: jobs[command] for command in batch}, display)] = batch
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    for command in running.pop(future):
                        finished.add(command)
                        done(command)
                        display.advance()
        except BaseException as error:
            display.stopping.set()
            wait(running, None if isinstance(error, Exception) else GRACE_SECONDS)
            for future, command in ((future, command) for future, batch in running.items() for command in batch):
                if not future.done():
                    remove_leftovers(command.archive)
                elif not future.exception():
                    done(command)
            raise
    _return_free_memory()


def _earlier(jobs: Mapping[Command, Job]) -> dict[Command, set[Command]]:
    """For each command, the earlier ones that write what it reads, or that use what it writes."""
    writer: dict[Path, Command] = {}
    users: dict[Path, set[Command]] = {}
    earlier = {}
    for command, job in jobs.items():
        output, inputs = place(command.archive), [*command.inputs, *([place(job.reuse)] if job.reuse else [])]
        earlier[command] = {writer[path] for path in inputs if path in writer} | users.get(output, set())
        writer[output] = command
        for path in (output, *inputs):
            users.setdefault(path, set()).add(command)
    return earlier


def _take_batch(waiting: dict[Command, set[Command]], finished: set[Command]) -> list[Command]:
    """The first command that is ready, with those of its stage that it can share work with."""
    ready = (command for command, earlier in waiting.items() if earlier <= finished)
    first = next(ready, None)
    if first is None:
        return []
    batch = [first, *(other for other in ready if other.stage is first.stage)] if first.stage.together else [first]
    for command in batch:
        del waiting[command]
    return batch


def _make(batch: dict[Command, Job], display: Display) -> None:
    with display.logged(batch):
        next(iter(batch)).stage.make([(job, command.settings, command.given) for command, job in batch.items()])


def _cluster(jobs: Mapping[Command, Job]) -> AbstractContextManager["Cluster | None"]:
    """One for all the commands, so that its workers queue once."""
    file = next((job.cluster for job in jobs.values() if job.cluster), None)
    if file is None:
        return nullcontext()
    from svkit.engine.cluster import connect

    return connect(file)


def _return_free_memory() -> None:
    """glibc keeps what each thread has freed, and the report would come on top of that."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
