"""Prepared networks are kept on disk, since preparing one takes far longer than comparing two recordings."""

import json
import os
import platform
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from svkit.cache import cache_folder
from svkit.networks.front_ends import is_shipped

CHECKSUM_BYTES = 16
KEPT = 16  # files; an upgrade leaves the old ones unused
TURN = threading.Lock()  # a recipe's stages start side by side, and would each prepare the same network


def prepared(content: bytes, name: str, front_end: str, precision: str) -> tuple[bytes, dict[str, Any]]:
    """What `preparation.prepare` returns. A file that is missing, damaged or cannot be written only costs time."""
    from onnxruntime import __version__

    key = f"{xxh3_128(content).hexdigest()} {front_end} {precision} {__version__} {platform.machine()}"
    path = cache_folder("networks") / xxh3_128(key.encode() + _code()).hexdigest()
    with TURN:
        with suppress(OSError), path.open("rb", buffering=0) as file:
            checksum, stored = file.read(CHECKSUM_BYTES), file.readall()
            if xxh3_128(stored).digest() == checksum:
                line, _, graph = stored.partition(b"\n")
                return graph, json.loads(line)
        from svkit.networks.preparation import prepare

        graph, facts = prepare(content, name, front_end, precision)
        if is_shipped(facts["front_end"]):  # the key knows nothing of a plugin's code
            with suppress(OSError):
                _store(path, json.dumps(facts).encode() + b"\n" + graph)
        return graph, facts


def _code() -> bytes:
    package = Path(__file__).parent
    sources = [*sorted(package.rglob("*.py")), package.parent / "frontend" / "fbank.py"]
    return b"".join(path.read_bytes() for path in sources)


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(xxh3_128(content).digest() + content)
        Path(scratch, path.name).replace(path)
    for old in sorted(filter(Path.is_file, path.parent.iterdir()), key=os.path.getmtime)[:-KEPT]:
        old.unlink()
