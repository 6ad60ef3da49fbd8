"""Writing archives."""

import io
import json
import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from svkit import __version__
from svkit.atomic import replacing
from svkit.errors import UserError
from svkit.io.archive import FORMAT_VERSION, NO_INPUTS, Archive
from svkit.io.digests import Content, note_digest
from svkit.io.strings import encoded

HDF5_FORMAT = ("v110", "v110")  # it has checksums on its own structures
CHUNK_BYTES = 1 << 17
LEAST_GROWING_CHUNK_BYTES = 1 << 13  # a chunk takes its whole size on disk, however little it holds


@dataclass(frozen=True)
class Provenance:
    """How an archive is made. The fields are those of `Archive`."""

    kind: str
    stage: str
    stage_version: int
    settings: dict[str, Any]
    inputs: dict[str, list[dict[str, str]]]
    code: str = ""
    plugins: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, archive: Archive) -> Self:
        return cls(**{item.name: getattr(archive, item.name) for item in fields(cls)})


class Writer:
    """An archive being written. It starts with its inputs' `origin`, to which a stage may add."""

    def __init__(self, path: Path, file: h5py.File, origin: dict[str, dict[str, Any]]) -> None:
        self.path = path
        self.origin = dict(origin)
        self._file = file
        self._content = Content()
        self._types: dict[str, np.dtype] = {}  # of the datasets that grow
        self._started = time.perf_counter()

    def put(self, name: str, value: Any) -> None:
        """Store an array, a number or text; a dataclass or tuple becomes a group (the root for name '')."""
        if is_dataclass(value):
            for item in fields(value):
                self.put(f"{name}/{item.name}", getattr(value, item.name))
        elif isinstance(value, tuple):
            self._file.require_group(name)
            for index, member in enumerate(value):
                self.put(f"{name}/{index}", member)
        elif value is not None:
            self._store(name, value)

    def append(self, name: str, rows: np.ndarray) -> None:
        """Add rows of numbers to a dataset that grows."""
        rows = self._admit(name, np.asarray(rows, self._types.get(name)))  # the digest is of what is stored
        self._types[name] = rows.dtype
        with _disk_errors(self.path):
            if name not in self._file:
                row, layout = rows.shape[1:], _layout(rows, max(rows.nbytes, LEAST_GROWING_CHUNK_BYTES))
                self._file.create_dataset(name, (0, *row), rows.dtype, maxshape=(None, *row), **layout)
            dataset = self._file[name]
            start = len(dataset)
            dataset.resize(start + len(rows), axis=0)
            dataset[start:] = rows

    def pack(self, name: str, archive: Archive) -> None:
        """Store a whole archive as a group."""
        self._content.add_archive(name, archive.digest)
        with archive.file() as source, _disk_errors(self.path):
            self._file.copy(source, name)
            self._file[name].attrs["digest"] = archive.digest  # it may have been edited

    def digest(self, settings: dict[str, Any]) -> str:
        return self._content.digest(settings, self.origin)

    def describe(self, made: Provenance) -> None:
        """Write the root attributes, which completes the archive."""
        attributes = vars(made) | {
            "format_version": FORMAT_VERSION,
            "svkit_version": __version__,
            "origin": self.origin,
            "digest": self.digest(made.settings),
            "seconds": time.perf_counter() - self._started,
        }
        with _disk_errors(self.path):
            for name, value in attributes.items():
                self._file.attrs[name] = json.dumps(value) if isinstance(value, dict) else value

    def _store(self, name: str, value: Any) -> None:
        array = self._admit(name, value)
        with _disk_errors(self.path):
            _create_dataset(self._file, name, array)

    def _admit(self, name: str, value: Any) -> np.ndarray:
        """The array as it is stored, checked and added to the digest."""
        array, name = encoded(np.asarray(value, order="C")), name.lstrip("/")
        if array.dtype.kind == "f" and array.size and np.isnan(array.min()):
            raise UserError(f"{self.path} was not written: '{name}' would hold NaN. Check the inputs.")
        self._content.add(name, array)
        return array


def archive_in_memory(path: Path, made: Provenance, content: dict[str, Any]) -> Archive:
    """An archive with this `content` that is in no file, to be packed into another. `path` names it in messages."""
    with h5py.File(image := io.BytesIO(), "w", libver=HDF5_FORMAT) as file:
        writer = Writer(path, file, {})
        for name, value in content.items():
            writer.put(name, value)
        writer.describe(made)
    return Archive.of_image(image.getvalue(), path)


@contextmanager
def create_archive(path: Path, made: Provenance, origin: dict[str, dict[str, Any]]) -> Iterator[Writer]:
    """A writer whose file takes the name `path` only when the block ends without an error."""
    with replacing(path) as temporary:
        # With a chunk cache, HDF5 crashes on a full disk.
        with _disk_errors(path):
            file = h5py.File(temporary, "w", locking=False, rdcc_nbytes=0, libver=HDF5_FORMAT)
        try:
            writer = Writer(path, file, origin)
            yield writer
            writer.describe(made)
            with _disk_errors(path):
                file.close()
        finally:
            with suppress(OSError, RuntimeError):  # the first error is the one to report
                file.close()
    if made.kind not in NO_INPUTS:
        note_digest(path, writer.digest(made.settings))


def adopt_archive(source: Archive, path: Path, inputs: dict[str, list[dict[str, str]]]) -> None:
    """Give `path` the content of `source`, with its inputs as they are seen from the new place."""
    with replacing(path) as temporary:
        shutil.copyfile(source.path, temporary)  # a link would pass an edit of one on to the other
        with _disk_errors(path), h5py.File(temporary, "r+", locking=False) as file:
            file.attrs["inputs"] = json.dumps(inputs)
    note_digest(path, source.digest)


def _create_dataset(group: h5py.Group, name: str, array: np.ndarray) -> None:
    group.create_dataset(name, data=array, **(_layout(array, array.nbytes) if array.ndim and array.size else {}))


def _layout(array: np.ndarray, most_bytes: int) -> dict[str, Any]:
    """Checksummed chunks of whole rows."""
    row_bytes = array.itemsize * math.prod(array.shape[1:])
    return {
        "chunks": (max(1, min(CHUNK_BYTES, most_bytes) // row_bytes), *array.shape[1:]),
        "fletcher32": True,
    }


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise UserError(f"Cannot write {path}: {cause}. Check the free space and the permissions.") from None
