"""Write under a temporary name, then rename: readers see the old file or the whole new one."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` when the block ends without an error."""
    if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like cannot be renamed over
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name}.{socket.gethostname()}."
    _remove_orphans(path.parent, prefix)
    temporary = path.with_name(f"{prefix}{threading.get_native_id()}.{os.getpid()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Delete all that earlier writers of `path` left, for a caller who knows that none is at work."""
    for leftover in _temporaries(path.parent, f".{path.name}."):
        leftover.unlink(missing_ok=True)


def _remove_orphans(folder: Path, prefix: str) -> None:
    """Delete what killed writers on this host left behind."""
    for leftover in _temporaries(folder, prefix):
        try:
            os.kill(int(leftover.suffixes[-2][1:]), 0)
        except ProcessLookupError:
            leftover.unlink(missing_ok=True)
        except (PermissionError, ValueError):  # another user's live process, or not a name of ours
            pass


def _temporaries(folder: Path, prefix: str) -> list[Path]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a Path for every file costs too much)
    return [folder / name for name in names if name.startswith(prefix) and name.endswith(".tmp")]
