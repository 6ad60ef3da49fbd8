"""What a report knows of each system, and the rows of results.tsv that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.evaluation.bayes import BayesErrors
from svkit.evaluation.bootstrap import Resampled
from svkit.evaluation.histogram import Histogram
from svkit.evaluation.results import Result, Row
from svkit.evaluation.roc import Roc
from svkit.report import sweeps, tables
from svkit.report.error_tables import Analysis
from svkit.report.history import History


@dataclass(frozen=True)
class Finding:
    experiment: str  # '' unless several are compared
    system: str  # the name of the score file
    path: Path
    trials: str  # a digest of the trials and their speakers: systems that share it can be paired
    result: Result
    run: Row  # in a sweep: the system that the run belongs to, and its swept values
    columns: Row  # figures that not every report has
    cautions: Row
    remark: str  # about its intervals
    needs_key: bool
    resampled: Resampled | None
    conditions: dict[str, dict[str, Row]]  # by kind, and then by name
    curve: Roc
    histogram: Histogram
    bayes: BayesErrors
    analysis: Analysis
    history: History

    @property
    def name(self) -> str:
        return self.result.system

    @property
    def swept(self) -> Row:
        return {key: value for key, value in self.run.items() if key != "system" and value is not None}

    def is_run_of(self, system: str) -> bool:
        """Whether svkit made these scores as the `system` of its configs. Other files may have its name by chance."""
        return self.run.get("system", self.system) == system and len(self.history.steps) + len(self.history.lost) > 1


@dataclass(frozen=True)
class VectorMap:
    system: str
    points: np.ndarray
    speakers: np.ndarray  # of each point
    marked: list[str]


def result_rows(findings: Sequence[Finding]) -> list[Row]:
    """A row for each of the `findings`, all with the same columns."""
    keys = dict.fromkeys(key for finding in findings for key in finding.run if key != "system")
    columns = dict.fromkeys(key for finding in findings for key in finding.columns)
    rows: list[Row] = []
    for finding in findings:
        system = "/".join(filter(None, [finding.experiment, str(finding.run.get("system", finding.system))]))
        names: Row = {"system": system} | ({"run": finding.name} | keys | finding.run if keys else {})
        rows.append(names | vars(finding.result) | columns | finding.columns | finding.cautions | {"system": system})
    return tables.with_cautions(rows)


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """The `findings` that a report shows in detail, best first. In a sweep, a run for each of `leaders`."""
    if not sweeps.swept_keys(rows := result_rows(findings)):
        return sorted(findings, key=lambda finding: finding.result.eer or 0)
    by_name = {finding.name: finding for finding in findings}
    return [by_name[str(row["first_run"])] for row in sweeps.leaders(sweeps.over_seeds(rows))]
