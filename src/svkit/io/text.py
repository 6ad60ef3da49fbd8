"""Small text lists: a row per line, fields split at white space."""

import io
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from svkit.errors import UserError
from svkit.io.atomic import replacing

MAX_LINE = 1 << 20  # a line may list every utterance of a speaker


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and stripped text of each line that is not blank."""
    with path.open("rb") as file:
        yield from decode_lines(file, path)


def decode_lines(file: BinaryIO, path: Path) -> Iterator[tuple[int, str]]:
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), start=1):
                if "\0" in line:
                    raise UnicodeError
                if len(line) > MAX_LINE:
                    raise UserError(f"{path}:{number}: the line is longer than {MAX_LINE:,} characters.")
                if stripped := line.strip():
                    yield number, stripped
    except UnicodeError:
        raise not_text(path) from None


def not_text(path: Path) -> UserError:
    return UserError(f"{path} is not UTF-8 text. Save it as UTF-8.")


def read_map(path: Path, layout: str, *, spaces: bool = False) -> dict[str, str]:
    """A `key value` list with unique keys. With `spaces`, the value is the whole rest of the line."""
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        fields = line.split(maxsplit=1 if spaces else -1)
        if len(fields) != 2:
            raise UserError(f"{path}:{number}: expected '{layout}', found '{line[:200]}'.")
        if fields[0] in table:
            raise UserError(f"{path}:{number}: '{fields[0]}' is listed twice. Keep one of its lines.")
        table[fields[0]] = fields[1]
    return table


def read_categories(path: Path, layout: str) -> dict[str, str]:
    """A map to names that the user chooses, such as groups."""
    table = read_map(path, layout)
    require_one_spelling(table.values(), path)
    return table


def require_one_spelling(names: Iterable[str], path: Path) -> None:
    """A second spelling of a name would silently be another name."""
    spellings: dict[str, str] = {}
    for name in sorted(set(names)):
        if (other := spellings.setdefault(loosely(name), name)) != name:
            raise UserError(f"{path} has both {other!a} and {name!a}. Spell them alike, or give them distinct names.")


def other_spelling(wanted: Iterable[str], listed: Iterable[str]) -> str:
    """A sentence for a message, if a list has one of the ids that it lacks in another spelling."""
    known = set(map(str, listed))
    twins = {loosely(id_): id_ for id_ in sorted(known)}
    for id_ in map(str, wanted):
        if id_ not in known and (twin := twins.get(loosely(id_))):
            return f"It spells {id_!a} as {twin!a}. "  # escaped, since two encodings of an accent look the same
    return ""


def loosely(word: str) -> str:
    """What words share that differ only in case, in quotes, or in how their accents are encoded."""
    return unicodedata.normalize("NFKC", word).casefold().strip("\"'.")


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(map(str, row)) + "\n" for row in rows)
