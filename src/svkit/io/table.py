"""Large text tables, such as trial and score lists: a row per line, fields split at white space."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, Self

import numpy as np
import polars as pl

from svkit.errors import UserError, counted
from svkit.io.datadir import MAX_ID
from svkit.io.text import MAX_LINE, decode_lines, not_text


@dataclass(frozen=True)
class Words:
    """A column of text: its distinct values, sorted, and each row's place among them."""

    values: np.ndarray
    index: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        return cls(*np.unique(rows, return_inverse=True))

    def rows(self, rows: np.ndarray | slice) -> Self:
        """These rows, with only the values that they use."""
        index = self.index[rows]
        used = np.bincount(index, minlength=len(self.values)) > 0
        return type(self)(self.values[used], (np.cumsum(used) - 1)[index])


@dataclass(frozen=True)
class Table:
    path: Path
    piped: bytes | None = None  # a pipe can be read only once

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, None if path.is_file() else path.read_bytes())

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.piped is None else io.BytesIO(self.piped)

    def data(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number and fields of each line that is not blank."""
        return ((number, line.split()) for number, line in decode_lines(self.open(), self.path))

    @cached_property
    def first(self) -> list[str]:
        for _, fields in self.lines():
            return fields
        raise UserError(f"{self.path} is empty. Check the step that made it.")

    def columns(self, layout: str, number: int | None = None) -> list[Any]:
        """`Words` for each field of the first line, but floats (NaN if unreadable) for the field `number`."""
        schema = {str(i): pl.Float64 if i == number else pl.Categorical for i in range(len(self.first))}
        separator = "\t" if b"\t" in self.data(MAX_LINE) else " "
        # As a program writes it: one separator, and no blank lines.
        with suppress(pl.exceptions.PolarsError), self.open() as file:
            frame = _parse(file, schema, separator)
            if not any(column.has_nulls() for column in frame):
                columns = [self.column(column) for column in frame]
                text = [value for words in columns if isinstance(words, Words) for value in words.values.tolist()]
                if "\0".join(text).split() == ["\0".join(text)]:
                    return columns
        frame = _parse(self._tidied(layout), dict.fromkeys(schema, pl.String), " ")
        return [self.column(column.cast(schema[column.name], strict=False)) for column in frame]

    def column(self, series: pl.Series) -> Any:
        if series.dtype == pl.Float64:
            return series.to_numpy()
        distinct = series.unique()
        text = distinct.cast(pl.String)
        if len(long := text.filter(text.str.len_chars() > MAX_ID)):
            raise UserError(f"{self.path}: '{long[0][:40]}...' is longer than {MAX_ID} characters.")
        if text.str.contains("\0", literal=True).any():
            raise not_text(self.path)
        order, codes = text.arg_sort().to_numpy(), distinct.to_physical().to_numpy()
        place = np.empty(codes.max() + 1, np.int32)
        place[codes[order]] = np.arange(len(order))
        return Words(np.array(text.sort().to_list()), pl.Series(place).gather(series.to_physical()).to_numpy())

    def refuse(self, rows: Sequence[int] | np.ndarray, expected: str) -> NoReturn:
        """Stop at these rows, which are counted from 0 without the blank lines."""
        wanted = {int(row) for row in rows[:3]}
        found = [line for row, line in enumerate(islice(self.lines(), max(wanted) + 1)) if row in wanted]
        shown = ", ".join(f"'{' '.join(fields)[:200]}' (line {number})" for number, fields in found)
        among = f"{counted(len(rows), 'line')} such as " if len(rows) > 3 else f"{counted(len(rows), 'line')}: "
        raise UserError(f"{self.path}:{found[0][0]}: expected {expected}, unlike in {among}{shown}.")

    def _tidied(self, layout: str) -> bytes:
        tidy, uneven = io.BytesIO(), []
        for row, (_, fields) in enumerate(self.lines()):
            if len(fields) != len(self.first):
                uneven.append(row)
            tidy.write(" ".join(fields).encode() + b"\n")
        if uneven:
            self.refuse(uneven, f"{len(self.first)} fields as in the first line, '{layout}'")
        return tidy.getvalue()


def _parse(data: BinaryIO | bytes, schema: dict[str, Any], separator: str) -> pl.DataFrame:
    # The streaming engine turns ids into codes block by block, which halves the memory.
    rows = pl.scan_csv(data, has_header=False, separator=separator, quote_char=None, schema=schema)
    return rows.collect(engine="streaming")
