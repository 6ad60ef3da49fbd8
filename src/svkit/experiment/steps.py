"""The stages around the graph, which write no archive: preparing the data, checking them, and the report."""

import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svkit.engine.arguments import TRIALS, Location, ReadsData
from svkit.engine.catalogue import load_stage
from svkit.engine.job import Job
from svkit.engine.settings import from_values
from svkit.engine.source import source_digest
from svkit.engine.stage import Stage
from svkit.experiment.build import Design
from svkit.experiment.commands import command_line
from svkit.experiment.display import Display
from svkit.experiment.folder import LEAKS, RUNS, Folder
from svkit.experiment.plan import Plan
from svkit.experiment.survey import Survey
from svkit.io.digests import digest_of

DATA = ReadsData("data")


@dataclass(frozen=True)
class Step:
    stage: Stage
    values: dict[str, Any]
    given: Mapping[str, Any]

    def run(self, plan: Plan, job: Job, display: Display) -> list[str]:
        """Run it as a `job` of the `plan`'s experiment, with a log. Returns what it said."""
        job.config = plan.config_path
        with display.logged(plan.folder.path / "log" / f"{self.stage.name}.log", self.line()) as job.console:
            self.stage.execute(job, from_values(self.stage.settings, self.values), self.given)
            return job.console.lines

    def printed(self, plan: Plan, job: Job, display: Display) -> str:
        """Run it, and return what it printed as its result."""
        with redirect_stdout(io.StringIO()) as output:
            self.run(plan, job, display)
        return output.getvalue()

    def line(self, exp: Path | None = None) -> str:
        return command_line(self.stage, self.values, self.given, exp)

    def digest(self, exp: Path, inputs: Any) -> str:
        """What stands for a run in the folder `exp`, whose `inputs` have these digests."""
        return digest_of([self.line(exp), source_digest(self.stage.run.__module__), inputs])


def run_in_experiment(exp: Path, stage: Stage, job: Job, flags: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Run a `stage` on `given` arguments, with the config of the experiment `exp` below its `flags`, and with a log.

    One that prepares or imports data becomes a first line of commands.sh.
    """
    plan = Plan.read(Folder(exp))
    paths = {a.name for a in stage.arguments if isinstance(a, Location) and given.get(a.name) and not a.many}
    given = {name: Path(value) if name in paths else value for name, value in given.items()}
    step = Step(stage, plan.config.values(stage.name) | flags, given)
    with plan.folder.locked():
        step.run(plan, job, Display())
        if stage.words[0] in ("prepare", "import"):
            plan.folder.record("prepared")[step.line(exp)] = True
            plan.folder.save()


def data_directories(design: Design) -> list[Path]:
    """Those whose audio some node reads."""
    readers = ((n, a) for n in design.graph.nodes.values() for a in n.stage.arguments if isinstance(a, ReadsData))
    return list(
        dict.fromkeys(Path(str(path)) for node, argument in readers for path in node.inputs.get(argument.name, []))
    )


def check_step(survey: Survey, design: Design) -> Step | None:
    """The check of the protocol. There is none for imported vectors, which have no audio."""
    plan, folders = survey.plan, data_directories(design)
    sides = {name: plan.corpus / name for name in ("enroll", "test")}
    if not folders:
        return None
    given = sides | {
        "trials": plan.corpus / "trials",
        "train": [folder for folder in folders if folder not in sides.values()],
        "strict": plan.strict,
        "findings": plan.folder.path / LEAKS,
    }
    step = _step(plan, "check-protocol", given | plan.audio_arguments(survey.options))
    reading = plan.config.values("extract-features")
    step.values.update({key: step.values[key] or reading[key] for key in ("sample-rate", "channel", "raw")})
    return step


def check_digest(survey: Survey, step: Step) -> str:
    folders = [step.given["enroll"], step.given["test"], *step.given["train"]]
    entries = [*(survey.entry(DATA, folder) for folder in folders), survey.entry(TRIALS, step.given["trials"])]
    return step.digest(survey.plan.folder.path, [entry and entry["digest"] for entry in entries])


def report_step(plan: Plan, design: Design) -> Step:
    exp = plan.folder.path
    given = {
        "inputs": [node.path for node in design.scores],
        "out": exp,
        "trials": plan.corpus / "trials",
        "runs": exp / RUNS if any(run.swept for run in design.runs) else None,
        "note": plan.note or None,
        "audio_root": plan.audio_root,
        "replace": True,
    }
    step = _step(plan, "report", given)
    step.values["costs"] = step.values["costs"] or plan.config.values("evaluate")["costs"]
    return step


def report_digest(survey: Survey, design: Design, step: Step) -> str:
    exp = survey.plan.folder.path
    texts = [path.read_text(encoding="utf-8") for path in (exp / LEAKS, exp / RUNS) if path.exists()]
    archives = [survey.digests.get(node) for node in design.graph.nodes.values()]
    return step.digest(exp, [archives, survey.entry(TRIALS, step.given["trials"]), texts])


def _step(plan: Plan, stage: str, given: dict[str, Any]) -> Step:
    return Step(load_stage(stage), plan.config.values(stage), given)
