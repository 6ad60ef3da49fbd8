"""Reading archives: one HDF5 file per stage output, which says what it is and how it was made."""

import io
import json
import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from svkit.errors import UserError
from svkit.io.digests import file_version, present_digest
from svkit.io.strings import decoded

FORMAT_VERSION = 1
SIGNATURE = b"\x89HDF\r\n\x1a\n"
HEAP_BYTES = 1 << 21  # at the end of a file, in which its heaps are looked for
DESCRIPTION = ("kind", "digest", "svkit_version", "stage", "stage_version", "seconds", "settings", "inputs", "origin")
NO_INPUTS = ("bundle", "speaker", "speaker-index", "checkpoint", "statistics")  # no up-to-date check rests on these

T = TypeVar("T")


class DamagedArchive(UserError):
    """A file that was cut short or garbled, so that nothing is lost when it is made again."""


@dataclass(frozen=True)
class Archive:
    """An archive's root attributes. It keeps no file open, so it can be sent to a worker."""

    path: Path
    kind: str
    digest: str  # of the content, the settings and the origin, as they are now
    stage: str
    stage_version: int
    settings: dict[str, Any]
    inputs: dict[str, list[dict[str, str]]]  # by argument: each file's digest and, for an archive, its path
    origin: dict[str, dict[str, Any]]  # the front end, model and normalisation that the content rests on
    seconds: float
    svkit_version: str
    group: str = "/"  # another for an archive that is packed inside a bundle
    code: str = ""  # the digest of the source that made it
    plugins: dict[str, str] = field(default_factory=dict)  # and of each plugin in that source, by its module
    recorded: str = ""  # the digest that it was written with
    image: bytes | None = field(default=None, compare=False, repr=False)  # the whole file, if it is held in memory

    @classmethod
    def open(cls, path: Path, *kinds: str) -> Self:
        """Read and check the attributes; where `kinds` are given, the archive must be one of them."""
        if not path.is_file():
            fault = " is a folder, where an archive is needed" if path.is_dir() else ": no such file"
            raise UserError(f"{path}{fault}. Check the path, or run the stage that makes it.")
        version = file_version(path)
        with _damage_errors(path):
            archive = cls._described(path, "/", (_remembered if version else _attributes)(path, version))
        if kinds and archive.kind not in kinds:
            raise UserError(
                f"{path} is an archive of kind '{archive.kind}', where '{' or '.join(kinds)}' is needed. "
                "Check the order of the arguments."
            )
        return archive

    @classmethod
    def as_written(cls, path: Path) -> Self:
        """One that a stage has just made or checked. Its content is not read, so `digest` is the recorded one."""
        with hdf5_file(path) as file:
            return cls._described(path, "/", dict(file.attrs))

    @classmethod
    def _described(cls, path: Path, group: str, attributes: dict[str, Any]) -> Self:
        described: dict[str, Any] = {name: json.loads(attributes[name]) for name in ("settings", "inputs", "origin")}
        described |= {name: str(attributes[name]) for name in ("kind", "digest", "stage", "svkit_version")}
        described |= {"stage_version": int(attributes["stage_version"]), "seconds": float(attributes["seconds"])}
        described |= {"code": str(attributes.get("code", "")), "plugins": json.loads(attributes.get("plugins", "{}"))}
        return cls(path=path, group=group, recorded=attributes.get("recorded", described["digest"]), **described)

    @property
    def edited(self) -> bool:
        """Whether another program has changed it since its stage wrote it."""
        return self.digest != self.recorded

    @classmethod
    def of_image(cls, image: bytes, path: Path) -> Self:
        """The archive whose file has the bytes `image`. `path` only names it in messages."""
        with _damage_errors(path), h5py.File(io.BytesIO(image)) as file:
            refuse_outside_data(file, path)
            return replace(cls._described(path, "/", dict(file.attrs)), image=image)

    def loaded(self) -> Self:
        """The same archive, read into memory whole, so that its file may change or go."""
        return self.of_image(self.path.read_bytes(), self.path)

    def arrays(self, group: str = ".") -> dict[str, np.ndarray]:
        """Every dataset in a `group`, by its path from there. A group that is missing has none."""
        with self.file() as file:
            return {name: _array(node) for name, node in datasets_in(file[group]).items()} if group in file else {}

    def member(self, name: str) -> Self:
        """An archive that `Writer.pack` put inside this one."""
        with self.file() as file:
            return replace(self._described(self.path, file[name].name, dict(file[name].attrs)), image=self.image)

    @contextmanager
    def file(self) -> Iterator[h5py.Group]:
        with (
            _damage_errors(self.path),
            h5py.File(io.BytesIO(self.image)) if self.image else hdf5_file(self.path) as whole,
        ):
            file = whole[self.group]
            if file.attrs["digest"] != self.recorded:
                raise UserError(f"{self.path} was replaced while it was being read. Run the stage again.")
            yield file

    def read(self, name: str, rows: Any = ()) -> np.ndarray:
        """A dataset, or some of its rows."""
        with self.file() as file:
            return _array(file[name], rows)

    def find(self, name: str) -> np.ndarray | None:
        """A dataset that the archive may lack."""
        with self.file() as file:
            return _array(file[name]) if name in file else None

    def get(self, kind: type[T], name: str = ".") -> T:
        """What `Writer.put` stored: a dataclass of arrays, numbers, text and further dataclasses."""
        with self.file() as file:
            value: T = _load(kind, file[name])
            return value

    def shape(self, name: str) -> tuple[int, ...]:
        with self.file() as file:
            return tuple(file[name].shape)

    def identity(self) -> dict[str, Any]:
        """How the origin of what is made with this archive describes it."""
        return {"kind": self.kind, **self.settings, "digest": self.digest}

    def locate(self, entry: dict[str, str]) -> Path:
        """Where an archive among the `inputs` should be."""
        return Path(os.path.normpath(self.path.resolve().parent / entry["path"]))

    def parents(self, argument: str) -> list["Archive"]:
        """The archives that the stage was given as `argument`, which must not have changed since."""
        return [self._parent(entry) for entry in self.inputs.get(argument, []) if "path" in entry]

    def history(self, lost: Callable[["Archive", Path], None] | None = None) -> list["Archive"]:
        """Every archive that this one was made from, inputs first, and then itself.

        An input that has changed or gone is an error, unless there is a function `lost`. That is called with the
        archive and its input's path, and the walk goes on without that input.
        """
        ordered: dict[str, Archive] = {}
        seen: set[str] = set()

        def visit(archive: Archive) -> None:
            seen.add(archive.digest)
            for entry in (entry for entries in archive.inputs.values() for entry in entries):
                if "path" in entry and entry["digest"] not in seen:
                    try:
                        parent = archive._parent(entry)
                    except UserError:
                        if lost is None:
                            raise
                        lost(archive, archive.locate(entry))
                    else:
                        visit(parent)
            ordered[archive.digest] = archive

        visit(self)
        return list(ordered.values())

    def _parent(self, entry: dict[str, str]) -> "Archive":
        parent = Archive.open(self.locate(entry))
        if parent.digest != entry["digest"]:
            raise UserError(f"{parent.path} has changed since {self.path} was made. Make that again.")
        return parent


