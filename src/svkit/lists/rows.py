"""Text tables as people and programs save them: with any usual separator, a header, comments and quotes."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import BinaryIO, NoReturn, Self

import numpy as np

from svkit.errors import UserError, counted
from svkit.lists.names import LABEL_WORDS, is_header, is_number, roles_of
from svkit.lists.text import COMMENT, decode_lines, require_one_spelling, words

SAMPLE = 200  # lines from which the form is told
BELOW_HEADER = 9  # rows that show whether a line fits as their header
TITLE_LINES = 5  # that a spreadsheet may have above its header
# The roles of names.COLUMNS that a word of a list's layout may have in a header.
NAMED_AS: dict[str, Sequence[str]] = {
    **dict.fromkeys(("utterance", "recording"), ("utterance", "path")),
    **dict.fromkeys(("group", "condition", "channel"), ("category", "side")),
    "id": ("test", "model", "utterance", "speaker"),
    "m|f": ("gender",),
    "A|B": ("side",),
}
CONTENT = re.compile(r'[^,;"\s]')
EXCEL_HINT = re.compile(r'"?sep=.?"?')


@dataclass(frozen=True)
class Form:
    separator: str | None  # None for any white space
    header: list[str] | None
    sample: list[list[str]]  # the first rows of the usual width
    start: int  # the number of the first line below the header

    @property
    def width(self) -> int:
        return len(self.sample[0])

    @property
    def filled(self) -> list[int]:
        """The columns that hold something."""
        return [place for place, cells in enumerate(zip(*self.sample, strict=True)) if any(cells)]

    @property
    def named(self) -> list[int]:
        """Those of them that any header gives a name."""
        return [place for place in self.filled if not self.header or self.header[place]]


@dataclass(frozen=True)
class Rows:
    path: Path
    piped: bytes | None = None  # a pipe can be read only once

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, None if path.is_file() else path.read_bytes())

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.piped is None else io.BytesIO(self.piped)

    @cached_property
    def form(self) -> Form:
        if form := self._form:
            return form
        raise UserError(f"{self.path} is empty, or has only a header. Check the step that made it.")

    @property
    def is_empty(self) -> bool:
        return self._form is None

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number and fields of each row. Blank lines, comments and the header are none."""
        if (form := self._form) is None:
            return
        for number, line in decode_lines(self.open(), self.path, strip=False):
            fields = _split(line, form.separator)
            is_row = number >= form.start and any(fields) and fields != form.header
            if is_row and not ("#" in line and _is_note(line, fields, form)):
                yield number, fields if form.separator is None else _padded(fields, form.width)

    def column(self, role: str) -> int | None:
        """The first column that the header names for a `role` of `names.COLUMNS`."""
        return next((place for place, name in enumerate(self.form.header or ()) if role in roles_of(name)), None)

    def refuse(self, rows: Sequence[int] | np.ndarray, expected: str, remedy: str = "") -> NoReturn:
        """Stop at these `rows`, counted from 0 as `lines` gives them, and say what was `expected` and the `remedy`."""
        wanted = {int(row) for row in rows[:3]}
        found = [line for row, line in enumerate(islice(self.lines(), max(wanted) + 1)) if row in wanted]
        joint = self.form.separator or " "
        shown = ", ".join(f"{joint.join(fields)[:200]!r} (line {number})" for number, fields in found)
        among = f"{counted(len(rows), 'line')} such as " if len(rows) > 3 else f"{counted(len(rows), 'line')}: "
        raise UserError(f"{self.path}:{found[0][0]}: expected {expected}, unlike in {among}{shown}. {remedy}".strip())

    @cached_property
    def _form(self) -> Form | None:
        head = list(islice(_content(decode_lines(self.open(), self.path, strip=False)), SAMPLE))
        plain = [pair for pair in head if not pair[1].lstrip(' \t"').startswith("#")]
        if not (body := plain or [pair for pair in head if not COMMENT.match(pair[1].lstrip())]):
            return None
        notes = [line.strip().lstrip("#") for number, line in head if number < body[0][0]]
        lines = [line for _, line in body]
        for top, separator in product(range(min(len(lines), TITLE_LINES + 1)), (";", ",", "\t", None)):
            titles, below = lines[:top], [line for line in lines[top + 1 :] if line != lines[top]]
            if (header := _header(lines[top], below, separator)) and _are_titles(titles, separator, header):
                return _form_of(below, separator, header, body[top][0] + 1) if below else None
            header = _header(notes[-1], lines, separator) if notes and not top else None  # as NumPy writes it
            if header and _describes(header, _split(lines[0], separator)):
                return _form_of(lines, separator, header, body[0][0])
        separator = _separator(lines, self.path.suffix.lower())
        return _form_of(lines, separator, None, next(n for n, line in head if not COMMENT.match(line.lstrip())))


