"""Rows of results as a table for the terminal, Markdown, LaTeX or a spreadsheet. Names stay text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from svkit.evaluation.bootstrap import LEVEL
from svkit.evaluation.costs import Costs
from svkit.evaluation.results import Row

INTERVAL = f"{LEVEL:.0%} CI"
LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\, these two would be read as its options
    "*": "{*}",
}


@dataclass(frozen=True)
class Column:
    title: str
    keys: tuple[str, ...]  # the first one sorts it
    form: str = "{}"

    @property
    def is_text(self) -> bool:
        return self.form == "{}"

    def cell(self, row: Row) -> str:
        values = [row.get(key) for key in self.keys]
        return "-" if None in values else " ".join(self.form.format(*values).split())


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    def cells(self) -> list[list[str]]:
        """The titles, then the rows."""
        return [[column.title for column in self.columns], *([c.cell(row) for c in self.columns] for row in self.rows)]

    def text(self) -> str:
        lines = ["  ".join(cells).rstrip() for cells in self._padded(self.cells())]
        return "\n".join([*lines, "", *self.notes]).rstrip() + "\n"

    def markdown(self) -> str:
        titles, *rows = self._padded([[_markdown(cell) for cell in cells] for cells in self.cells()])
        rule = [
            "-" * max(len(title) - 1, 2) + ("-" if column.is_text else ":")
            for column, title in zip(self.columns, titles, strict=True)
        ]
        lines = [f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows)]
        return "\n".join([*lines, "", *(f"- {_markdown(note)}" for note in self.notes)]).rstrip() + "\n"

    def latex(self) -> str:
        escaped = [[cell.translate(str.maketrans(LATEX)) for cell in cells] for cells in self.cells()]
        titles, *rows = (" & ".join(cells) + r" \\" for cells in self._padded(escaped))
        alignment = "".join("l" if column.is_text else "r" for column in self.columns)
        notes = [f"% {' '.join(note.split())}" for note in self.notes]
        lines = [*notes, rf"\begin{{tabular}}{{{alignment}}}", r"\hline", titles, r"\hline", *rows, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def _padded(self, lines: list[list[str]]) -> list[list[str]]:
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        pads = [str.ljust if column.is_text else str.rjust for column in self.columns]
        return [[pad(cell, width) for pad, cell, width in zip(pads, cells, widths, strict=True)] for cells in lines]


def _errors(metric: str, title: str = "miss/FA") -> Column:
    return Column(title, (f"{metric}_misses", f"{metric}_false_alarms"), "{}/{}")


NAMES = (Column("system", ("system",)), Column("condition", ("condition",)))
TRIALS = (Column("targets", ("targets",), "{:,}"), Column("non-targets", ("nontargets",), "{:,}"))
NO_SPEECH = Column("no speech", ("no_speech_targets", "no_speech_nontargets"), "{}/{}")
EER = (
    Column("EER %", ("eer",), "{:.2f}"),
    Column(INTERVAL, ("eer_low", "eer_high"), "{:.2f}-{:.2f}"),
    Column("interpolated EER %", ("eer_interpolated",), "{:.2f}"),
    Column("Kaldi EER %", ("eer_kaldi",), "{:.2f}"),
    _errors("eer"),
)
MIN_DCF = Column("minDCF", ("min_dcf",), "{:.4f}")
OTHERS = (
    MIN_DCF,
    Column(INTERVAL, ("min_dcf_low", "min_dcf_high"), "{:.3f}-{:.3f}"),
    Column("raw", ("min_dcf_raw",), "{:#.4g}"),
    Column("HTER %", ("hter",), "{:.2f}"),
    Column("minHTER %", ("min_hter",), "{:.2f}"),
    Column("minCllr", ("min_cllr",), "{:.3f}"),
    Column("actDCF*", ("act_dcf",), "{:.3f}"),
    Column("Cllr*", ("cllr",), "{:.3f}"),
)
ERROR_COUNTS = (
    *NAMES,
    *TRIALS,
    _errors("eer", "nearest the EER"),
    _errors("min_dcf", "at minDCF"),
    _errors("hter", "at HTER"),
    _errors("min_hter", "at minHTER"),
    _errors("act_dcf", "at actDCF*"),
)


def filled(columns: Sequence[Column], rows: Sequence[Row], notes: Sequence[str] = ()) -> Table:
    """A table of the columns that some row has."""
    return Table([c for c in columns if any(row.get(c.keys[0]) is not None for row in rows)], rows, notes)


def results_table(rows: Sequence[Row], costs: Costs, remarks: Sequence[str] = ()) -> Table:
    """Trial counts get columns where they differ between rows, and else a note."""
    counts = {tuple(column.cell(row) for column in TRIALS) for row in rows}
    silent = any(row[key] for row in rows for key in NO_SPEECH.keys)
    notes = {
        **{remark: bool(remark) for remark in remarks},
        "{} target and {} non-target trials.".format(*min(counts)): len(counts) == 1,
        "EER: on the ROC convex hull. miss/FA: the errors at the threshold where the two rates are nearest.": True,
        "no speech: target/non-target trials in which a side had none. They rank lowest.": silent,
        f"DCF: normalised unless raw; {costs}.": True,
        f"{INTERVAL}: from resampling speakers.": any(row["eer_low"] is not None for row in rows),
        "HTER: at a threshold from the other client group.": any(row["hter"] is not None for row in rows),
        "minDCF, minHTER and minCllr: at the best threshold or calibration for these very trials.": True,
        "* Reads scores as log-likelihood ratios, and means little unless they are calibrated.": True,
    }
    columns = [*NAMES, *(TRIALS if len(counts) > 1 else ()), *EER, *([NO_SPEECH] if silent else ()), *OTHERS]
    return filled(columns, rows, [text for text, applies in notes.items() if applies])


def differences_table(rows: Sequence[Row], costs: Costs) -> Table:
    columns = [
        Column("metric", ("metric",)),
        Column(str(rows[0]["first"]), ("first_value",), "{:.4g}"),
        Column(str(rows[0]["second"]), ("second_value",), "{:.4g}"),
        Column("difference", ("difference",), "{:+.3g}"),
        Column(INTERVAL, ("low", "high"), "{:+.3g} to {:+.3g}"),
        Column("p", ("p",), "{:.3f}"),
        Column("better", ("better",)),
    ]
    notes = [
        f"eer: percent, on the ROC convex hull. min_dcf: normalised; {costs}.",
        f"p: two-sided, from the same resamples of the speakers. A system is called better below {1 - LEVEL:.2f}.",
    ]
    return Table(columns, rows, notes)


def tsv(rows: Sequence[Row]) -> str:
    """Every column, at full precision."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([list(rows[0]), *([_not_a_formula(value) for value in row.values()] for row in rows)])
    return text.getvalue()


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))
