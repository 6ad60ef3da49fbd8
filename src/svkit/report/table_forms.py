"""A table for the terminal, Markdown, LaTeX or a spreadsheet. Names stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from svkit.evaluation.results import Row
from svkit.lists.text import as_text_cell

HEADING = "heading"  # a row with this key only names the rows below it
LONG_TITLE = 12  # letters
LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\, these two would be read as its options
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class Column:
    """A column whose cells show a row's values of `keys` in the format `form`."""

    title: str
    keys: tuple[str, ...]  # the first one sorts it
    form: str = "{}"

    @property
    def is_text(self) -> bool:
        return self.form == "{}"

    def cell(self, row: Row) -> str:
        if HEADING in row:
            return ""
        values = [row.get(key) for key in self.keys]
        return "-" if None in values else " ".join(self.form.format(*values).split())


@dataclass(frozen=True)
class ReportTable:
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()  # why the figures may mislead; every form of the table shows them

    def noting(self, *notes: str) -> Self:
        """The same table with these further `notes`. Empty ones are left out."""
        return replace(self, notes=[*self.notes, *filter(None, notes)])

    def cells(self) -> list[list[str]]:
        """The titles, then the rows."""
        return self._escaped(str, "{}")

    def text(self) -> str:
        lines = ["  ".join(cells).rstrip() for cells in self._padded(self.cells())]
        return "\n".join([*lines, "", *self.warnings, *self.notes]).rstrip() + "\n"

    def markdown(self) -> str:
        titles, *rows = self._padded(self._escaped(markdown_text, "**{}**"))
        rule = [
            "-" * max(len(title) - 1, 2) + ("-" if column.is_text else ":")
            for column, title in zip(self.columns, titles, strict=True)
        ]
        lines = [f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows)]
        notes = [
            *(f"- **{markdown_text(text)}**" for text in self.warnings),
            *(f"- {markdown_text(n)}" for n in self.notes),
        ]
        return "\n".join([*lines, "", *notes]).rstrip() + "\n"

    def latex(self) -> str:
        escaped = self._escaped(_latex_text, r"\textbf{{{}}}")
        escaped[0] = [_stacked(column.title) for column in self.columns]
        titles, *rows = (" & ".join(cells) + r" \\" for cells in self._padded(escaped))
        alignment = "".join("l" if column.is_text else "r" for column in self.columns)
        notes = [f"% {' '.join(note.split())}" for note in self.notes]
        lines = [*notes, rf"\begin{{tabular}}{{{alignment}}}", r"\hline", titles, r"\hline", *rows, r"\hline"]
        span = rf"\multicolumn{{{len(self.columns)}}}{{p{{0.9\linewidth}}}}"
        lines += [rf"{span}{{{_latex_text(text)}}} \\" for text in self.warnings]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def _escaped(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        lines = [[escape(column.title) for column in self.columns]]
        for row in self.rows:
            lines.append([escape(column.cell(row)) for column in self.columns])
            if HEADING in row:
                lines[-1][0] = bold.format(escape(str(row[HEADING])))
        return lines

    def _padded(self, lines: list[list[str]]) -> list[list[str]]:
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        pads = [str.ljust if column.is_text else str.rjust for column in self.columns]
        return [[pad(cell, width) for pad, cell, width in zip(pads, cells, widths, strict=True)] for cells in lines]


def tsv(rows: Sequence[Row]) -> str:
    """Every column of the `rows`, at full precision."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([list(rows[0]), *([_not_a_formula(value) for value in row.values()] for row in rows)])
    return text.getvalue()


def _not_a_formula(value: object) -> object:
    return as_text_cell(value) if isinstance(value, str) else value


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(LATEX))


def _stacked(title: str) -> str:
    """A long `title` on two lines, or it would push the table off the page."""
    if len(title) <= LONG_TITLE or not (parts := re.fullmatch(r"(.+?[ .])(.+)", title)):
        return _latex_text(title)
    return rf"\shortstack[l]{{\strut {_latex_text(parts[1])}\\{_latex_text(parts[2])}}}"


def markdown_text(text: str) -> str:
    """The `text` on one line, and with nothing that Markdown would act on."""
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))
