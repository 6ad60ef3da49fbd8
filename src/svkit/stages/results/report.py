"""Write a report on score files, or compare experiments.

OUT gets report.html, which holds everything, and beside it the tables (results.tsv, .md and .tex) and the plots. If a
paper's systems are among the scores, it also gets the paper's tables and figures, and a verdict on each of its claims
(claims.tsv). A short table is printed. Given experiment folders, the report covers the systems of their last runs, and
shows the settings that differ.

Example:
  svk report exp/scores/*.h5 report --trials data/trials
  svk report exp/mfcc exp/plp exp/mfcc-against-plp
"""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import AUDIO_ROOT, Location, ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, examples
from svkit.lists.datadir import DataDir
from svkit.report.cautions import read_leaks
from svkit.report.columns import COLUMNS
from svkit.report.finding import ranked
from svkit.report.measuring import Measurer, vector_map
from svkit.report.papers import paper_files, read_paper
from svkit.report.reported import Record, find_experiments, read_runs
from svkit.report.result_options import (
    BY,
    DATA,
    NOTE,
    PARTITIONS,
    AxisSettings,
    CostSettings,
    Resampling,
    chosen_costs,
    save,
)
from svkit.report.score_files import scores_and_key
from svkit.report.summary import PAGE, RECORD, is_report_file

MANY_SYSTEMS = 10  # their figures take longer than a second process takes to start
OTHER_TRIALS = "The experiments have different trial lists, so their error rates may not be comparable."


@dataclass(frozen=True)
class Settings(AxisSettings, Resampling, CostSettings):
    latex_columns: str = setting(
        "", "The columns of results.tex: keys of results.tsv, and eer_ci or min_dcf_ci. By default, the main figures."
    )
    papers: str = setting("", "A folder with each paper's tables, figures and claims. By default, conf/papers.")


@stage(
    Settings,
    Location("inputs", "score files, as for `svk evaluate`, or experiment folders", many=True),
    Location("out", "the folder to write in"),
    ReadsFile("trials", "The key. Archives, files with labels and experiment folders need none.", option=True),
    DATA,
    AUDIO_ROOT,
    BY,
    PARTITIONS,
    COLUMNS,
    ReadsFile("runs", "For a sweep: a table, with tabs, of each run, its system and its swept values.", option=True),
    ReadsFile("leaks", "The findings of check-protocol. An experiment's own leaks.txt is always read.", option=True),
    NOTE,
    Switch("replace", "Replace files in OUT that no report wrote.", option=True),
    threads=True,
)
def run(
    job: Job,
    settings: Settings,
    inputs: list[Path],
    out: Path,
    trials: Path | None,
    data: list[DataDir],
    audio_root: Path | None,
    by: list[str],
    partitions: Path | None,
    columns: str | None,
    runs: Path | None,
    leaks: Path | None,
    note: str | None,
    replace: bool,
) -> str:
    from svkit.report import drawing

    experiments, of_folders, axes = find_experiments(job, inputs, trials), inputs[0].is_dir(), settings.axes()
    _check_output(out, of_folders)
    papers = [read_paper(path) for path in paper_files(settings.papers)]
    if not (of_folders or trials):
        trials = scores_and_key(job, inputs)[1]
        experiments = [dataclasses.replace(experiments[0], trials=trials)]
    costs = chosen_costs(settings.costs or ("" if job.config else experiments[0].costs), job.config)
    note = note or " ".join(dict.fromkeys(experiment.note for experiment in experiments)).strip()
    experiments = [
        dataclasses.replace(
            own,
            costs=costs.text,
            note=note,
            runs=read_runs(runs, own.scores) if runs else own.runs,
            leaks=read_leaks(leaks) if leaks else own.leaks,
            partitions=partitions or own.partitions,
            columns=columns or own.columns,
        )
        for own in experiments
    ]

    is_large = job.threads > 1 and sum(len(own.scores) for own in experiments) >= MANY_SYSTEMS
    draw = job.cleanup.enter_context(drawing.assisted()) if is_large else drawing.draw
    from svkit.report.files import Report  # only now, beside the other process

    measurer = Measurer(costs, settings, data, by, job.threads, audio_root, out)
    findings = [finding for experiment in experiments for finding in measurer.findings(job, experiment)]
    best = ranked(findings)
    best[0] = measurer.with_files(best[0], next(own for own in experiments if own.name == best[0].experiment))
    remarks = [*dict.fromkeys(finding.remark for finding in findings if finding.remark)]
    remarks += [OTHER_TRIALS] * (len(experiments) > 1 and len({finding.trials for finding in findings}) > 1)
    title = " against ".join(path.resolve().name for path in inputs) if of_folders else out.resolve().name
    report = Report(title, findings, best, vector_map(best), costs, axes, note, remarks, papers, settings.latex_columns)

    files = report.files(draw)
    subject = dataclasses.replace(experiments[0], scores=[]) if of_folders else experiments[0]
    record = Record.of(subject, out, [RECORD, *files], any(finding.needs_key for finding in findings))
    _write(out, {RECORD: record.encoded()} | files, replace)
    print(report.printed(), end="")
    return f"wrote {out / PAGE}, with its tables and plots beside it"


def _check_output(out: Path, of_folders: bool) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. The last argument is the folder that the report goes into.")
    if of_folders and (out / "scores").is_dir():
        raise UserError(f"{out} is an experiment, and would lose its own report. Name a new folder last.")


def _write(out: Path, files: dict[str, bytes], replace: bool) -> None:
    """The earlier report goes first and the record comes next, so that a stopped run leaves nothing stale."""
    earlier = Record.read(out)
    ours = [name for name in earlier.files if is_report_file(name)] if earlier else []
    if not replace and (taken := [name for name in files if name not in ours and (out / name).exists()]):
        raise UserError(f"{out} has {examples(taken)}, which no report wrote. Choose another folder, or add --replace.")
    for name in ours:
        (out / name).unlink(missing_ok=True)
    for name, content in files.items():
        save(out / name, content)