def read_map(path: Path, layout: str) -> dict[str, str]:
    """The two columns of the list at `path`, whose keys are unique. `layout` names them, as 'utterance speaker'."""
    rows, table = Rows.read(path), dict[str, str]()
    if rows.is_empty:
        return table
    places, spellings = _two_columns(rows, layout), dict[str, str]()  # an accent has two encodings
    width, separator = rows.form.width, rows.form.separator
    for number, fields in rows.lines():
        pair = [fields[places[0]], fields[places[1]]] if len(fields) == width and places else fields
        if separator:  # an id is one word
            pair = ["_".join(cell.split()) for cell in pair]
        if len(pair) != 2 or not all(pair):
            raise UserError(f"{path}:{number}: expected '{layout}', found '{' '.join(fields)[:200]}'.")
        if pair[0] in table:
            raise UserError(f"{path}:{number}: '{pair[0]}' is listed twice. Give each id one line.")
        table[pair[0]] = spellings.setdefault(unicodedata.normalize("NFC", pair[1]), pair[1])
    return table


def read_categories(path: Path, layout: str) -> dict[str, str]:
    """The same for a `path` and `layout` whose values the user chooses, such as groups."""
    table = read_map(path, layout)
    require_one_spelling(table.values(), path)
    return table


def _two_columns(rows: Rows, layout: str) -> list[int]:
    """By the header; or else the two that hold something; or none, if the list has another number of columns."""
    named = [
        next((place for role in NAMED_AS.get(word, [word]) if (place := rows.column(role)) is not None), None)
        for word in layout.replace("'", " ").split()[:2]
    ]
    if None not in named and named[0] != named[1]:
        return [place for place in named if place is not None]
    filled = rows.form.named
    return [] if len(filled) != 2 else filled[::-1] if filled[1] == named[0] or filled[0] == named[1] else filled


def _content(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in lines if CONTENT.search(line) and not (n == 1 and EXCEL_HINT.fullmatch(line)))


def _separator(lines: list[str], ending: str) -> str | None:
    """Of `lines` without a header, in a file with this `ending`. A comma may also be a part of an id."""
    marks = {".csv": ";,", ".tsv": "\t"}.get(ending, ";,")
    mark = max(marks, key=lambda mark: _usual_width([_split(line, mark) for line in lines]))
    marked, spaced = ([_split(line, own) for line in lines] for own in (mark, None))
    if _usual_width(marked) == 1:
        return None
    is_loose = any(re.search(rf'{mark}["\s]|["\s]{mark}|{mark}$', line) for line in lines)  # as in 'a, b'
    if ending in (".csv", ".tsv") or _usual_width(spaced) == 1 or is_loose:
        return mark
    return mark if _regularity(marked) > _regularity(spaced) else None


def _regularity(rows: list[list[str]]) -> tuple[bool, int]:
    """Whether the `rows` begin or end with a label or a score, as trials do; and how many have the usual width."""
    width = _usual_width(rows)
    usual = [row for row in rows if len(row) == width]
    ends = [sum(any(_kind(row[end])) for row in usual) for end in (0, -1)]
    return width > 2 and 2 * max(ends) > len(rows), len(usual)


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        fields = words(line.partition(" # ")[0])
        return [_unquoted(field) for field in fields] if '"' in line else fields
    fields = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [field.strip() for field in fields]


def _unquoted(field: str) -> str:
    return field[1:-1] if len(field) > 2 and field[0] == field[-1] == '"' else field


def _padded(fields: list[str], width: int) -> list[str]:
    """Spreadsheets write the empty cells at the end of a row, or do not."""
    return fields if any(fields[width:]) else (fields + [""] * width)[:width]


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _header(line: str, below: list[str], separator: str | None) -> list[str] | None:
    if len(names := _split(line, separator)) < 2:
        return None
    rows = [_split(row, separator) for row in below[:BELOW_HEADER]]
    width = _usual_width(rows) if rows else len(names)
    if len(names) == width - 1 and not (separator and not rows[0][-1]):  # R and pandas give their index no name
        names = ["", *names] if rows[0][0].isdecimal() else names
    # Rows may lack their empty last cells, or have more of them.
    return (
        names
        if (len(names) == width or (separator and width > 1)) and is_header(names, rows[0] if rows else [])
        else None
    )


def _describes(comment: list[str], row: list[str]) -> bool:
    """Whether a comment is a header, and not a sentence that happens to have as many words."""
    roles = [roles_of(name) for name in comment]
    if len(comment) != len(row) or not all(roles) or len({min(own) for own in roles}) < len(roles):
        return False
    return all(any(_kind(cell)) for own, cell in zip(roles, row, strict=True) if own <= {"score", "label"})


def _are_titles(lines: list[str], separator: str | None, header: list[str]) -> bool:
    """Only what cannot be a row is passed over."""
    return all(sum(map(bool, _split(line, separator))) < sum(map(bool, header)) for line in lines)


def _form_of(lines: list[str], separator: str | None, header: list[str] | None, start: int) -> Form:
    rows = [_split(line, separator) for line in lines]
    width = len(header) if header else _usual_width(rows)
    sample = [(row + [""] * width)[:width] for row in rows if len(row) == width or (separator and header)]
    return Form(separator, header, [row for row in sample if row != header] or sample, start)


def _is_note(line: str, fields: list[str], form: Form) -> bool:
    """An id may start with '#', in a line that is like the others."""
    if not fields[0].startswith("#"):
        return False
    if COMMENT.match(line.lstrip()) or len(fields) != form.width:
        return True
    return [_kind(cell) for cell in fields[1:]] != [_kind(cell) for cell in form.sample[0][1:]]


def _kind(cell: str) -> tuple[bool, bool]:
    return is_number(cell), cell.lower() in LABEL_WORDS
