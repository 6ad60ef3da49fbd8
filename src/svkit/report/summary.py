"""The files that a report leaves, and the short table that a terminal shows of them."""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path

from svkit.evaluation.results import Row
from svkit.lists.text import as_text_cell
from svkit.report import sweeps, tables
from svkit.report.table_forms import ReportTable

PAGE = "report.html"
RECORD = "report.json"
LEAKS = "leaks.txt"  # in an experiment's folder, from check-protocol
SPLITS = "splits"  # in an experiment: a folder for each further split that it sweeps, with its own data/ and scores/
PAPER_FIGURES = ("anchor-figure1", "anchor-figure2", "score-space-figure1")
REPORT_FILES = (
    PAGE,
    RECORD,
    *(f"{name}.{ending}" for name in ("results", "sweep") for ending in ("tsv", "md", "tex")),
    *(f"{name}.{ending}" for name in ("det", "sweep") for ending in ("png", "pdf", "svg")),
    *(f"{name}.png" for name in ("histograms", "calibration", "vectors")),
    "claims.tsv",
    "papers.md",
    *(f"{name}.tex" for name in ("anchor-table1", "anchor-table2", "score-space-table2")),
    *(f"det-{name}.{ending}" for name in PAPER_FIGURES for ending in ("png", "pdf")),
)


def is_report_file(name: str) -> bool:
    """Whether a report could have written a file of this `name`, also for a paper of the user's own."""
    return name in REPORT_FILES or bool(re.fullmatch(r"det-[^/]+-figure\d+\.(png|pdf)|[^/]+-table\d+\.tex", name))


def recorded_files(folder: Path) -> list[str]:
    """The files that the report in a `folder` says it wrote."""
    try:
        return list(filter(is_report_file, json.loads((folder / RECORD).read_bytes())["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return []


def read_results(path: Path) -> list[Row]:
    """The rows of the results.tsv at `path`. Figures become numbers, names stay text, and an empty cell is None."""
    with path.open(encoding="utf-8", newline="") as file:
        rows: list[Row] = [*csv.DictReader(file, delimiter="\t")]
    names = {"system", "run", *tables.CAUTIONS, *sweeps.swept_keys(rows)}
    return [{key: _value(str(text), key in names) for key, text in row.items()} for row in rows]


def short(rows: Sequence[Row], remarks: Sequence[str]) -> ReportTable:
    """The main figures of each system in `rows`, with the `remarks` below. Of a sweep, only the winners."""
    if sweeps.swept_keys(rows):
        return sweeps.winners_table(rows).noting(*remarks)
    columns = [tables.COLUMNS[name] for name in ("system", *tables.MAIN)]
    silent = any(row[key] for row in rows for key in tables.NO_SPEECH.keys)
    notes = [*remarks, *[tables.NO_SPEECH_NOTE] * silent]
    return tables.filled([*columns, *[tables.NO_SPEECH] * silent], rows, notes, tables.cautions(rows))


def _value(text: str, is_name: bool) -> str | int | float | None:
    if not text:
        return None
    if is_name:
        return text[1:] if text == as_text_cell(text[1:]) else text
    return int(text) if text.isdigit() else float(text)
