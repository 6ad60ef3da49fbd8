"""Running an experiment's plan: the check, the graph and the report, each only if it is not up to date."""

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from svkit.atomic import remove_leftovers
from svkit.engine.command import Command, Line, place
from svkit.engine.job import Job
from svkit.errors import UserError, counted
from svkit.experiment.agenda import Agenda
from svkit.experiment.build import Design
from svkit.experiment.check_and_report import check_commands, check_digest, report_command, report_digest
from svkit.experiment.commands import script
from svkit.experiment.display import Display, StageLog
from svkit.experiment.folder import PREVIOUS, RUNS, SCRIPT
from svkit.experiment.graph import RESULTS, Node, step_of
from svkit.experiment.plan import Options, Plan
from svkit.experiment.sweeps import runs_table
from svkit.io.archive import Archive
from svkit.lists.datadir import HELD_OUT

TITLES = ("data", "features", "the UBM", "speaker models", "vectors", "classifiers", "scores", "results")


def rehearse(plan: Plan, options: Options, force: bool, only: str | None = None, lines: Iterable[Line] = ()) -> str:
    """Print what a `plan` would run with these `options`, and why. `force` and `only` are those of `svk run`.

    The `lines` of the recipe's script come first.
    """
    if not (plan.corpus / "trials").exists():
        return f"{plan.corpus} is not prepared, so all would run. To see the steps, first run with --stop-stage 0."
    plan = replace(plan, redo_before=time.time_ns(), redo_only=only) if force else plan
    rows = list(Runner(plan, options).rehearse(only, lines))
    print(*rows, sep="\n", end="\n" * bool(rows))
    return f"{counted(len(rows), 'command')} would run on the data as they are now" if rows else "all is up to date"


