"""Small text lists: a row per line, fields split at white space."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from svkit.errors import UserError
from svkit.io.atomic import replacing

MAX_LINE = 65_536


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and stripped text of each line that is not blank."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
                if len(line) > MAX_LINE:
                    raise UserError(f"{path}:{number}: the line is longer than {MAX_LINE:,} characters.")
                if "\0" in line:
                    raise UnicodeError
                if text := line.strip():
                    yield number, text
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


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


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(map(str, row)) + "\n" for row in rows)
