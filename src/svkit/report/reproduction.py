"""A paper's own tables and figures, filled with the results on these trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from svkit.evaluation.costs import Costs
from svkit.evaluation.results import Row
from svkit.report import claims, tables
from svkit.report.axes import DetAxes
from svkit.report.drawing import Drawing
from svkit.report.finding import Finding
from svkit.report.papers import Paper, PaperTable
from svkit.report.plots.det import det_figure
from svkit.report.table_forms import HEADING, Column, ReportTable, markdown_text


@dataclass(frozen=True)
class Reproduction:
    paper: Paper
    findings: Sequence[Finding]
    verdicts: Sequence[Row]  # of all the papers
    warnings: Sequence[str]

    @cached_property
    def claims(self) -> ReportTable:
        return claims.claims_table(self.paper, self.verdicts, self.warnings)

    @cached_property
    def tables(self) -> dict[int, ReportTable]:
        """Those of which some system has run, by the paper's numbers."""
        filled = {number: self._filled(table) for number, table in self.paper.tables.items()}
        return {number: table for number, table in filled.items() if table.rows}

    def drawings(self, costs: Costs, chosen: DetAxes, note: str) -> Iterator[Drawing]:
        """The figures whose systems have each run once.

        Args:
            costs: They place the mark of the minimum DCF.
            chosen: The user's axes. What is set there wins over the paper's.
            note: The text below each.
        """
        changed = {name: value for name, value in vars(chosen).items() if value != getattr(DetAxes, name)}
        for number, layout in self.paper.figures.items():
            runs = {system: self._runs(system) for system in layout.curves}
            if any(len(own) != 1 for own in runs.values()):
                continue
            curves = {layout.curves[system]: own[0].curve for system, own in runs.items()}
            published = {layout.curves[s]: own["eer"] for s, own in self.paper.published.items() if s in runs}
            title = f"Figure {number} of {self.paper.title}, on these trials"
            source = f"The paper's EERs are on {self.paper.corpus}." * bool(published)
            axes = replace(layout.axes.holding([own[0].result.eer or 0 for own in runs.values()]), **changed)
            figure = partial(det_figure, curves, costs, title, f"{source}\n{note}".strip(), axes, published)
            yield Drawing(f"det-{self.paper.name}-figure{number}", figure, ("png", "pdf"))

    def markdown(self) -> str:
        titled = {"claims": self.claims} | {f"Table {number}": table for number, table in self.tables.items()}
        return "\n".join(
            f"## {markdown_text(self.paper.name)}: {name}\n\n{table.markdown()}"
            for name, table in titled.items()
            if table.rows
        )

    def latex_files(self) -> dict[str, str]:
        """Each table by the name of its file. For width, a row has only the paper's label if that says enough."""
        once = all(len(self._runs(row[0])) < 2 for table in self.paper.tables.values() for row in table.rows)
        files = {}
        for number, table in self.tables.items():
            named = once and self.paper.tables[number].columns
            columns = [column for column in table.columns if not (named and column is tables.COLUMNS["system"])]
            files[f"{self.paper.name}-table{number}.tex"] = replace(table, columns=columns).latex()
        return files

    def _runs(self, system: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_run_of(system)]

    def _filled(self, table: PaperTable) -> ReportTable:
        rows: list[Row] = []
        heading: list[Row] = []
        for system, *cells in table.rows:
            if not cells:
                heading = [{HEADING: system}]
                continue
            own: Row = {f"cell {place}": cell for place, cell in enumerate(cells)}
            own |= {f"paper {key}": value for key, value in self.paper.published.get(system, {}).items()}
            if runs := self._runs(system):
                rows += [*heading, *(own | vars(finding.result) | finding.cautions for finding in runs)]
                heading = []
        theirs = [Column(f"paper's {key.upper()} %", (f"paper {key}",), "{:.2f}") for key in ("hter", "eer")]
        ours = ["hter", "min_hter", "eer", "eer_ci"] if self.paper.published else ["eer", "eer_ci", "min_dcf"]
        columns = [Column(title, (f"cell {place}",)) for place, title in enumerate(table.columns)]
        columns += [tables.COLUMNS["system"], *theirs, *(tables.COLUMNS[name] for name in ours)]
        whose = f"The paper's figures are its authors', on {self.paper.corpus}; the others" * bool(self.paper.published)
        note = f"{whose or 'All the figures'} are on these trials. {self.paper.remark}".strip()
        return tables.filled(columns, rows, [note], self.warnings)
