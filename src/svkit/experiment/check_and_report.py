"""The commands before and after the graph, which write no archive: the check of the data, and the report."""

from pathlib import Path
from typing import Any

from svkit.engine.arguments import TRIALS, ReadsData
from svkit.engine.catalogue import load_stage
from svkit.engine.command import Command
from svkit.engine.source import source_digest
from svkit.experiment.agenda import Agenda
from svkit.experiment.build import Design
from svkit.experiment.folder import RUNS
from svkit.experiment.plan import Plan
from svkit.io.digests import digest_of
from svkit.report.papers import paper_files
from svkit.report.protocol import protocol_files
from svkit.report.summary import LEAKS

DATA = ReadsData("data")


def data_directories(design: Design) -> list[Path]:
    """Those whose audio some node reads."""
    readers = ((n, a) for n in design.graph.nodes.values() for a in n.stage.arguments if isinstance(a, ReadsData))
    return list(
        dict.fromkeys(Path(str(path)) for node, argument in readers for path in node.inputs.get(argument.name, []))
    )


def check_commands(agenda: Agenda, design: Design) -> list[Command]:
    """The check of each split's protocol. There is none for imported vectors, which have no audio."""
    folders = data_directories(design)
    own = {exp: [folder for folder in folders if folder.is_relative_to(data)] for exp, data in design.corpora.items()}
    return [_check(agenda, exp, data, own[exp]) for exp, data in design.corpora.items() if own[exp]]


def _check(agenda: Agenda, exp: Path, corpus: Path, folders: list[Path]) -> Command:
    plan, sides = agenda.plan, {name: corpus / name for name in ("enroll", "test")}
    given = sides | {
        "trials": corpus / "trials",
        "train": [folder for folder in folders if folder not in sides.values()],
        "strict": plan.strict,
        "findings": exp / LEAKS,
    }
    command = _command(plan, "check-protocol", given | plan.audio_arguments(agenda.options))
    reading = plan.config.values("extract-features")
    command.values.update({key: command.values[key] or reading[key] for key in ("sample-rate", "channel", "raw")})
    return command


def check_digest(agenda: Agenda, command: Command) -> str:
    folders = [command.given["enroll"], command.given["test"], *command.given["train"]]
    entries = [*(agenda.entry(DATA, folder) for folder in folders), agenda.entry(TRIALS, command.given["trials"])]
    return _digest(command, agenda.plan.folder.path, [entry and entry["digest"] for entry in entries])


def report_command(plan: Plan, design: Design) -> Command:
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
    command = _command(plan, "report", given)
    command.values["costs"] = command.values["costs"] or plan.config.values("evaluate")["costs"]
    return command


def report_digest(agenda: Agenda, design: Design, command: Command) -> str:
    exp = agenda.plan.folder.path
    files = [exp / RUNS, *paper_files(command.values["papers"])]
    for folder, corpus in design.corpora.items():
        files += [folder / LEAKS, *protocol_files(corpus / "trials")]
    texts = [path.read_bytes().decode("latin-1") for path in files if path.exists()]
    archives = [agenda.digests.get(node) for node in design.graph.nodes.values()]
    return _digest(command, exp, [archives, agenda.entry(TRIALS, command.given["trials"]), texts])


def _command(plan: Plan, stage: str, given: dict[str, Any]) -> Command:
    return Command(load_stage(stage), plan.config.values(stage), given)


def _digest(command: Command, exp: Path, inputs: Any) -> str:
    """What stands for a `command` in the folder `exp`, whose `inputs` have these digests."""
    return digest_of([command.text(exp), source_digest(command.stage.module), inputs])
