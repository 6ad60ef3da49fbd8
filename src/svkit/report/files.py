"""A report's files, from what was measured of each system."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.resources import files

import jinja2

from svkit import __version__
from svkit.evaluation.costs import Costs
from svkit.evaluation.results import Row, differences
from svkit.report import claims, history, sweeps, tables
from svkit.report.axes import DetAxes
from svkit.report.drawing import Draw, Drawing
from svkit.report.finding import Finding, VectorMap, result_rows
from svkit.report.ordering import natural_key
from svkit.report.papers import Paper
from svkit.report.plots.calibration import calibration_figure
from svkit.report.plots.det import det_figure
from svkit.report.plots.histograms import histogram_figure
from svkit.report.plots.sweep import sweep_figure
from svkit.report.plots.vectors import map_figure
from svkit.report.reproduction import Reproduction
from svkit.report.summary import PAGE, short
from svkit.report.table_forms import Column, ReportTable, tsv

MOST_CURVES = 12
MOST_CALIBRATIONS = 4
MOST_HISTOGRAMS = 60
FEW_CONDITIONS = 4  # more leave no room for minDCF
MANY_CONDITIONS = 12  # more become rows
ALL_FORMATS = ("png", "pdf", "svg")
CONDITION_NOTES = {
    "session": tables.SESSION_NOTE,
    "group": tables.GROUP_NOTE,
    "gender": "A trial has the gender of its model.",
    "speaker": "A trial has the speaker of its model.",
    "duration": "Seconds of speech in the test, without its pauses.",
    "enrolment": "Seconds of speech in all the recordings of the model.",
}
SYSTEM = tables.NAMES[0]


@dataclass(frozen=True)
class Report:
    title: str
    findings: Sequence[Finding]
    best: Sequence[Finding]  # those that are shown in detail, as `ranked` gives them
    vector_map: VectorMap | None
    costs: Costs
    axes: DetAxes
    note: str  # about the corpus; every table and plot shows it
    remarks: Sequence[str]
    papers: Sequence[Paper]
    latex_columns: str

    @cached_property
    def rows(self) -> list[Row]:
        return result_rows(self.findings)

    @cached_property
    def warnings(self) -> list[str]:
        found = tables.cautions(self.rows)
        return found if any(self.note in text for text in ("", *found)) else [*found, self.note]

    @cached_property
    def keys(self) -> list[str]:
        return sweeps.swept_keys(self.rows)

    @cached_property
    def detailed(self) -> list[Finding]:
        return self._best(len(self.best))

    @cached_property
    def verdicts(self) -> list[Row]:
        return claims.claim_rows(self.papers, self.findings)

    @cached_property
    def reproductions(self) -> list[Reproduction]:
        """Of the papers of which some system has run."""
        found = [Reproduction(paper, self.detailed, self.verdicts, self.warnings) for paper in self.papers]
        return [own for own in found if own.tables or own.claims.rows]

    def printed(self) -> str:
        """The short table that a terminal shows."""
        tallies = (claims.tally(paper, self.verdicts) for paper in self.papers)
        return self._warned(short(self.rows, self.remarks)).noting(*tallies).text()

    def files(self, draw: Draw) -> dict[str, bytes]:
        """The content of each file, by its name. The function `draw` makes the images."""
        results = self._warned(tables.results_table(self.rows, self.costs, self.remarks, self.keys))
        conditions = self._by_condition()
        texts = {
            "results.tsv": tsv(self.rows),
            "results.md": "\n".join(table.markdown() for table in (results, *conditions.values())),
            "results.tex": self._for_print(results).latex(),
            **self._paper_files(),
        }
        swept = {}
        if self.keys:
            swept = {"winners": sweeps.winners_table(self.rows), "sweep": sweeps.means_table(self.rows)}
            swept = {name: self._warned(table) for name, table in swept.items()}
            texts["sweep.tsv"] = tsv(swept["sweep"].rows)
            texts["sweep.md"] = "\n".join(table.markdown() for table in swept.values())
            texts["sweep.tex"] = swept["sweep"].latex()
        images = draw([*self._drawings()])
        texts[PAGE] = self._page(images, results=results, conditions=conditions, swept=swept)
        return {name: text.encode() for name, text in texts.items()} | images

    def _warned(self, table: ReportTable) -> ReportTable:
        return replace(table, warnings=self.warnings)

    def _for_print(self, results: ReportTable) -> ReportTable:
        if self.latex_columns:
            return replace(results, columns=tables.chosen(self.latex_columns, self.rows))
        columns = [*tables.names(self.keys), *(tables.COLUMNS[name] for name in tables.MAIN)]
        return tables.filled(columns, self.rows, results.notes, self.warnings)

    def _paper_files(self) -> dict[str, str]:
        texts = {name: text for own in self.reproductions for name, text in own.latex_files().items()}
        if self.reproductions:
            texts["papers.md"] = "\n".join(own.markdown() for own in self.reproductions)
        return texts | ({"claims.tsv": tsv(self.verdicts)} if self.verdicts else {})

    def _drawings(self) -> Iterator[Drawing]:
        note, costs = "\n".join(self.warnings), self.costs
        curves = {finding.name: finding.curve for finding in self._best(MOST_CURVES)}
        yield Drawing(
            "det", partial(det_figure, curves, costs, self._choice(MOST_CURVES), note, self.axes), ALL_FORMATS
        )
        for own in self.reproductions:
            yield from own.drawings(costs, self.axes, note)
        if self.keys:
            yield Drawing("sweep", partial(sweep_figure, self.rows, note), ALL_FORMATS)
        histograms = {finding.name: finding.histogram for finding in self._best(MOST_HISTOGRAMS)}
        yield Drawing("histograms", partial(histogram_figure, histograms, note))
        errors = {finding.name: finding.bayes for finding in self._best(MOST_CALIBRATIONS)}
        yield Drawing("calibration", partial(calibration_figure, errors, costs, self._choice(MOST_CALIBRATIONS), note))
        if found := self.vector_map:
            reading = f"Test vectors of {found.system}, on their first two principal components.\n{note}"
            title = "The speakers behind the most errors"
            yield Drawing("vectors", partial(map_figure, found.points, found.speakers, found.marked, title, reading))

    def _page(self, images: Mapping[str, bytes], **shared: object) -> str:
        histories = {(f.experiment, f.system): f.history for f in self.findings}
        detailed = {(f.experiment, f.system): f.history for f in self.detailed}
        template = files("svkit.report").joinpath("report.html.jinja").read_text(encoding="utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        counts = [*tables.names(self.keys), *tables.ERROR_COUNTS]
        return environment.from_string(template).render(
            report=self,
            version=__version__,
            images={name: b64encode(image).decode() for name, image in images.items() if name.endswith(".png")},
            counts=tables.filled(counts, self.rows, ["Misses/false alarms at each threshold."], self.warnings),
            paired=self._paired(),
            analysis=self.best[0].analysis.tables(self.warnings),
            experiments=history.experiments_table(histories) if self.findings[0].experiment else None,
            settings=history.settings_table(detailed),
            times=history.time_tables(histories),
            **shared,
        )

    def _best(self, most: int) -> list[Finding]:
        """Still in their own order."""
        names = {finding.name for finding in self.best[:most]}
        return [finding for finding in self.findings if finding.name in names]

    def _choice(self, most: int) -> str:
        """The title of a plot that has room for only so many systems."""
        if len(self.best) > most:
            return f"The {most} of {len(self.best)} systems with the lowest EER" + " on dev" * bool(self.keys)
        return ""

    def _paired(self) -> ReportTable:
        """Each system against its namesake in an earlier experiment, or else against the best."""
        rows: list[Row] = []
        for finding in self.detailed:
            peers = [f for f in self.detailed if f.trials == finding.trials]
            base = next(f for f in peers if f.system == finding.system)
            base = next(f for f in self.best if f.trials == finding.trials) if base is finding else base
            if base.name != finding.name and finding.resampled and base.resampled:
                tests = differences((finding.result, finding.resampled), (base.result, base.resampled))
                values = {f"{test['metric']} {key}": value for test in tests for key, value in test.items()}
                rows.append({"system": finding.name, "against": base.name, **values})
        columns = [SYSTEM, Column("against", ("against",))]
        for metric, title, form in (("eer", "Δ EER %", "{:+.2f}"), ("min_dcf", "Δ minDCF", "{:+.3f}")):
            columns += [
                Column(title, (f"{metric} difference",), form),
                Column(tables.INTERVAL, (f"{metric} low", f"{metric} high"), f"{form} to {form}"),
                Column("p", (f"{metric} p",), "{:.3f}"),
            ]
        notes = [
            "Both systems are measured on the same resamples of the speakers. A positive Δ favours 'against'.",
            "p is two-sided, and corrected neither for the number of tests nor for choosing the best afterwards.",
        ]
        return ReportTable(columns, rows, notes, self.warnings)

    def _by_condition(self) -> dict[str, ReportTable]:
        kinds = dict.fromkeys(kind for finding in self.detailed for kind in finding.conditions)
        return {kind: self._conditions_table(kind) for kind in kinds}

    def _conditions_table(self, kind: str) -> ReportTable:
        parts = [(f.name, name, part) for f in self.detailed for name, part in f.conditions.get(kind, {}).items()]
        names = sorted({name for _, name, _ in parts}, key=natural_key)
        notes = [CONDITION_NOTES[kind]] if kind in CONDITION_NOTES else []
        if len(names) > MANY_CONDITIONS:
            long: list[Row] = [{"system": system, "condition": name, **part} for system, name, part in parts]
            return ReportTable(
                [*tables.NAMES, *tables.TRIALS, tables.EER[0], tables.MIN_DCF], long, notes, self.warnings
            )
        rows: dict[str, Row] = {}
        counts: dict[str, list[Row]] = {name: [] for name in names}
        for system, name, part in parts:
            rows.setdefault(system, {"system": system}).update({f"{name} {key}": part[key] for key in part})
            counts[name].append(part)
        columns = [
            Column(f"{column.title}, {name}", (f"{name} {column.keys[0]}",), column.form)
            for column in (tables.EER[0], tables.MIN_DCF)[: 1 + (len(names) <= FEW_CONDITIONS)]
            for name in names
        ]
        sizes = (f"{name}: {_span(own, 'targets')}/{_span(own, 'nontargets')}" for name, own in counts.items())
        notes.append(f"Target/non-target trials. {'; '.join(sizes)}.")
        return ReportTable([SYSTEM, *columns], [*rows.values()], notes, self.warnings)


def _span(parts: Sequence[Row], key: str) -> str:
    """A count that may differ between systems, since each detects speech in its own way."""
    counts = sorted(int(part[key] or 0) for part in parts)
    return " to ".join(f"{count:,}" for count in dict.fromkeys([counts[0], counts[-1]]))