@dataclass
class Runner:
    """One call's work on a plan. Its folder must be locked for `run`."""

    plan: Plan
    options: Options

    def __post_init__(self) -> None:
        self.folder, self.display = self.plan.folder, Display(self.plan.folder)
        self.design: Design = self.plan.design()
        self.agenda = Agenda(self.plan, self.options)

    def run(self, only: str | None = None) -> str:
        """Make what the systems need, or `only` one stage's archives and their inputs. Returns the report's table."""
        try:
            self.agenda.script.note_edits()
            self._write_files()
            for command in check_commands(self.agenda, self.design):
                self._check(command)
            self.agenda.take(self.design.graph, self._wanted(only))
            for remark in self.agenda.remarks:
                self.display.say(f"svk run: warning: {remark}", remark)
            if self.agenda.pending:
                self._make_pending()
            return "" if only else self._report()
        except BaseException:
            self.folder.put_results_away()
            raise
        finally:
            self.folder.save()

    def rehearse(self, only: str | None = None, lines: Iterable[Line] = ()) -> Iterator[str]:
        """A row for each of a script's `lines` and each command of `run` that would run, with the reason."""
        rehearsed = self.agenda.rehearsed
        for path, (command, reason) in self.agenda.script.rehearse(list(lines)).items():
            rehearsed[path] = reason
            if reason:
                yield f"svk {command.stage.name}\t{command.archive}\t{reason}"
        self.agenda.take(self.design.graph, self._wanted(only))
        for node, reason in self.agenda.pending.items():
            if place(node.path) not in rehearsed:
                yield f"svk {node.stage.name}\t{node.path}\t{reason}"
        if self.options.last == RESULTS and not only and (self.agenda.pending or not self._results_hold()):
            yield f"svk report\t{self.folder.path / 'report.html'}\tit is not up to date"

    def _wanted(self, only: str | None) -> list[Node]:
        nodes = self.design.graph.needed(self.design.outputs, self.agenda.is_given)
        return [node for node in nodes if node.step <= self.options.last and only in (None, node.stage.name)]

    def _make_pending(self) -> None:
        from svkit.experiment.schedule import run_together

        nodes = {self.agenda.command(node): node for node in self.agenda.pending}
        jobs = {command: self.agenda.job(node) for command, node in nodes.items()}
        self.folder.put_results_away()
        self.folder.save()
        for node in nodes.values():
            remove_leftovers(node.path)
        run_together(jobs, self.display, lambda command: self.agenda.finish(nodes[command]))
        self.agenda.digests |= {node: Archive.open(node.path).digest for node in nodes.values()}

    def _said_by(self, command: Command) -> tuple[str, list[str]]:
        """Run a `command` that makes no archive. Returns what it printed, and its notes."""
        job = Job(command.stage.name, self.options.threads, config=self.plan.config_path)
        with redirect_stdout(io.StringIO()) as output:
            self.display.run(command, job)
        assert isinstance(job.console, StageLog)
        return output.getvalue(), job.console.lines

    def _write_files(self) -> None:
        """commands.sh, and the table of a sweep's runs."""
        exp, agenda = self.folder.path, self.agenda
        blocks = [list(self.folder.record("prepared")), *([] for _ in TITLES[1:])]
        blocks[1] += [check.text(exp) for check in check_commands(agenda, self.design)]
        nodes, steps = self.design.graph.needed(self.design.outputs, agenda.is_given), dict[Path, int]()
        scripted = agenda.script.history([*(node.path for node in nodes), *exp.glob(f"{HELD_OUT}/scores/*.h5")])
        for command in scripted:
            step = max([step_of(command.stage), *(steps.get(path, 0) for path in command.inputs)])
            blocks[steps.setdefault(place(command.archive), step)].append(command.text(exp))
        for node in (node for node in nodes if not agenda.is_given(node)):
            blocks[node.step].append(agenda.command(node).text(exp))
        if any(run.swept for run in self.design.runs):
            table = runs_table(self.design.runs, [node.path.stem for node in self.design.scores])
            self.folder.write(RUNS, table)
            blocks[RESULTS].append(f"cat >\"$exp\"/{RUNS} <<'RUNS'\n{table}RUNS")
        blocks[RESULTS].append(report_command(self.plan, self.design).text(exp))
        stages = {command.stage.name for command in scripted} | {node.stage.name for node in nodes}
        titles = (f"{number}: {title}" for number, title in enumerate(TITLES))
        if kept := self.folder.write(SCRIPT, script(exp, zip(titles, blocks, strict=True), stages)):
            self.display.say(f"svk run: warning: your own {SCRIPT} is now {kept}.")

    def _check(self, command: Command) -> None:
        """Before any training, unless the script has done it. Its warnings are shown for as long as they hold."""
        findings = command.given["findings"]
        if self.options.last < 1 or (self.agenda.options.scored and findings.parent == self.folder.path):
            return
        record = self.folder.record(f"check {self.folder.name_of(findings)}")
        try:
            digest = check_digest(self.agenda, command)
        except UserError:
            if self.options.first > 1:  # the audio may be gone by now
                return
            raise
        if record.get("digest") != digest or not findings.exists():
            lines = self._said_by(command)[1]
            record.update(digest=digest, warnings=[line for line in lines if ": warning: " in line])
        else:
            for line in record["warnings"]:
                self.display.say(line, line.partition(": warning: ")[2])

    def _report(self) -> str:
        command, record = report_command(self.plan, self.design), self.folder.record("report")
        if self.options.last < RESULTS:
            if self._later_steps_hold():
                self.folder.take_results_back()
            return ""
        holds = self._results_hold()
        self.folder.take_results_back()
        if holds:
            self.display.say(f"svk run: {counted(len(self.agenda.digests), 'archive')} and the report are up to date")
            return str(record["table"])
        record.clear()
        for path in self.folder.results():
            path.unlink()
        table = self._said_by(command)[0]
        files = [path.name for path in self.folder.results()]
        record.update(digest=report_digest(self.agenda, self.design, command), table=table, files=files)
        record["forced"] = self.plan.redo_before
        return table

    def _results_hold(self) -> bool:
        record, command = self.folder.record("report"), report_command(self.plan, self.design)
        present = {path.name for path in (*self.folder.results(), *self.folder.results(PREVIOUS))}
        unchanged = record.get("digest") == report_digest(self.agenda, self.design, command)
        return unchanged and present.issuperset(record["files"]) and self.plan.redo_before in (0, record["forced"])

    def _later_steps_hold(self) -> bool:
        """After --stop-stage: whether the rest of a run would change nothing."""
        if "digest" not in self.folder.record("report"):
            return False
        rest = Runner(replace(self.plan, redo_before=0), replace(self.options, last=RESULTS))
        try:
            return not any(rest.rehearse())
        except UserError:
            return False