def datasets_in(group: h5py.Group) -> dict[str, h5py.Dataset]:
    """Those of an open `group` at any depth, by their paths from there."""
    names: list[str] = []
    group.visit(names.append)
    return {name: node for name in names if isinstance(node := group[name], h5py.Dataset)}


def _check_heaps(path: Path) -> None:
    """HDF5 keeps the text of attributes in heaps with no checksum, and loops for ever where a part of one is zeroed."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - HEAP_BYTES, 0))  # the attributes are written last
        tail = file.read()
    for heap in re.finditer(rb"GCOL\x01\0\0\0(.{8})", tail, re.DOTALL):
        place, end = heap.end(), min(heap.start() + int.from_bytes(heap[1], "little"), len(tail))
        while place + 16 <= end:
            number, size = struct.unpack_from("<H6xQ", tail, place)
            if not (number or size):
                raise ValueError("its attributes are garbled")
            place += 16 + size + -size % 8 if number else size


def _attributes(path: Path, version: str) -> dict[str, Any]:
    with hdf5_file(path) as file:
        _check_heaps(path)
        attributes = dict(file.attrs)
        if "format_version" not in attributes:
            raise UserError(f"{path} is HDF5, but not an svkit archive. See `svk import --help`.")
        if attributes["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {attributes['format_version']}, and this svkit reads "
                f"up to {FORMAT_VERSION}. Upgrade svkit."
            )
        if missing := [name for name in DESCRIPTION if name not in attributes]:
            raise UserError(f"{path} lacks the attribute '{missing[0]}'. Add it, as docs/archives.md describes it.")
        refuse_outside_data(file, path)
        if attributes["kind"] not in NO_INPUTS:
            attributes |= {"recorded": attributes["digest"], "digest": present_digest(file, path, version)}
    return attributes


_remembered = lru_cache(4096)(_attributes)  # an experiment opens each archive many times


@contextmanager
def hdf5_file(path: Path) -> Iterator[h5py.File]:
    """Open for reading, without a lock: a file has one writer, and is complete before it has its name."""
    if not h5py.is_hdf5(path):
        with path.open("rb") as start:
            if SIGNATURE.startswith(start.read(len(SIGNATURE)).rstrip(b"\0")):  # as a crash leaves a file
                raise DamagedArchive(f"{path} is damaged: it is empty or blank. Delete it, and make it again.")
        raise UserError(f"{path} is not an HDF5 file. Check the order of the arguments.")
    # With the usual driver, HDF5 refuses a file that the user's own h5py has open with other locking.
    with _damage_errors(path), h5py.File(path, "r", driver="stdio", locking=False, rdcc_nbytes=0) as file:
        yield file


@contextmanager
def _damage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise UserError(f"{path} may not be read. Check its permissions.") from None
    except (OSError, RuntimeError, KeyError, ValueError, TypeError) as error:
        if "already open for write" in str(error):
            raise UserError(f"Another program has {path} open for writing. Close it there.") from None
        raise DamagedArchive(f"{path} is damaged ({error}). Delete it, and make it again.") from None


def refuse_outside_data(file: h5py.File, path: Path) -> None:
    """HDF5 would silently read other files through links and through external or virtual storage."""
    names: list[str] = []
    file.visit_links(names.append)  # h5py garbles an error that is raised during the visit
    for name in names:
        node = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
        if node is None or (isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)):
            raise UserError(f"{path}: '{name}' refers to data stored elsewhere, which svkit does not follow.")


def _array(dataset: h5py.Dataset, rows: Any = ()) -> np.ndarray:
    return decoded(dataset[rows])


def _load(kind: Any, node: h5py.Group | h5py.Dataset | None) -> Any:
    if get_origin(kind) is UnionType:  # X | None
        return None if node is None else _load(get_args(kind)[0], node)
    if node is None:
        raise KeyError("a dataset is missing")
    if get_origin(kind) is tuple:
        return tuple(_load(get_args(kind)[0], node[str(index)]) for index in range(len(node)))
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        make = getattr(kind, "fitted", kind)  # an estimator's constructor takes its settings
        return make(**{item.name: _load(hints[item.name], node.get(item.name)) for item in fields(kind)})
    return kind(_array(node)) if kind in (bool, int, float, str) else _array(node)
