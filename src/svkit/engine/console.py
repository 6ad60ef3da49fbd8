"""Everything that is not a result goes to stderr."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Console:
    """Where a stage says what it does."""

    def note(self, stage: str, message: str, topic: str = "") -> None:
        """Show what a `stage` says. In an experiment, only the first `message` on each `topic` is shown."""
        print(f"svk {stage}: {message}", file=sys.stderr)

    def check(self) -> None:
        """Raise if the stage is to stop. In the main thread, a signal does that by itself."""

    def progress(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        """Pass `total` `items` on, under a progress bar if there is a `label` and stderr is a terminal."""
        if total < 2 or not label or not sys.stderr.isatty():
            yield from items
            return
        from rich import console, progress

        yield from progress.track(items, label, total=total, transient=True, console=console.Console(stderr=True))
