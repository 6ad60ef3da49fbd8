"""The rows of a corpus's tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from svkit.errors import UserError
from svkit.lists.datadir import GENDERS
from svkit.lists.text import read_lines

REFORMATTED = re.compile(r"\d+(?:(?:[.,]\d+)+|(?:\.\d+)?e\+\d+)")  # 7001.0, 7,001 or 7.001e+03


@dataclass(slots=True)
class TableRow:
    fields: list[str]
    path: Path
    number: int
    layout: str

    def __getitem__(self, column: int) -> str:
        """Columns count from 1, as the corpora's documents do."""
        if column > len(self.fields) or not self.fields[column - 1]:
            raise self.malformed()
        if REFORMATTED.fullmatch(field := self.fields[column - 1]):  # it would pass for another speaker or call
            raise self.error(f"'{field}' is an id that was saved as a number. Use the corpus's own copy of the file.")
        return field

    def gender(self, column: int) -> str:
        if self[column] not in GENDERS:
            raise self.malformed()
        return GENDERS[self[column]]

    def malformed(self) -> UserError:
        return self.error(f"expected '{self.layout}', found '{' '.join(self.fields)[:200]}'.")

    def error(self, message: str) -> UserError:
        return UserError(f"{self.path}:{self.number}: {message}")


def read_rows(path: Path, layout: str, separator: str | None = None, comment: str = "#") -> Iterator[TableRow]:
    """The rows at `path`, in lower case, because the files of one corpus differ in it, and without quotes.

    A line is split at the `separator`, and ends at the `comment` mark. `layout` names its fields in messages.
    """
    for number, line in read_lines(path):
        fields = [field.strip(' \t"') for field in line.partition(comment)[0].lower().split(separator)]
        if any(fields):
            yield TableRow(fields, path, number, layout)
