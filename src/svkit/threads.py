"""One long task, such as an hour's recording, lends its parts to idle threads, and can be stopped between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Stopped(BaseException):
    """Ends work whose result nobody waits for any more."""


@dataclass
class Crew:
    """The threads of one parallel map."""

    pool: "Executor | None"
    threads: int
    check: Callable[[], None]  # raises if all the work is to end
    abandoned: bool = False
    tasks: list[None] = field(default_factory=list)  # an entry for each that is running

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Call a `function` as a task of this crew, in which `spread` has the crew's threads."""
        token = _crew.set(self)
        self.tasks.append(None)
        try:
            return function(*arguments)
        finally:
            self.tasks.pop()
            _crew.reset(token)

    def attend(self, items: Iterable[Item]) -> Iterator[Item]:
        """The `items`, for as long as the work is wanted."""
        for item in items:
            self.check()
            if self.abandoned:
                raise Stopped
            yield item


_crew: ContextVar[Crew | None] = ContextVar("crew", default=None)


def in_task() -> bool:
    """Whether the caller runs within a task of `Job.map`."""
    return _crew.get() is not None


def attended(items: Iterable[Item]) -> Iterator[Item]:
    """The `items`. Within a task of `Job.map`, they end with an exception once the work is no longer wanted."""
    return crew.attend(items) if (crew := _crew.get()) else iter(items)


def spread(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """As `map`, but within a task of `Job.map` the idle threads help. Only a few of the `items` are held at a time."""
    crew, items = _crew.get(), attended(items)
    first = deque(islice(items, 2))
    items = chain((first.popleft() for _ in range(len(first))), items)
    if not (crew and crew.pool and len(first) > 1):
        yield from map(function, items)
        return
    parts: deque[_Part] = deque()
    try:
        for item in items:
            parts.append(_Part(crew.pool, function, item))
            while len(parts) >= max(1, 2 * crew.threads // (len(crew.tasks) or 1)):
                yield _next_result(crew, parts)
        while parts:
            yield _next_result(crew, parts)
    finally:
        for part in parts:
            part.future.cancel()


def batches(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """The `items` in order, in lists that end once the sum of their `size` reaches the `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def overlapping(blocks: Iterable[np.ndarray], size: int, context: int) -> Iterator[tuple[np.ndarray, slice]]:
    """A signal that comes in `blocks`, in pieces of one `size` with some `context` on each side, whatever the blocks.

    The slice leaves out the context. Only that of the last piece, which may be a context longer, has no end.
    """
    held: list[np.ndarray] = []
    before = count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count > (end := before + size + context):
            signal = held[0] if len(held) == 1 else np.concatenate(held)
            yield signal[:end], slice(before, before + size)
            held, before = [signal[end - 2 * context :]], context
            count = len(held[0])
    yield held[0] if len(held) == 1 else np.concatenate(held or [np.zeros(0)]), slice(before, None)


def scaled(part: slice, new: int, old: int) -> slice:
    """The same `part` of a signal, where a `new` number of places stand for each `old` number."""
    return slice(part.start * new // old, part.stop and part.stop * new // old)


class _Part:
    """One call, which is made by a thread of the pool unless its owner comes to it first."""

    def __init__(self, pool: "Executor", function: Callable[[Any], Any], item: Any) -> None:
        self.waiting, self.made = [item], list[Any]()  # they are emptied, since a busy pool's queue holds on to this
        self.function = function
        self.future: Future[None] = pool.submit(self.make)

    def make(self) -> None:
        self.made.append(self.function(self.waiting.pop()))


def _next_result(crew: Crew, parts: deque[_Part]) -> Any:
    """That of the first part. The owner works instead of waiting, so a pool with no idle thread cannot block it."""
    for part in crew.attend(parts):
        if parts[0].made:
            break
        if part.waiting and part.future.cancel():
            part.make()
    first = parts.popleft()
    if not first.made:
        first.future.result()
    return first.made.pop()
