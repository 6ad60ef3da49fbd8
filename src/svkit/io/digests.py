"""What tells archives apart: a digest of the datasets, the settings and the origin."""

import json
import math
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from xxhash import xxh3_128

from svkit.cache import note, recall

BLOCK_BYTES = 1 << 24
CLOCK_TICK_NS = 20_000_000  # two changes of a file within this time may leave it the same times
LEAST_NOTED_BYTES = 1 << 22  # a smaller archive is simply read whole, to see whether it was edited


class Content:
    """The digests of an archive's datasets, which may come a few rows at a time."""

    def __init__(self) -> None:
        self._hashes: dict[str, xxh3_128] = {}

    def add(self, name: str, rows: np.ndarray) -> None:
        header = f"{rows.dtype.str}{rows.shape[1:]}".encode()
        self._hashes.setdefault(name, xxh3_128(header)).update(rows.reshape(-1).view(np.uint8).data)

    def add_archive(self, name: str, digest: str) -> None:
        self._hashes[name] = xxh3_128(digest.encode())

    def add_group(self, group: h5py.Group, prefix: str = "") -> None:
        """All that a stored `group` holds now."""
        for name, node in group.items():
            if isinstance(node, h5py.Dataset):
                step = max(1, BLOCK_BYTES // max(1, node.dtype.itemsize * math.prod(node.shape[1:])))
                blocks: list[Any] = [slice(row, row + step) for row in range(0, len(node), step)] if node.ndim else []
                for block in blocks or [Ellipsis]:
                    rows = np.asarray(node[block], order="C")
                    self.add(prefix + name, rows.astype(bytes) if rows.dtype.hasobject else rows)
            elif "digest" in node.attrs:
                self.add_archive(prefix + name, node.attrs["digest"])
            else:
                self.add_group(node, f"{prefix}{name}/")

    def digest(self, settings: dict[str, Any], origin: dict[str, Any]) -> str:
        return digest_of([{name: hashed.hexdigest() for name, hashed in self._hashes.items()}, settings, origin])


def digest_of(value: Any) -> str:
    """The digest of anything that JSON can hold."""
    return xxh3_128(json.dumps(value, sort_keys=True).encode()).hexdigest()


def note_digest(path: Path, digest: str) -> None:
    """Remember the `digest` of the large archive that has just been written to `path`, so that nobody reads it all."""
    if path.stat().st_size >= LEAST_NOTED_BYTES:
        time.sleep(CLOCK_TICK_NS / 1e9)
        note("archives", path, file_version(path), digest)


def file_version(path: Path) -> str:
    """What every change to the file at `path` changes. Nothing for one that has changed just now."""
    status = path.stat()
    settled = abs(time.time_ns() - status.st_ctime_ns) > CLOCK_TICK_NS
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" * settled


def present_digest(file: h5py.File, path: Path, version: str) -> str:
    """That of what the open `file` at `path` holds now. For a large one, it is noted under its `version`."""
    noted = version and path.stat().st_size >= LEAST_NOTED_BYTES
    digest: str | None = recall("archives", path, version) if noted else None
    if not digest:
        content = Content()
        content.add_group(file)
        digest = content.digest(json.loads(file.attrs["settings"]), json.loads(file.attrs["origin"]))
        if noted:
            note("archives", path, version, digest)
    return digest
