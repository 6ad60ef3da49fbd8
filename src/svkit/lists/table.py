"""Large text tables, such as trial and score lists, read column by column."""

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from svkit.errors import UserError
from svkit.lists.datadir import MAX_ID
from svkit.lists.rows import Rows
from svkit.lists.text import MAX_LINE

if TYPE_CHECKING:
    import polars as pl

SMALL_BYTES = 1 << 18  # such a table is read in less time than polars takes to start
BLOCK_ROWS = 1 << 14
IRREGULAR = r'[\s\x00]|^#|^"|^$'  # in a value, it shows that the lines need a closer look


@dataclass(frozen=True)
class Words:
    """A column of text: its distinct values, sorted, and each row's place among them."""

    values: np.ndarray
    index: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        return cls(*np.unique(rows, return_inverse=True))

    def rows(self, rows: np.ndarray | slice) -> Self:
        """These `rows`, with only the values that they use."""
        index = self.index[rows]
        used = np.bincount(index, minlength=len(self.values)) > 0
        return type(self)(self.values[used], (np.cumsum(used) - 1)[index])

    def joined(self, other: "Words", join: Callable[[str, str], str]) -> "Words":
        """A column of `join(value, the other's value)`, row by row."""
        pairs, index = np.unique(self.index.astype(np.int64) * len(other.values) + other.index, return_inverse=True)
        ours, theirs = np.divmod(pairs, len(other.values))
        return Words.of(np.array([*map(join, self.values[ours].tolist(), other.values[theirs].tolist())])).rows(index)

    def all_match(self, pattern: str) -> bool:
        """Whether every value is of that `pattern`, in either case."""
        return all(re.fullmatch(pattern, value, re.IGNORECASE) for value in map(str, self.values))


class Table(Rows):
    def columns(self, wanted: Collection[int], number: int | None = None) -> dict[int, Any]:
        """`Words` for each of the `wanted` columns, and floats (NaN if unreadable) for the column `number`."""
        with self.open() as file:
            if file.seek(0, os.SEEK_END) > SMALL_BYTES and (columns := self._as_written(file, wanted, number)):
                return columns
        numbering = {place: defaultdict[str, int](count().__next__) for place in wanted}
        parts = defaultdict[int, list[Any]](list)
        for cells in self._blocks():
            for place, numbers in numbering.items():
                parts[place].append(np.array([numbers[cell] for cell in cells[place]], np.int32))
            if number is not None:
                parts[number].append("\n".join(cells[number]))
        columns = {place: self._words(numbering[place], np.concatenate(parts[place])) for place in wanted}
        return columns if number is None else columns | {number: _numbers(parts[number])}

    def _as_written(self, file: BinaryIO, wanted: Collection[int], number: int | None) -> dict[int, Any] | None:
        """The quick way, for what a program writes: one separator, and nothing between the rows."""
        import polars as pl

        file.seek(0)
        form, head = self.form, file.read(MAX_LINE)
        if re.search(rb"\r[^\n]", head):
            return None
        file.seek(0)
        types: dict[int, Any] = dict.fromkeys(wanted, pl.Categorical) | ({} if number is None else {number: pl.Float64})
        schema = {str(place): types.get(place, pl.String) for place in range(form.width)}
        separator, quote = form.separator or ("\t" if b"\t" in head else " "), '"' if form.separator else None
        # Of the other columns it only matters that they are there, so that no field has moved.
        others = [pl.col(name).is_null() for name in schema if int(name) not in types and not form.separator]
        try:
            rows = pl.scan_csv(
                file, has_header=False, separator=separator, quote_char=quote, schema=schema, skip_lines=form.start - 1
            )
            rows = rows.select(*map(str, types), *([pl.any_horizontal(others).alias("gap")] if others else []))
            frame = rows.collect(engine="streaming")  # it turns ids into codes block by block, which halves the memory
        except pl.exceptions.PolarsError:
            return None
        if any(column.has_nulls() for column in frame) or (others and frame["gap"].any()):
            return None
        columns = {place: _plain_words(frame[str(place)], form.header and form.header[place]) for place in wanted}
        if not all(columns.values()):
            return None
        return columns if number is None else columns | {number: frame[str(number)].to_numpy()}

    def _blocks(self) -> Iterator[list[tuple[str, ...]]]:
        """The columns of a few rows at a time."""
        lines, width = self.lines(), self.form.width
        while rows := [fields for _, fields in islice(lines, BLOCK_ROWS)]:
            if any(len(fields) != width for fields in rows):
                uneven = [row for row, (_, fields) in enumerate(self.lines()) if len(fields) != width]
                self.refuse(uneven, f"{width} fields as in the other lines", "A title or a note must start with '# '.")
            yield list(zip(*rows, strict=True))

    def _words(self, cells: Iterable[str], index: np.ndarray) -> Words:
        """From the distinct `cells`. An id is one word, so the spaces that a spreadsheet allows in it become '_'."""
        ids = ["_".join(cell.split()) for cell in cells]
        if len(longest := max(ids, key=len)) > MAX_ID:
            raise UserError(f"{self.path}: '{longest[:40]}...' is longer than {MAX_ID} characters.")
        composed = [unicodedata.normalize("NFC", id_) for id_ in ids]  # one id may have its accents in two encodings
        words = Words.of(np.array(composed if len(set(composed)) < len(set(ids)) else ids))
        return Words(words.values, words.index.astype(np.int32).take(index))


def _plain_words(series: "pl.Series", title: object) -> Words | None:
    """None if a value needs a closer look, or repeats the column's `title`."""
    distinct = series.unique()  # all columns share one set of codes, so this column's have gaps
    text, codes = distinct.cast(str), distinct.to_physical().to_numpy()
    odd = text.str.contains(IRREGULAR) | (text.str.len_chars() > MAX_ID)
    if odd.any() or (title and title in text) or text.str.normalize("NFC").n_unique() < len(text):
        return None
    order = text.arg_sort().to_numpy()
    places = np.empty(codes.max(initial=0) + 1, np.int32)
    places[codes[order]] = np.arange(len(order))
    return Words(np.array(text.gather(order).to_list()), places.take(series.to_physical().to_numpy()))


def _numbers(blocks: Sequence[str]) -> np.ndarray:
    """A comma is a decimal one only if no number has a point, and not every comma could mark thousands."""
    no_thousands = re.compile(r"^(?!-?[1-9]\d{0,2},\d{3}$).*,", re.MULTILINE)
    is_decimal = not any("." in text for text in blocks) and any(map(no_thousands.search, blocks))
    texts = (text.replace("−", "-").replace(",", "." if is_decimal else ",") for text in blocks)
    return np.fromiter(map(_number, chain.from_iterable(text.split("\n") for text in texts)), float)


def _number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell)
    except ValueError:
        return math.nan
