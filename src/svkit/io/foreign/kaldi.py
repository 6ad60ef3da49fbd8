"""Kaldi archives of vectors and matrices (binary, compressed or text), and their scp lists."""

import mmap
import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from svkit.atomic import replacing
from svkit.errors import UserError
from svkit.lists.datadir import MAX_ID
from svkit.lists.text import read_script, write_rows

KEY = re.compile(rb"(?:\xef\xbb\xbf)?\s*([^\s\0]{1,%d})[ \t]" % (4 * MAX_ID))
END = re.compile(rb"\s*\Z")
TYPE = re.compile(rb"\0B([FD][VM]|CM[23]?) ")
TEXT = re.compile(rb"\s*\[([^\[\]]*)\]")
FLOAT_VECTOR = b"\0BFV \4"
MAX_VALUES = 1 << 30  # in one entry

Buffer = bytes | mmap.mmap


class ArkEntry(NamedTuple):
    """Where one array starts."""

    path: Path
    offset: int


def index_ark(path: Path) -> list[tuple[str, ArkEntry]]:
    """Each id of the archive at `path`. A damaged one is refused before any of it is used."""
    data, offset, entries = mapped(path), 0, []
    while not END.match(data, offset):
        try:
            if not (key := KEY.match(data, offset)):
                raise ValueError("an id was expected")
            entries.append((key[1].decode(), ArkEntry(path, key.end())))
            offset = _parse(data, key.end(), decode=False)[1]
        except (ValueError, struct.error) as error:
            raise _damaged(ArkEntry(path, offset), error) from None
    return entries


def index_scp(path: Path) -> list[tuple[str, ArkEntry]]:
    """Each id of the list at `path`. Relative paths start at the current folder, as in Kaldi, or else beside it."""
    entries, files = [], {}
    for name, value in read_script(path, "id archive.ark:offset").items():
        archive, _, offset = value.rpartition(":")
        if not (archive and offset.isdecimal() and len(offset) < 19):
            archive, offset = value, "0"
        if value.endswith(("|", "]")):
            raise UserError(
                f"{path}: '{name}' is a command or a range, '{value[:200]}', and svkit takes neither. "
                "Write a plain archive with Kaldi's copy-feats or copy-vector, and import that."
            )
        if archive not in files:
            files[archive] = next((file for file in (Path(archive), path.parent / archive) if file.is_file()), None)
        if (file := files[archive]) is None:
            raise UserError(f"{path}: '{name}' is in {archive}, which is neither here nor beside the list.")
        entries.append((name, ArkEntry(file, int(offset))))
    return entries


def mapped(path: Path) -> Buffer:
    """The bytes at `path`, which stay on disk."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""


def read_entry(data: Buffer, entry: ArkEntry) -> np.ndarray:
    """The array of an `entry`, from the `data` of its archive."""
    try:
        with np.errstate(all="ignore"):  # the caller refuses values that are not finite
            return _parse(data, entry.offset, decode=True)[0]
    except (ValueError, struct.error) as error:
        raise _damaged(entry, error) from None


def read_vectors(data: Buffer, offsets: Sequence[int]) -> np.ndarray | None:
    """All at once, if the entries at these `offsets` of an archive's `data` are binary float vectors of one length."""
    header = data[offsets[0] : offsets[0] + len(FLOAT_VECTOR) + 4]
    size = len(header) + 4 * int.from_bytes(header[-4:], "little")
    if not header.startswith(FLOAT_VECTOR) or max(offsets) + size > len(data):
        return None
    if any(data[offset : offset + len(header)] != header for offset in offsets):
        return None
    values = b"".join([data[offset + len(header) : offset + size] for offset in offsets])
    return np.frombuffer(values, "<f4").reshape(len(offsets), (size - len(header)) // 4)


def write_ark(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> Path:
    """Write named `arrays` to `path` as a binary archive, and beside it the scp list, whose path is returned."""
    listing, rows, target = path.with_suffix(".scp"), [], path.resolve()
    if listing.exists() and not all(str(target) in value for value in read_script(listing, "id path").values()):
        raise UserError(f"{listing} lists other files than {path}, and would be lost. Choose another name.")
    with replacing(path) as temporary, temporary.open("wb") as file:
        for name, array in arrays:
            file.write(f"{name} ".encode())
            rows.append((name, f"{target}:{file.tell()}"))
            kind = "F" if array.dtype == np.float32 else "D"
            file.write(f"\0B{kind}{'VM'[array.ndim - 1]} ".encode())
            file.writelines(struct.pack("<bi", 4, size if array.size else 0) for size in array.shape)
            file.write(array.astype("<f4" if kind == "F" else "<f8").tobytes())
    write_rows(listing, rows)
    return listing


def _parse(data: Buffer, offset: int, *, decode: bool) -> tuple[np.ndarray, int]:
    """The array at `offset` (a stand-in unless `decode`), and where it ends."""
    if text := TEXT.match(data, offset):
        return _text_array(text[1]) if decode else np.empty(0), text.end()
    if not (token := TYPE.match(data, offset)):
        raise ValueError("a whole vector or matrix of floats was expected")
    kind, start = token[1].decode(), token.end()
    dtype: np.dtype
    if kind.startswith("CM"):
        low, span, *shape = struct.unpack_from("<ffii", data, start)
        start, dtype = start + 16, np.dtype("<u2" if kind == "CM2" else "u1")
    else:
        layout = "<xi" if kind[1] == "V" else "<xixi"
        shape = list(struct.unpack_from(layout, data, start))
        start, dtype = start + struct.calcsize(layout), np.dtype("<f4" if kind[0] == "F" else "<f8")
    count = shape[0] * (shape[1] if len(shape) == 2 else 1)
    headers = 8 * shape[1] if kind == "CM" else 0
    end = start + headers + count * dtype.itemsize
    if min(shape) < 0 or count > MAX_VALUES or end > len(data):
        raise ValueError(f"an entry of {' × '.join(map(str, shape))} values does not fit in the file")
    if not decode:
        return np.empty(0), end
    values = np.frombuffer(data[start + headers : end], dtype)
    if kind == "CM":
        quartiles = _spread(np.frombuffer(data[start : start + headers], "<u2"), low, span).reshape(-1, 4)
        return _by_quartiles(values.reshape(shape[::-1]), quartiles).T, end
    return (_spread(values, low, span) if kind.startswith("CM") else values).reshape(shape), end


def _spread(codes: np.ndarray, low: float, span: float) -> np.ndarray:
    return (low + span / np.iinfo(codes.dtype).max * codes).astype(np.float32)


def _by_quartiles(columns: np.ndarray, quartiles: np.ndarray) -> np.ndarray:
    """The bytes 0, 64, 192 and 255 stand for a column's least value, its two outer quartiles and its greatest."""
    shares = np.array([np.interp(np.arange(256), (0, 64, 192, 255), corner) for corner in np.eye(4)], np.float32)
    return np.take_along_axis(quartiles @ shares, columns, axis=1)


def _text_array(body: bytes) -> np.ndarray:
    """A matrix has a line per row, and starts on the line after its bracket."""
    rows = [line.split() for line in body.splitlines() if line.strip()]
    if len({len(row) for row in rows}) > 1:
        raise ValueError("its rows differ in length")
    values = np.array(rows, float)
    return values if b"\n" in body else values.ravel()


def _damaged(entry: ArkEntry, error: Exception) -> UserError:
    return UserError(
        f"{entry.path} is cut short, damaged or no Kaldi archive: at byte {entry.offset:,}, {error}. Copy it again."
    )
