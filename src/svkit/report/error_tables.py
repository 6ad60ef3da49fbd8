"""The tables of an error analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

from svkit.evaluation.results import Row
from svkit.report.table_forms import Column, ReportTable
from svkit.report.tables import filled

COUNT = "{:,.10g}"


@dataclass(frozen=True)
class Analysis:
    """The worst few of each kind, the worst first. The fields are the keys of `svk analyze-errors --json`."""

    speakers: list[Row]
    pairs: list[Row]
    misses: list[Row]
    false_alarms: list[Row]

    def tables(self, warnings: Sequence[str] = ()) -> dict[str, tuple[str, ReportTable]]:
        """The title and the table of each field that has rows, with the `warnings` below it."""
        speaker, trial = Column("speaker", ("speaker",)), [Column(key, (key,)) for key in ("model", "test")]
        trial += [Column("score", ("score",), "{:.4g}"), Column("wrong in %", ("wrong_in",), "{:.0f}")]
        files = [Column("test's file", ("test_file",)), Column("model's files", ("model_files",))]
        layouts = {
            "speakers": (
                "Speakers behind the most errors",
                [
                    speaker,
                    Column("share of errors %", ("share",), "{:.1f}"),
                    Column("missed", ("misses", "targets"), f"{COUNT} of {COUNT}"),
                    Column("accepts others", ("false_alarms_as_model",), COUNT),
                    Column("accepted as others", ("false_alarms_as_test",), COUNT),
                ],
                "Misses and false alarms weigh as in the EER. A false alarm is shared between its two speakers.",
            ),
            "pairs": (
                "Most confused pairs",
                [
                    speaker,
                    Column("other speaker", ("other",)),
                    Column("false alarms", ("false_alarms", "nontargets"), f"{COUNT} of {COUNT}"),
                ],
                "In either direction.",
            ),
            "misses": (
                "Worst misses",
                [*trial, Column("non-targets above %", ("severity",), "{:.1f}"), *files],
                "Target trials that score lower than many non-targets. Check their labels and their audio.",
            ),
            "false_alarms": (
                "Worst false alarms",
                [*trial, Column("targets below %", ("severity",), "{:.1f}"), *files],
                "Non-target trials that score higher than many targets. One person may have two names.",
            ),
        }
        return {
            name: (title, filled(columns, [_shortened(row) for row in rows], [note], warnings))
            for name, (title, columns, note) in layouts.items()
            if (rows := getattr(self, name))
        }


def _shortened(row: Row) -> Row:
    """Counts that are means get one decimal, and of a model's files the first stands for all."""
    short = {
        key: round(value, 1) if isinstance(value, float) and key != "score" else value for key, value in row.items()
    }
    if len(files := str(row.get("model_files") or "").splitlines()) > 1:
        short["model_files"] = f"{files[0]} and {len(files) - 1:,} more"
    return short
