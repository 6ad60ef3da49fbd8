"""What tells archives apart: a digest of the datasets, the settings and the origin."""

import json
import math
from typing import Any

import h5py
import numpy as np
from xxhash import xxh3_128

BLOCK_BYTES = 1 << 24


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
                blocks = [slice(row, row + step) for row in range(0, len(node), step)] if node.ndim else []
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
