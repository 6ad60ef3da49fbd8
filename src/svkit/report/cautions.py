"""Why a score file's results may mislead: a leak in its experiment, or a model that has been trained again."""

from collections.abc import Sequence
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.matching import stale_reasons
from svkit.errors import examples
from svkit.evaluation.results import Row
from svkit.io.archive import Archive
from svkit.lists.text import read_lines
from svkit.report import tables
from svkit.report.score_files import system_names

LEAKS = "leaks.txt"  # in an experiment's folder, from check-protocol


def cautions_of(path: Path, leaks: Sequence[str] = ()) -> Row:
    """The columns `leak` and `stale` for the score file at `path`. `leaks` are those that are known already."""
    archive = open_if_archive(path)
    if archive and (folder := path.resolve().parent).name == "scores" and folder.with_name(LEAKS).is_file():
        leaks = [*leaks, *read_leaks(folder.with_name(LEAKS))]
    stale = examples(stale_reasons(archive)) if archive else ""
    return {"leak": "; ".join(dict.fromkeys(leaks)) or None, "stale": stale or None}


def warnings_about(paths: Sequence[Path]) -> list[str]:
    """What to say beside results from the score files at `paths`."""
    names = system_names(paths)
    return tables.cautions([{"system": name, **cautions_of(path)} for name, path in zip(names, paths, strict=True)])


def plot_note(job: Job, paths: Sequence[Path], note: str | None) -> str:
    """The text below a plot of the score files at `paths`: any warnings, which `job` shows too, and the `note`."""
    warnings = warnings_about(paths)
    for warning in warnings:
        job.note(warning)
    return "\n".join([*warnings, note or ""])


def read_leaks(path: Path) -> list[str]:
    """The findings that check-protocol wrote to `path`."""
    return [line.rstrip(".") for _, line in read_lines(path)]


def open_if_archive(path: Path) -> Archive | None:
    """The archive at `path`, or None for scores in another format."""
    from svkit.io.foreign.lists import is_archive

    return Archive.open(path) if is_archive(path) else None
