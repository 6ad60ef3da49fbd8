"""The parallel map, on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from svkit.threads import Crew, in_task

if TYPE_CHECKING:
    from concurrent.futures import Executor

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(submit: Callable[[Task], Any], tasks: Iterable[Task], window: int) -> Iterator[Any]:
    """The results of futures in the order of their tasks. At most `window` are held, which bounds memory."""
    pending: deque[Any] = deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def thread_pool(threads: int) -> Iterator["Executor"]:
    """After Ctrl-C or `kill`, nobody waits for its threads, since one call of a large network can take seconds."""
    from concurrent.futures import ThreadPoolExecutor

    pool, interrupted = ThreadPoolExecutor(threads), False
    try:
        yield pool
    except BaseException as error:
        interrupted = not isinstance(error, Exception | GeneratorExit)
        raise
    finally:
        pool.shutdown(wait=not interrupted, cancel_futures=True)


def thread_map(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    threads: int,
    pool: "Executor | None" = None,
    check: Callable[[], None] = lambda: None,
) -> Iterator[Outcome]:
    """`function(shared, task)` for each of the `tasks`, in order, on the `pool` or on so many new `threads`.

    A task that uses `threads.spread` ends early if `check` raises, or if nobody reads the results any more.
    """
    if threads == 1 and in_task():  # that task's crew goes on helping, and stopping
        yield from (function(shared, task) for task in tasks)
        return
    if threads == 1:
        crew = Crew(None, threads, check)
        yield from (crew.run(function, shared, task) for task in tasks)
        return
    with nullcontext(pool) if pool else thread_pool(threads) as workers:
        crew = Crew(workers, threads, check)
        try:
            yield from in_order(lambda task: workers.submit(crew.run, function, shared, task), tasks, 2 * threads)
        finally:
            crew.abandoned = True


def batches(items: Iterable[Task], size: Callable[[Task], int], limit: int) -> Iterator[list[Task]]:
    """The `items` in order, in lists that end once the sum of their `size` reaches the `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
