"""Running an experiment's plan: the check, the graph and the report, each only if it is not up to date."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from svkit.engine.job import Job
from svkit.errors import UserError, counted
from svkit.experiment import steps
from svkit.experiment.build import Design
from svkit.experiment.commands import command_line, script
from svkit.experiment.display import Display
from svkit.experiment.folder import PREVIOUS, RUNS, SCRIPT
from svkit.experiment.graph import RESULTS, Node
from svkit.experiment.plan import Options, Plan
from svkit.experiment.survey import Survey
from svkit.experiment.sweeps import runs_table

TITLES = ("data", "features", "the UBM", "speaker models", "vectors", "classifiers", "scores", "results")


def rehearse(plan: Plan, options: Options, force: bool, only: str | None = None) -> str:
    """Print what a `plan` would run with these `options`, and why. `force` and `only` are those of `svk run`."""
    if not (plan.corpus / "trials").exists():
        return f"{plan.corpus} is not prepared, so all would run. To see the steps, first run with --stop-stage 0."
    plan = replace(plan, redo_before=time.time_ns(), redo_only=only) if force else plan
    lines = list(Runner(plan, options).rehearse(only))
    print(*lines, sep="\n", end="\n" * bool(lines))
    return f"{counted(len(lines), 'command')} would run on the data as they are now" if lines else "all is up to date"


@dataclass
class Runner:
    """One call's work on a plan. Its folder must be locked for `run`."""

    plan: Plan
    options: Options

    def __post_init__(self) -> None:
        self.folder, self.display = self.plan.folder, Display()
        self.design: Design = self.plan.design()
        self.survey = Survey(self.plan, self.options)

    def run(self, only: str | None = None) -> str:
        """Make what the systems need, or `only` one stage's archives and their inputs. Returns the report's table."""
        try:
            self._write_files()
            self._check()
            self.survey.take(self.design.graph, self._wanted(only))
            if self.survey.pending:
                from svkit.experiment.schedule import make_pending

                self.folder.put_results_away()
                make_pending(self.survey, self.display)
            return "" if only else self._report()
        except BaseException:
            self.folder.put_results_away()
            raise
        finally:
            self.folder.save()

    def rehearse(self, only: str | None = None) -> Iterator[str]:
        """A line for each command that `run` would run, with the reason. Nothing is changed."""
        self.survey.take(self.design.graph, self._wanted(only))
        for node, reason in self.survey.pending.items():
            yield f"svk {node.stage.name}\t{node.path}\t{reason}"
        if self.options.last == RESULTS and not only and (self.survey.pending or not self._results_hold()):
            yield f"svk report\t{self.folder.path / 'report.html'}\tit is not up to date"

    def _wanted(self, only: str | None) -> list[Node]:
        nodes = self.design.graph.needed(self.design.outputs, self.survey.is_imported)
        return [node for node in nodes if node.step <= self.options.last and only in (None, node.stage.name)]

    def _write_files(self) -> None:
        """commands.sh, and the table of a sweep's runs."""
        exp, survey = self.folder.path, self.survey
        blocks = [list(self.folder.record("prepared")), *([] for _ in TITLES[1:])]
        if check := steps.check_step(survey, self.design):
            blocks[1].append(check.line(exp))
        for node in self.design.graph.needed(self.design.outputs, survey.is_imported):
            if not survey.is_imported(node):
                blocks[node.step].append(command_line(node.stage, node.settings, survey.given(node), exp))
        if any(run.swept for run in self.design.runs):
            table = runs_table(self.design.runs, [node.path.stem for node in self.design.scores])
            self.folder.write(RUNS, table)
            blocks[RESULTS].append(f"cat >\"$exp\"/{RUNS} <<'RUNS'\n{table}RUNS")
        blocks[RESULTS].append(steps.report_step(self.plan, self.design).line(exp))
        titles = (f"{number}: {title}" for number, title in enumerate(TITLES))
        if kept := self.folder.write(SCRIPT, script(exp, zip(titles, blocks, strict=True))):
            self.display.say(f"svk run: warning: your own {SCRIPT} is now {kept}.")

    def _check(self) -> None:
        """Before any training. Its warnings are shown once for each plan, for as long as they hold."""
        step, record = steps.check_step(self.survey, self.design), self.folder.record("check")
        if step is None or self.options.last < 1:
            return
        try:
            digest = steps.check_digest(self.survey, step)
        except UserError:
            if self.options.first > 1:  # the audio may be gone by now
                return
            raise
        if record.get("digest") != digest or not step.given["findings"].exists():
            lines = step.run(self.plan, Job(step.stage.name, self.options.threads), self.display)
            record.update(digest=digest, warnings=[line for line in lines if ": warning: " in line])
        elif not record.get("shown"):
            for line in record["warnings"]:
                self.display.say(line)
        record["shown"] = True

    def _report(self) -> str:
        step, record = steps.report_step(self.plan, self.design), self.folder.record("report")
        if self.options.last < RESULTS:
            if self._later_steps_hold():
                self.folder.take_results_back()
            return ""
        holds = self._results_hold()
        self.folder.take_results_back()
        if holds:
            self.display.say(f"svk run: {counted(len(self.survey.digests), 'archive')} and the report are up to date")
            return str(record["table"])
        record.clear()
        for path in self.folder.results():
            path.unlink()
        table = step.printed(self.plan, Job(step.stage.name, self.options.threads), self.display)
        files = [path.name for path in self.folder.results()]
        record.update(digest=steps.report_digest(self.survey, self.design, step), table=table, files=files)
        record["forced"] = self.plan.redo_before
        return table

    def _results_hold(self) -> bool:
        record, step = self.folder.record("report"), steps.report_step(self.plan, self.design)
        present = {path.name for path in (*self.folder.results(), *self.folder.results(PREVIOUS))}
        unchanged = record.get("digest") == steps.report_digest(self.survey, self.design, step)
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
