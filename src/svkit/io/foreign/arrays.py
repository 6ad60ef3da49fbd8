"""Features and vectors by id, from and to Kaldi's and NumPy's files."""

import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zlib import error as ZlibError

import numpy as np

from svkit.atomic import replacing
from svkit.errors import UserError, counted, examples
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.foreign import kaldi
from svkit.io.vectors import Vectors
from svkit.lists.text import read_lines

MAX_VALUE = 1e18  # its square fits a float32
OPEN_FILES = 64
NUMPY_ERRORS = (ValueError, EOFError, OSError, RuntimeError, SyntaxError, TokenError, ZlibError, zipfile.BadZipFile)


@dataclass(frozen=True)
class ArraySource:
    """A source whose arrays stay on disk until they are read."""

    path: Path
    places: dict[str, Any]
    load: Callable[[Any], np.ndarray]
    files: list[Path]  # all that hold its content
    load_rows: Callable[[list[Any]], np.ndarray | None] = lambda _: None  # a quicker way for many vectors

    def rows(self, names: Sequence[str]) -> np.ndarray | None:
        """The vectors of these `names` as a matrix, or None if they must be read, and perhaps refused, one by one."""
        matrix = self.load_rows([self.places[name] for name in names])
        return matrix if matrix is not None and matrix.ndim == 2 and matrix.size and _is_usable(matrix) else None

    def read(self, name: str) -> np.ndarray:
        try:
            array = np.asarray(self.load(self.places[name]))
        except NUMPY_ERRORS as error:
            raise UserError(f"{self.path}: '{name}' is damaged, or no array of numbers ({error})") from None
        if not _is_usable(array):
            raise UserError(f"{self.path}: '{name}' holds NaN, inf, huge values or no numbers. Make it again.")
        return array


def _is_usable(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu" and float(np.abs(array).max(initial=0)) <= MAX_VALUE


def open_arrays(path: Path, ids: Path | None = None) -> ArraySource:
    """The arrays at `path`: an .scp, an .npz, an .npy, a folder of ID.npy or of arks, or else an ark.

    `ids` names the rows of an .npy; by default, NAME.ids beside it does.
    """
    suffix = path.suffix.lower()
    if suffix == ".npy" and ids is None and path.with_suffix(".ids").is_file():
        ids = path.with_suffix(".ids")
    if (suffix == ".npy") != (ids is not None):
        raise UserError(
            "A single .npy matrix, and no other source, needs --ids: a file with each row's id on a line. "
            f"It may also lie beside the matrix, as {path.stem}.ids."
        )
    if path.is_dir() and not (files := sorted(path.rglob("*.npy"))):
        return _open_kaldi(path, [entry for ark in sorted(path.rglob("*.ark")) for entry in kaldi.index_ark(ark)])
    if path.is_dir():
        names = [file.relative_to(path).as_posix().removesuffix(".npy") for file in files]
        return _arrays(path, zip(names, files, strict=True), np.load, files)
    if not path.is_file():
        raise UserError(f"{path}: no such file or folder. Give a plain path, without 'ark:' or 'scp:' or a pipe.")
    if suffix in (".npy", ".npz"):
        return _open_numpy(path, ids)
    return _open_kaldi(path, kaldi.index_scp(path) if suffix == ".scp" else kaldi.index_ark(path))


def _open_kaldi(path: Path, entries: list[tuple[str, kaldi.ArkEntry]]) -> ArraySource:
    mapped = lru_cache(OPEN_FILES)(kaldi.mapped)
    files = sorted({path, *{id(entry.path): entry.path for _, entry in entries}.values()})  # a Path is slow to hash

    def load_rows(wanted: list[kaldi.ArkEntry]) -> np.ndarray | None:
        runs = groupby(wanted, lambda entry: entry.path)
        parts = [kaldi.read_vectors(mapped(file), [entry.offset for entry in run]) for file, run in runs]
        found = [part for part in parts if part is not None]
        return np.concatenate(found) if len(found) == len(parts) and len({p.shape[1] for p in found}) == 1 else None

    arrays = _arrays(path, entries, lambda entry: kaldi.read_entry(mapped(entry.path), entry), files)
    return replace(arrays, load_rows=load_rows)


def export_arrays(archive: Archive, path: Path) -> str:
    """Write an `archive` to `path`, and return a summary. No speech means no frames, or a vector of zeros."""
    if path.suffix not in (".ark", ".npz"):
        raise UserError(f"{path}: {archive.kind} are exported to a name that ends in .ark or .npz.")
    count = counted(archive.shape("ids")[0], "array")
    if path.suffix == ".ark":
        return f"wrote {path} and {kaldi.write_ark(path, _rows(archive))}: {count}"
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as bundle:
        for name, array in _rows(archive):  # np.savez would hold them all in memory
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return f"wrote {path}: {count}"


def _rows(archive: Archive) -> Iterator[tuple[str, np.ndarray]]:
    if archive.kind == "features":
        features = Features.open(archive)
        for part in features.slices(whole=True):
            yield from zip(features.labels.ids[part.rows].tolist(), part.utterances(), strict=True)
    else:
        vectors = Vectors.open(archive)
        for block in vectors.blocks():
            yield from zip(vectors.labels.ids[block].tolist(), archive.read("vectors", block), strict=True)


def _open_numpy(path: Path, ids: Path | None) -> ArraySource:
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
    except NUMPY_ERRORS:
        raise UserError(f"{path} is damaged, or no NumPy file of plain arrays. Pickled objects are not read.") from None
    if ids is None and not isinstance(content, np.ndarray):
        if table := _ids_and_matrix(content):
            return _matrix_rows(path, *table, [path])
        return _arrays(path, [(name, name) for name in content.files], content.__getitem__, [path])
    names = [line.split()[0] for _, line in read_lines(ids)] if ids else []
    if not (ids and isinstance(content, np.ndarray)) or content.shape[:1] != (len(names),):
        shape = getattr(content, "shape", "a zip file")
        raise UserError(f"{path} must have a row for each of the {len(names):,} lines of --ids, but is {shape}.")
    return _matrix_rows(path, names, np.asarray(content), [path, ids])


def _matrix_rows(path: Path, names: list[str], matrix: np.ndarray, files: list[Path]) -> ArraySource:
    arrays = _arrays(path, [(name, row) for row, name in enumerate(names)], matrix.__getitem__, files)
    return replace(arrays, load_rows=matrix.__getitem__)


def _ids_and_matrix(content: Any) -> tuple[list[str], np.ndarray] | None:
    """An .npz may hold two arrays in place of one for each id: the ids, and a row for each."""
    with suppress(*NUMPY_ERRORS):
        ids, matrix = sorted((content[name] for name in content.files[:3]), key=np.ndim)
        if ids.dtype.kind in "US" and matrix.shape[:1] == ids.shape:
            return [name.decode() if isinstance(name, bytes) else name for name in ids.tolist()], matrix
    return None


def _arrays(
    path: Path, places: Iterable[tuple[str, Any]], load: Callable[[Any], Any], files: list[Path]
) -> ArraySource:
    places = list(places)
    if not places:
        raise UserError(f"{path} holds no arrays. Check the step that made it.")
    if odd := [name for name, _ in places if len(name.split()) != 1]:
        raise UserError(f"{path}: an id is one word, unlike {odd[0]!r}. Rename it, here and in the lists.")
    if twice := [name for name, count in Counter(name for name, _ in places).items() if count > 1]:
        raise UserError(
            f"{path} has {counted(len(twice), 'id')} more than once: {examples(twice)}. Make them distinct."
        )
    return ArraySource(path, dict(places), load, files)
