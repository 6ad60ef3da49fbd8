"""The content of an archive that is held in memory. It is read as an h5py file is, at far less cost for each call."""

from dataclasses import dataclass
from typing import Any, Self

import h5py
import numpy as np

ASCII = 128  # such text converts as whole arrays, which is far quicker


@dataclass(frozen=True)
class Dataset:
    array: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, rows: Any) -> np.ndarray:
        """A copy, as from a file: the reader may overwrite it."""
        return np.array(self.array[rows])


class Group:
    def __init__(self) -> None:
        self.members: dict[str, Group | Dataset] = {}
        self.attrs: dict[str, Any] = {}

    @classmethod
    def read(cls, source: h5py.Group) -> Self:
        """All that an HDF5 group holds."""
        group = cls()
        group.attrs = dict(source.attrs)
        for name, node in source.items():
            group.members[name] = cls.read(node) if isinstance(node, h5py.Group) else Dataset(decoded(node[()]))
        return group

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __getitem__(self, name: str) -> Any:
        if (node := self.get(name)) is None:
            raise KeyError(f"'{name}' is missing")
        return node

    def __setitem__(self, name: str, node: "Group | Dataset") -> None:
        parent, _, last = name.rpartition("/")
        self.require_group(parent).members[last] = node

    def get(self, name: str) -> Any:
        node: Any = self
        for part in _parts(name):
            node = node.members.get(part) if isinstance(node, Group) else None
        return node

    def require_group(self, name: str) -> "Group":
        node: Any = self
        for part in _parts(name):
            node = node.members.setdefault(part, Group())
        return node

    def arrays(self) -> dict[str, np.ndarray]:
        """Every dataset at any depth, by its path. These are no copies, and must not be changed."""
        found: dict[str, np.ndarray] = {}
        for name, node in self.members.items():
            inner = {"": node.array} if isinstance(node, Dataset) else node.arrays()
            found |= {f"{name}/{path}".rstrip("/"): array for path, array in inner.items()}
        return found


def decoded(values: Any) -> np.ndarray:
    """An array as it was read, with its UTF-8 as text."""
    values = np.asarray(values)
    if values.dtype.kind != "S":
        return values
    if (codes := np.ascontiguousarray(values).view(np.uint8)).max(initial=0) < ASCII:
        text = codes.astype(np.uint32).view(f"U{values.itemsize}").reshape(values.shape)
        return text.astype(f"U{np.strings.str_len(text).max(initial=1)}", copy=False)
    return np.array([item.decode() for item in values.ravel().tolist()], dtype=str).reshape(values.shape)


def encoded(array: np.ndarray) -> np.ndarray:
    """An array as it is stored, with its text as UTF-8 of a fixed length."""
    if array.dtype.kind != "U":
        return array
    if (codes := np.ascontiguousarray(array).view(np.uint32)).max(initial=0) < ASCII:
        text = codes.astype(np.uint8).view(f"S{array.itemsize // 4}")
        text = text.astype(f"S{np.strings.str_len(text).max(initial=1)}")
    else:
        text = np.array([item.encode() for item in array.ravel().tolist()], dtype=bytes)
    return text.view(h5py.string_dtype("utf-8", text.itemsize)).reshape(array.shape)


def _parts(name: str) -> list[str]:
    return [part for part in name.split("/") if part not in ("", ".")]
