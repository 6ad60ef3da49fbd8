"""Reading archives: one HDF5 file per stage output, which says what it is and how it was made."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from svkit.errors import UserError

FORMAT_VERSION = 1

T = TypeVar("T")


@dataclass(frozen=True)
class Archive:
    """An archive's root attributes. It keeps no file open, so it can be sent to a worker."""

    path: Path
    kind: str
    digest: str  # of the content, the settings and the origin
    stage: str
    stage_version: int
    settings: dict[str, Any]
    inputs: dict[str, list[dict[str, str]]]  # by argument: each file's digest and, for an archive, its path
    origin: dict[str, dict[str, Any]]  # the front end, model and normalisation that the content rests on
    seconds: float
    svkit_version: str
    group: str = "/"  # another for an archive that is packed inside a bundle

    @classmethod
    def open(cls, path: Path, *kinds: str) -> Self:
        """Read and check the attributes; where `kinds` are given, the archive must be one of them."""
        if not path.is_file():
            raise UserError(f"{path}: no such file. Check the path, or run the stage that makes it.")
        with hdf5_file(path) as file:
            attributes = dict(file.attrs)
            if "format_version" not in attributes:
                raise UserError(f"{path} is HDF5, but not an svkit archive. See `svk import --help`.")
            if attributes["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"{path} has format version {attributes['format_version']}, and this svkit reads "
                    f"up to {FORMAT_VERSION}. Upgrade svkit."
                )
            refuse_outside_data(file, path)
            archive = cls._described(path, "/", attributes)
        if kinds and archive.kind not in kinds:
            raise UserError(
                f"{path} is an archive of kind '{archive.kind}', where '{' or '.join(kinds)}' is needed. "
                "Check the order of the arguments."
            )
        return archive

    @classmethod
    def _described(cls, path: Path, group: str, attributes: dict[str, Any]) -> Self:
        described: dict[str, Any] = {name: json.loads(attributes[name]) for name in ("settings", "inputs", "origin")}
        described |= {name: str(attributes[name]) for name in ("kind", "digest", "stage", "svkit_version")}
        described |= {"stage_version": int(attributes["stage_version"]), "seconds": float(attributes["seconds"])}
        return cls(path=path, group=group, **described)

    def member(self, name: str) -> Self:
        """An archive that `Writer.pack` put inside this one."""
        with self.file() as file:
            return self._described(self.path, file[name].name, dict(file[name].attrs))

    @contextmanager
    def file(self) -> Iterator[h5py.Group]:
        with hdf5_file(self.path) as whole:
            file = whole[self.group]
            if file.attrs["digest"] != self.digest:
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
        found = []
        for entry in self.inputs.get(argument, []):
            if "path" in entry:
                parent = Archive.open(self.locate(entry))
                if parent.digest != entry["digest"]:
                    raise UserError(f"{parent.path} has changed since {self.path} was made. Make that again.")
                found.append(parent)
        return found

    def history(self) -> list["Archive"]:
        """Every archive that this one was made from, inputs first, and then itself."""
        ordered: dict[str, Archive] = {}

        def visit(archive: Archive, path: tuple[str, ...]) -> None:
            if archive.digest not in ordered and archive.digest not in path:
                for argument in archive.inputs:
                    for parent in archive.parents(argument):
                        visit(parent, (*path, archive.digest))
                ordered[archive.digest] = archive

        visit(self, ())
        return list(ordered.values())


@contextmanager
def hdf5_file(path: Path) -> Iterator[h5py.File]:
    """Open for reading, without a lock: a file has one writer, and is complete before it has its name."""
    if not h5py.is_hdf5(path):
        raise UserError(f"{path} is not an HDF5 file. Check the order of the arguments.")
    try:
        with h5py.File(path, "r", locking=False, rdcc_nbytes=0) as file:
            yield file
    except (OSError, RuntimeError, KeyError, ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}). Delete it, and make it again.") from None


def refuse_outside_data(file: h5py.File, path: Path) -> None:
    """HDF5 would silently read other files through links and through external or virtual storage."""
    names: list[str] = []
    file.visit_links(names.append)  # h5py garbles an error that is raised during the visit
    for name in names:
        node = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
        if node is None or (isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)):
            raise UserError(f"{path}: '{name}' refers to data stored elsewhere, which svkit does not follow.")


def _array(dataset: h5py.Dataset, rows: Any = ()) -> np.ndarray:
    values = np.asarray(dataset[rows])
    if values.dtype.kind != "S":
        return values
    text = np.array([item.decode() for item in values.ravel().tolist()], dtype=str)
    return text.reshape(values.shape)


def _load(kind: Any, node: h5py.Group | h5py.Dataset | None) -> Any:
    if get_origin(kind) is UnionType:  # X | None
        return None if node is None else _load(get_args(kind)[0], node)
    if node is None:
        raise KeyError("a dataset is missing")
    if get_origin(kind) is tuple:
        return tuple(_load(get_args(kind)[0], node[str(index)]) for index in range(len(node)))
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{field.name: _load(hints[field.name], node.get(field.name)) for field in fields(kind)})
    return kind(_array(node)) if kind in (bool, int, float, str) else _array(node)
