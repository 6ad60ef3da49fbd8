"""Lines of text, and the ways in which one id can be spelt. `rows.py` splits the lines of a table."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from svkit.atomic import replacing
from svkit.errors import UserError

MAX_LINE = 1 << 20  # a line may list every utterance of a speaker
ENDING = re.compile(r"\.(wav|flac|sph|m4a|mp[34]|ogg|opus|npy)$", re.IGNORECASE)
SIDE = re.compile(r"(.+)[_:]([abAB])")
FORMULA = re.compile(r'(?!-(\d+(\.\d+)?|inf)?\Z)[\s"]*[-=+@]')  # a negative number or a lone dash is none
COMMENT = re.compile(r'"?#(?:[\s#!=,;-]|$)')  # a '#' before a word may belong to an id


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and stripped text of each line at `path` that is neither blank nor a comment."""
    lines = decode_lines(path.open("rb"), path)
    return ((number, line) for number, line in lines if line[0] != "#" or not COMMENT.match(line))


def decode_lines(file: BinaryIO, path: Path, strip: bool = True) -> Iterator[tuple[int, str]]:
    """The lines of the `file` at `path` that are not blank; without `strip`, with their white space. It is closed."""
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), start=1):
                if "\0" in line:
                    raise UnicodeError
                if len(line) > MAX_LINE:
                    raise UserError(f"{path}:{number}: the line is longer than {MAX_LINE:,} characters.")
                if stripped := line.strip():
                    yield number, stripped if strip else line.rstrip("\n")
    except UnicodeError:
        raise not_text(path) from None


def words(line: str, most: int = -1) -> list[str]:
    """The fields of a `line`, split at most `most` times. Beside plain spaces, other kinds are a part of a name."""
    if line.isascii() or not re.search(r"[ \t]", line := line.strip()):
        return line.split(maxsplit=most)
    fields = [field.strip() for field in re.split(r"\s*[ \t]\s*", line, maxsplit=max(most, 0))]
    return [field if place == most else "_".join(field.split()) for place, field in enumerate(fields)]


def not_text(path: Path) -> UserError:
    """The error for a file at `path` that cannot be decoded."""
    return UserError(f"{path} is not UTF-8 text. Save it as UTF-8; in PowerShell, with Out-File -Encoding utf8.")


def read_script(path: Path, layout: str) -> dict[str, str]:
    """A Kaldi .scp at `path`: unique keys, each with the whole rest of its line. `layout` is for messages."""
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        fields = words(line, 1)
        if len(fields) != 2:
            raise UserError(f"{path}:{number}: expected '{layout}', found '{line[:200]}'.")
        if fields[0] in table:
            raise UserError(f"{path}:{number}: '{fields[0]}' is listed twice. Give each line an id of its own.")
        table[fields[0]] = fields[1]
    return table


def require_one_spelling(names: Iterable[str], path: Path) -> None:
    """Refuse a second spelling among the `names` at `path`, which would silently be another name."""
    spellings: dict[str, str] = {}
    for name in sorted(set(names)):
        if (other := spellings.setdefault(loosely(name), name)) != name:
            raise UserError(f"{path} has both {other!a} and {name!a}. Spell them alike, or give them distinct names.")


def other_spelling(wanted: Iterable[str], listed: Iterable[str]) -> str:
    """A sentence for a message, if one of the `wanted` ids is `listed` only in another spelling."""
    known = set(map(str, listed))
    twins = {loosely(id_): id_ for id_ in sorted(known)}
    for id_ in map(str, wanted):
        if id_ not in known and (twin := twins.get(loosely(id_))):
            return f"It spells {id_!a} as {twin!a}. "  # escaped, since two encodings of an accent look the same
    return ""


def loosely(word: str) -> str:
    """A `word` without what may differ by accident: its case, quotes, and the encoding of its accents."""
    return unicodedata.normalize("NFKC", word).casefold().strip("\"'.")


def plain_id(name: str) -> str:
    """A `name` without what toolkits change in it. These are alike: a/b.wav and a-b; x.sph:B and x_b; x_a and x."""
    name = ENDING.sub("", unicodedata.normalize("NFC", name).replace("/", "-"))
    stem, side = match.groups() if (match := SIDE.fullmatch(name)) else (name, "a")
    return ENDING.sub("", stem) + ("_b" if side in "bB" else "")


def as_listed(ids: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """The `ids` as the `listed` ones spell them, by `plain_id`. They stay as they are if two of a list look alike."""
    names, known = ids.tolist(), listed.tolist()
    if set(known).issuperset(names):
        return ids
    twins, plain = {plain_id(name): name for name in known}, [plain_id(name) for name in names]
    if len(twins) < len(known) or len(set(plain)) < len(plain):
        return ids
    return np.array([twins.get(key, name) for name, key in zip(names, plain, strict=True)])


def as_text_cell(cell: str) -> str:
    """A `cell` with a quote before it, if a spreadsheet would otherwise run it as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write the `rows` to `path`, a line each, with spaces between their fields."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(map(str, row)) + "\n" for row in rows)
