"""A report's files, from what was measured of each system."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2

from svkit import __version__
from svkit.evaluation import history, papers, plots, tables
from svkit.evaluation.bootstrap import Resampled
from svkit.evaluation.costs import Costs
from svkit.evaluation.histogram import Histogram
from svkit.evaluation.results import Result, Row, differences
from svkit.evaluation.roc import Roc
from svkit.evaluation.tables import Column, Table

MOST_CURVES = 12
MOST_HISTOGRAMS = 60
SYSTEM = tables.NAMES[0]


@dataclass(frozen=True)
class Finding:
    experiment: str  # '' unless several are compared
    system: str
    trials: str  # a digest of the trials and their speakers: systems that share it can be paired
    result: Result
    resampled: Resampled | None
    conditions: dict[str, Result]
    curve: Roc
    histogram: Histogram
    history: history.History

    @property
    def name(self) -> str:
        return self.result.system


@dataclass(frozen=True)
class Report:
    title: str
    findings: Sequence[Finding]
    costs: Costs
    note: str  # about the corpus; the plots show it too
    warnings: Sequence[str]

    def results(self) -> Table:
        return tables.results_table([vars(f.result) for f in self.findings], self.costs, [self.note, *self.warnings])

    def files(self) -> dict[str, bytes]:
        """Everything but the page."""
        results, conditions = self.results(), self._by_condition()
        texts = {
            "results.tsv": tables.tsv(results.rows),
            "results.md": results.markdown() + (f"\n{conditions.markdown()}" if conditions.rows else ""),
            "results.tex": results.latex(),
        }
        shown = self._lowest_eer(MOST_CURVES)
        title = f"The {len(shown)} of {len(self.findings)} systems with the lowest EER"
        det = self._det(shown, title if len(self.findings) > MOST_CURVES else "")
        images = {f"det.{format_}": plots.render(det, format_) for format_ in ("png", "pdf", "svg")}
        ours = self._ours()
        for figure in papers.FIGURES:
            if all(name in ours for name in figure.systems):
                images[figure.file] = plots.render(self._det([ours[n] for n in figure.systems], figure.title), "png")
        histograms = {f.name: f.histogram for f in self._lowest_eer(MOST_HISTOGRAMS)}
        images["histograms.png"] = plots.render(plots.histogram_figure(histograms, self.note), "png")
        return {name: text.encode() for name, text in texts.items()} | images

    def page(self, written: Mapping[str, bytes], record: dict[str, Any]) -> bytes:
        """The page, which holds the images of `written`, and `record` for the next run to read."""
        histories = {(f.experiment, f.system): f.history for f in self.findings}
        template = files("svkit.evaluation").joinpath("report.html.jinja").read_text(encoding="utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        results = self.results()
        page = environment.from_string(template).render(
            report=self,
            version=__version__,
            record=record,
            images={name: b64encode(image).decode() for name, image in written.items() if name.endswith(".png")},
            results=results,
            counts=tables.filled(tables.ERROR_COUNTS, results.rows, ["Misses/false alarms at each threshold."]),
            paired=self._paired(),
            conditions=self._by_condition(),
            published=self._published(),
            anchor=bool(papers.ANCHOR_SYSTEMS & set(self._ours())),
            experiments=history.experiments_table(histories) if self.findings[0].experiment else None,
            settings=history.settings_table(histories),
            times=history.time_tables(histories),
        )
        return page.encode()

    def _det(self, findings: Sequence[Finding], title: str) -> Any:
        return plots.det_figure({f.name: f.curve for f in findings}, self.costs, title, self.note)

    def _lowest_eer(self, most: int) -> list[Finding]:
        """Still in their own order."""
        names = {finding.name for finding in sorted(self.findings, key=lambda f: f.result.eer or 0)[:most]}
        return [finding for finding in self.findings if finding.name in names]

    def _ours(self) -> dict[str, Finding]:
        """The systems whose names mean what they do in svkit's configs."""
        return {f.name: f for f in self.findings if len(f.history.steps) + len(f.history.lost) > 1}

    def _paired(self) -> Table:
        """Each system against its namesake in an earlier experiment, or else against the lowest EER."""
        rows: list[Row] = []
        for finding in self.findings:
            peers = [f for f in self.findings if f.trials == finding.trials]
            base = next(f for f in peers if f.system == finding.system)
            base = min(peers, key=lambda f: f.result.eer or 0) if base is finding else base
            if base is not finding and finding.resampled and base.resampled:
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
            "p is two-sided, and corrected neither for the number of tests nor for choosing the lowest EER afterwards.",
        ]
        return Table(columns, rows, notes)

    def _by_condition(self) -> Table:
        rows: list[Row] = [
            {"system": f.name}
            | {f"{name} {k}": v for name, part in f.conditions.items() for k, v in vars(part).items()}
            for f in self.findings
            if f.conditions
        ]
        parts = [(name, part) for finding in self.findings for name, part in finding.conditions.items()]
        columns = [
            Column(f"{title}, {name}", (f"{name} {key}",), form)
            for key, title, form in (("eer", "EER %", "{:.2f}"), ("min_dcf", "minDCF", "{:.4f}"))
            for name in dict(parts)
        ]
        counts = (f"{name}: {part.targets:,} target and {part.nontargets:,} non-target trials." for name, part in parts)
        return Table(
            [SYSTEM, *columns], rows, ["A trial has the gender and group of its model.", *dict.fromkeys(counts)]
        )

    def _published(self) -> Table:
        ours = self._ours()
        rows: list[Row] = [
            {"paper hter": hter, "paper eer": eer, **vars(ours[name].result)}
            for name, (hter, eer) in papers.POLYVAR.items()
            if name in ours
        ]
        titles = {
            "paper eer": "Paper, PolyVar: EER %",
            "paper hter": "Paper, PolyVar: HTER %",
            "eer": "These trials: EER %",
            "hter": "HTER %",
            "min_hter": "minHTER %",
        }
        note = (
            "The paper's figures are its Table 2, measured by its authors on PolyVar with their own system. "
            "It does not say how it set the HTER's threshold."
        )
        return Table([SYSTEM, *(Column(title, (key,), "{:.2f}") for key, title in titles.items())], rows, [note])
