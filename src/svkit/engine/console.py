"""Everything that is not a result goes to stderr."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def note(stage: str, message: str) -> None:
    print(f"svk {stage}: {message}", file=sys.stderr)


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Pass the items on, under a progress bar when stderr, or the descriptor in SVK_PROGRESS_FD, is a terminal."""
    descriptor = int(os.environ.get("SVK_PROGRESS_FD", 2))  # a recipe sends stderr to a log
    if total < 2 or not label or not os.isatty(descriptor):
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    with open(descriptor, "w", closefd=False) as terminal:
        yield from track(items, label, total=total, transient=True, console=Console(file=terminal))
