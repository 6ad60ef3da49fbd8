"""Write a report on score files, or compare experiments.

OUT gets a self-contained report.html, the table as results.tsv, .md and .tex, DET plots and histograms. The table
is printed too. Given experiment folders, the report covers the systems of their last runs and shows the settings
that differ. A report that is up to date is left as it is.

Example:
  svk report exp/scores/*.h5 report --trials data/trials
  svk report exp/mfcc exp/plp exp/mfcc-against-plp
"""

import os
from dataclasses import astuple, dataclass
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from svkit import __version__
from svkit.engine.arguments import Argument, Location, ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, examples
from svkit.evaluation.papers import FIGURES
from svkit.io.datadir import DataDir
from svkit.io.writer import digest_of
from svkit.passes.result_options import DATA, KEY, NOTE, CostSettings, Resampling, chosen_costs, save
from svkit.stages.results._findings import find_experiments, findings
from svkit.stages.results._record import PAGE, Record

VERSION = 1  # raise it when the same inputs start to give another report
TABLES = ("results.tsv", "results.md", "results.tex")
PLOTS = ("det.png", "det.pdf", "det.svg", "histograms.png", *(figure.file for figure in FIGURES))


@dataclass(frozen=True)
class Settings(Resampling, CostSettings):
    pass


@stage(
    Settings,
    Location("inputs", "score files, as for `svk evaluate`, or experiment folders", many=True),
    Location("out", "the folder to write in"),
    ReadsFile("trials", "The key. An experiment folder knows its own.", option=True),
    DATA,
    Argument("by", "A condition file, for results beside those by group and gender.", option=True, many=True),
    NOTE,
    Switch("replace", "Replace files in OUT that no report wrote.", option=True),
)
def run(
    job: Job,
    settings: Settings,
    inputs: list[Path],
    out: Path,
    trials: Path | None,
    data: list[DataDir],
    by: list[str],
    note: str | None,
    replace: bool,
) -> str:
    experiments, of_folders = find_experiments(inputs, trials), inputs[0].is_dir()
    costs = chosen_costs(settings.costs or ("" if job.config else experiments[0].costs), job.config)
    note = note or " ".join(dict.fromkeys(experiment.note for experiment in experiments)).strip()
    title = " against ".join(path.resolve().name for path in inputs) if of_folders else out.resolve().name
    key, *scores = (
        os.path.relpath(p.resolve(), out.resolve()) for p in (experiments[0].trials, *experiments[0].scores)
    )
    earlier = Record.read(out)
    _check_output(out, earlier, of_folders, replace)

    digest = digest_of(
        [
            [__version__, VERSION, title, note, key, scores, astuple(costs), settings.resamples, settings.seed],
            [experiment.digest() for experiment in experiments],
            [DATA.digest(folder) for folder in data],
            [[name, KEY.digest(Path(name)) if Path(name).is_file() else None] for name in by],
        ]
    )
    if earlier and earlier.digest == digest and earlier.is_intact(out):
        print(earlier.table, end="")
        return f"{out / PAGE} is up to date"

    from svkit.evaluation.report import Report

    found = [pair for experiment in experiments for pair in findings(job, experiment, costs, settings, data, by, out)]
    warnings = list(dict.fromkeys(warning for _, warning in found))
    if len({KEY.digest(experiment.trials) for experiment in experiments}) > 1:
        warnings.append("The experiments have different trial lists, so their error rates may not be comparable.")
    report = Report(title, [finding for finding, _ in found], costs, note, warnings)
    files, table = report.files(), report.results().text()
    digests = {name: xxh3_128_hexdigest(content) for name, content in files.items()}
    record = Record(digest, digests, table, [] if of_folders else scores, key, ",".join(map(str, astuple(costs))), note)
    page = report.page(files, vars(record))

    # Old files go first and the page comes next, so that a stopped run leaves nothing stale and is not up to date.
    for name in (*TABLES, *PLOTS):
        (out / name).unlink(missing_ok=True)
    for name, content in ({PAGE: page} | files).items():
        save(out / name, content)
    print(table, end="")
    return f"wrote {out / PAGE}, with its tables and plots beside it"


def _check_output(out: Path, earlier: Record | None, of_folders: bool, replace: bool) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. The last argument is the folder that the report goes into.")
    if of_folders and (out / "scores").is_dir():
        raise UserError(f"{out} is an experiment, and would lose its own report. Name a new folder last.")
    if not (earlier or replace) and (taken := [name for name in (PAGE, *TABLES, *PLOTS) if (out / name).exists()]):
        raise UserError(f"{out} has {examples(taken)}, which no report wrote. Choose another folder, or add --replace.")
