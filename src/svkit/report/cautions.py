"""Why a score file's results may mislead: its protocol, a leak in its experiment, or a model that was trained again."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from svkit.engine.job import Job
from svkit.engine.matching import stale_reasons
from svkit.errors import examples
from svkit.evaluation.results import Row
from svkit.evaluation.trials import Scored
from svkit.lists.text import read_lines
from svkit.report import tables
from svkit.report.protocol import open_if_archive
from svkit.report.scored_system import ScoredSystem
from svkit.report.summary import LEAKS

T = TypeVar("T")


def cautions_of(system: ScoredSystem, leaks: Sequence[str] = ()) -> Row:
    """The columns `caution`, `leak` and `stale` for a `system`. `leaks` are those that are known already."""
    archive, folder = open_if_archive(system.path), system.path.resolve().parent
    if archive and folder.name == "scores" and folder.with_name(LEAKS).is_file():
        leaks = [*leaks, *read_leaks(folder.with_name(LEAKS))]
    stale = examples(stale_reasons(archive)) if archive else ""
    return {
        "caution": " ".join([*system.stated_cautions, *_session_caution(system.scored)]) or None,
        "leak": "; ".join(dict.fromkeys(leaks)) or None,
        "stale": stale or None,
    }


def with_warnings(
    systems: Iterable[ScoredSystem], measure: Callable[[ScoredSystem], T]
) -> tuple[dict[str, T], list[str]]:
    """What `measure` gives for each of the `systems`, by its name, and what to say beside those results."""
    measured, rows = {}, []
    for system in systems:
        measured[system.name] = measure(system)
        rows.append({"system": system.name, **cautions_of(system)})
    return measured, tables.cautions(rows)


def plot_note(job: Job, warnings: Sequence[str], note: str | None) -> str:
    """The text below a plot: any `warnings`, which `job` shows too, and the user's `note`."""
    for warning in warnings:
        job.note(warning)
    return "\n".join([*warnings, note or ""])


def read_leaks(path: Path) -> list[str]:
    """The findings that check-protocol wrote to `path`."""
    return [line.rstrip(".") for _, line in read_lines(path)]


def _session_caution(trials: Scored) -> list[str]:
    if trials.same_session is None or not trials.same_session.any():
        return []
    same, targets = int(trials.same_session.sum()), int(trials.is_target.sum())
    share = "All the" if same == targets else f"{same:,} of the {targets:,}"
    return [
        f"{share} target trials are within one session, where the room and the microphone help, "
        "so the overall error rates are too good."
    ]
