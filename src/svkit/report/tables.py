"""Rows of results as a table for the terminal, Markdown, LaTeX or a spreadsheet. Names stay text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from svkit.errors import examples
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
        return [[column.title for column in self.columns], *([c.cell(row) for c in self.columns] for row in self.rows)]

    def text(self) -> str:
        lines = ["  ".join(cells).rstrip() for cells in self._padded(self.cells())]
        return "\n".join([*lines, "", *self.warnings, *self.notes]).rstrip() + "\n"

    def markdown(self) -> str:
        titles, *rows = self._padded([[_markdown(cell) for cell in cells] for cells in self.cells()])
        rule = [
            "-" * max(len(title) - 1, 2) + ("-" if column.is_text else ":")
            for column, title in zip(self.columns, titles, strict=True)
        ]
        lines = [f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows)]
        notes = [*(f"- **{_markdown(text)}**" for text in self.warnings), *(f"- {_markdown(n)}" for n in self.notes)]
        return "\n".join([*lines, "", *notes]).rstrip() + "\n"

    def latex(self) -> str:
        escaped = [[cell.translate(str.maketrans(LATEX)) for cell in cells] for cells in self.cells()]
        titles, *rows = (" & ".join(cells) + r" \\" for cells in self._padded(escaped))
        alignment = "".join("l" if column.is_text else "r" for column in self.columns)
        notes = [f"% {' '.join(note.split())}" for note in self.notes]
        lines = [*notes, rf"\begin{{tabular}}{{{alignment}}}", r"\hline", titles, r"\hline", *rows, r"\hline"]
        span = rf"\multicolumn{{{len(self.columns)}}}{{p{{0.9\linewidth}}}}"
        lines += [rf"{span}{{{' '.join(text.split()).translate(str.maketrans(LATEX))}}} \\" for text in self.warnings]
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
NO_SPEECH_NOTE = "no speech: target/non-target trials in which a side had none. They rank lowest."
STALE = Column("scores", ("stale",), "out of date")
EER = (
    Column("EER %", ("eer",), "{:.2f}"),
    Column(INTERVAL, ("eer_low", "eer_high"), "{:.2f}-{:.2f}"),
    Column("interpolated EER %", ("eer_interpolated",), "{:.2f}"),
    Column("Kaldi EER %", ("eer_kaldi",), "{:.2f}"),
    Column("equalised EER %", ("eer_equalised",), "{:.2f}"),
    _errors("eer"),
)
MIN_DCF = Column("minDCF", ("min_dcf",), "{:.4f}")
OTHERS = (
    MIN_DCF,
    Column(INTERVAL, ("min_dcf_low", "min_dcf_high"), "{:.3f}-{:.3f}"),
    Column("raw", ("min_dcf_raw",), "{:#.4g}"),
    Column("min Cprimary", ("min_cprimary",), "{:.3f}"),
    Column("act Cprimary*", ("act_cprimary",), "{:.3f}"),
    Column("HTER %", ("hter",), "{:.2f}"),
    Column("minHTER %", ("min_hter",), "{:.2f}"),
    Column("threshold", ("threshold",), "{:.6g}"),
    Column("miss/FA % there", ("threshold_miss_rate", "threshold_false_accept_rate"), "{:.2f}/{:.3g}"),
    Column("minCllr", ("min_cllr",), "{:.3f}"),
    Column("actDCF*", ("act_dcf",), "{:.3f}"),
    Column("Cllr*", ("cllr",), "{:.3f}"),
)
ERROR_COUNTS = (
    *TRIALS,
    _errors("eer", "nearest the EER"),
    _errors("min_dcf", "at minDCF"),
    _errors("hter", "at HTER"),
    _errors("min_hter", "at minHTER"),
    _errors("act_dcf", "at actDCF*"),
)


def names(keys: Sequence[str]) -> list[Column]:
    """The columns that say what a row is, with one for each of the further `keys`."""
    return [*NAMES, *(Column(key, (key,)) for key in keys)]


def filled(
    columns: Sequence[Column], rows: Sequence[Row], notes: Sequence[str] = (), warnings: Sequence[str] = ()
) -> ReportTable:
    """A table of those `columns` that some of the `rows` have. Scores that are out of date are marked."""
    used = [column for column in (*columns, STALE) if any(row.get(column.keys[0]) is not None for row in rows)]
    return ReportTable(used, rows, notes, warnings)


def cautions(rows: Sequence[Row]) -> list[str]:
    """What to say beside a table, from the columns `leak` and `stale` of its `rows`."""
    texts = [f"Warning: a leak makes these results look too good: {row['leak']}." for row in rows if row.get("leak")]
    if stale := {row.get("run") or row["system"]: row["stale"] for row in rows if row.get("stale")}:
        texts.append(
            f"Warning: the scores of {examples(stale)} are out of date: {next(iter(stale.values()))}. "
            "Run their systems again before you compare them."
        )
    return list(dict.fromkeys(texts))


def with_cautions(rows: Sequence[Row]) -> list[Row]:
    """The `rows`, without the columns `leak` and `stale` where no row has anything in them."""
    empty = [key for key in ("leak", "stale") if not any(row.get(key) for row in rows)]
    return [{key: value for key, value in row.items() if key not in empty} for row in rows]


def results_table(
    rows: Sequence[Row], costs: Costs, remarks: Sequence[str] = (), keys: Sequence[str] = ()
) -> ReportTable:
    """The full table. Trial counts get columns where they differ between rows, and else a note.

    Args:
        rows: As in results.tsv.
        costs: Those that the rows were measured with.
        remarks: Lines to show first below the table.
        keys: Further columns that name a row, such as a sweep's keys.
    """
    priors = " and ".join(f"{at.p_target:g}" for at in costs.at_each_prior())
    weights = "each partition weighs the same" if "eer_equalised" in rows[0] else "the trials are one partition"
    counts = {tuple(column.cell(row) for column in TRIALS) for row in rows}
    silent = any(row[key] for row in rows for key in NO_SPEECH.keys)
    notes = {
        **{remark: bool(remark) for remark in remarks},
        "{} target and {} non-target trials.".format(*min(counts)): len(counts) == 1,
        "EER: on the ROC convex hull. miss/FA: the errors at the threshold where the two rates are nearest.": True,
        NO_SPEECH_NOTE: silent,
        f"DCF: normalised unless raw; {costs}.": True,
        f"Cprimary: the mean DCF at P_target {priors}; {weights}.": "min_cprimary" in rows[0],
        f"{INTERVAL}: from resampling speakers.": any(row["eer_low"] is not None for row in rows),
        "HTER: at a threshold from the other client group.": any(row["hter"] is not None for row in rows),
        "minDCF, minHTER and minCllr: at the best threshold or calibration for these very trials.": True,
        "* Reads scores as log-likelihood ratios, and means little unless they are calibrated.": True,
    }
    columns = [*names(keys), *(TRIALS if len(counts) > 1 else ()), *EER, *([NO_SPEECH] if silent else ()), *OTHERS]
    return filled(columns, rows, [text for text, applies in notes.items() if applies], cautions(rows))


def differences_table(rows: Sequence[Row], costs: Costs, warnings: Sequence[str] = ()) -> ReportTable:
    """The `rows` of a paired test at these `costs`, with any `warnings` below."""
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
    return ReportTable(columns, rows, notes, warnings)


def tsv(rows: Sequence[Row]) -> str:
    """Every column of the `rows`, at full precision."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([list(rows[0]), *([_not_a_formula(value) for value in row.values()] for row in rows)])
    return text.getvalue()


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would try to compute the `text`."""
    return text.lstrip().startswith(tuple("=+-@")) and not re.fullmatch(r"-\d+(\.\d+)?", text)


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and is_formula(value) else value


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))
