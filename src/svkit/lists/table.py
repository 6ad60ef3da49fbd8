"""Large text tables, such as trial and score lists, read column by column."""

import io
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

import numpy as np
import polars as pl

from svkit.errors import UserError
from svkit.lists.datadir import MAX_ID
from svkit.lists.rows import Rows
from svkit.lists.text import MAX_LINE, not_text

IRREGULAR = r'\s|^#|^"|^$'  # in a value, it shows that the lines need a closer look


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
        types: dict[int, Any] = dict.fromkeys(wanted, pl.Categorical) | ({} if number is None else {number: pl.Float64})
        with suppress(pl.exceptions.PolarsError), self.open() as file:
            if (columns := self._as_written(file, types)) is not None:
                return columns
        places = sorted(types)
        frame = _scan(self._tidied(places), dict.fromkeys(map(str, places), pl.String), "\t").collect().fill_null("")
        return {place: (_numbers if place == number else self._words)(frame[str(place)]) for place in places}

    def _as_written(self, file: BinaryIO, types: dict[int, Any]) -> dict[int, Any] | None:
        """The quick way, for what a program writes: one separator, and nothing between the rows."""
        form, head = self.form, file.read(MAX_LINE)
        if re.search(rb"\r[^\n]", head):
            return None
        file.seek(0)
        separator = form.separator or ("\t" if b"\t" in head else " ")
        schema = {str(place): types.get(place, pl.String) for place in range(form.width)}
        rows = _scan(file, schema, separator, '"' if form.separator else None, form.start - 1)
        # Of the other columns it only matters that they are there, so that no field has moved.
        others = [pl.col(name).is_null() for name in schema if int(name) not in types and not form.separator]
        rows = rows.select(*map(str, types), *([pl.any_horizontal(others).alias("gap")] if others else []))
        frame = rows.collect(engine="streaming")  # it turns ids into codes block by block, which halves the memory
        if any(column.has_nulls() for column in frame) or (others and frame["gap"].any()):
            return None
        columns = {p: frame[str(p)].to_numpy() if types[p] == pl.Float64 else self._words(frame[str(p)]) for p in types}
        for place, words in columns.items():
            if isinstance(words, Words):
                values = pl.Series(words.values.tolist())
                if values.str.contains(IRREGULAR).any() or (form.header and form.header[place] in values):
                    return None
        return columns

    def _words(self, series: pl.Series) -> Words:
        series = series.cast(pl.Categorical)
        distinct = series.unique()  # all columns share one set of codes, so this column's have gaps
        text, codes = distinct.cast(pl.String), distinct.to_physical().to_numpy()
        if len(long := text.filter(text.str.len_chars() > MAX_ID)):
            raise UserError(f"{self.path}: '{long[0][:40]}...' is longer than {MAX_ID} characters.")
        if text.str.contains("\0", literal=True).any():
            raise not_text(self.path)
        if text.str.normalize("NFC").n_unique() < len(text):  # one id, with its accents in two encodings
            return self._words(series.cast(pl.String).str.normalize("NFC"))
        order = text.arg_sort().to_numpy()
        places = np.empty(codes.max(initial=0) + 1, np.int32)
        places[codes[order]] = np.arange(len(order))
        return Words(np.array(text.gather(order).to_list()), places.take(series.to_physical().to_numpy()))

    def _tidied(self, places: list[int]) -> bytes:
        """Those columns, between tabs. An id is one word, so the spaces that a spreadsheet allows in it become '_'."""
        tidy, uneven, width = io.BytesIO(), [], self.form.width
        for row, (_, fields) in enumerate(self.lines()):
            if len(fields) != width:
                uneven.append(row)
            else:
                tidy.write("\t".join(["_".join(fields[place].split()) for place in places]).encode() + b"\n")
        if uneven:
            self.refuse(uneven, f"{width} fields as in the other lines", "A title or a note must start with '# '.")
        return tidy.getvalue()


def _scan(
    data: BinaryIO | bytes, schema: dict[str, Any], separator: str, quote: str | None = None, skip: int = 0
) -> pl.LazyFrame:
    return pl.scan_csv(data, has_header=False, separator=separator, quote_char=quote, schema=schema, skip_lines=skip)


def _numbers(text: pl.Series) -> np.ndarray:
    """A comma is a decimal one only if no number has a point, and not every comma could mark thousands."""
    commas = text.filter(text.str.contains(",", literal=True))
    if not (text.str.contains(".", literal=True).any() or commas.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").all()):
        text = text.str.replace(",", ".", literal=True)
    return text.str.replace("−", "-", literal=True).cast(pl.Float64, strict=False).to_numpy()
