"""Prepared networks are kept on disk, since preparing one takes far longer than comparing two recordings."""

import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_128

CHECKSUM_BYTES = 16
KEPT = 16  # files; an upgrade leaves the old ones unused
TURN = threading.Lock()  # a recipe's stages start side by side, and would each prepare the same network


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "svkit", "networks")


def cached(key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns. A file that is missing, damaged or cannot be written only costs the time to make it.

    Args:
        key: everything that the result depends on, but for the code of this package.
        make: computes the result.
    """
    path = cache_folder() / xxh3_128(key.encode() + _code()).hexdigest()
    with TURN:
        with suppress(OSError), path.open("rb", buffering=0) as file:
            checksum, content = file.read(CHECKSUM_BYTES), file.readall()
            if xxh3_128(content).digest() == checksum:
                return content
        content = make()
        with suppress(OSError):
            _store(path, xxh3_128(content).digest() + content)
        return content


def _code() -> bytes:
    package = Path(__file__).parent
    sources = [*sorted(package.rglob("*.py")), package.parent / "frontend" / "fbank.py"]
    return b"".join(path.read_bytes() for path in sources)


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(content)
        Path(scratch, path.name).replace(path)
    for old in sorted(filter(Path.is_file, path.parent.iterdir()), key=os.path.getmtime)[:-KEPT]:
        old.unlink()
