"""The options that `svk plan` and `svk run` share."""

from pathlib import Path

from svkit.engine.arguments import Argument, Location, Switch
from svkit.engine.config import words
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.experiment.graph import RESULTS
from svkit.experiment.plan import Options

EXP = Location("exp", "The experiment's folder.", option=True, required=True)
FIRST = Argument(
    "stage", "Skip the steps before this number, and only check that their results still hold.", option=True
)
LAST = Argument("stop_stage", "Skip the steps after this number.", option=True)
FORCE = Switch("force", "Make every archive again.", option=True)
SCORED = Argument(
    "scored", "Systems whose scores a recipe's script makes. They are reported, and never made here.", option=True
)
DRY_RUN = Switch("dry_run", "Print what would run, and why. Change nothing.", option=True)


def options(
    job: Job, first: str | None, last: str | None, scored: str | None, reuse: Path | None = None, pipes: bool = False
) -> Options:
    """From a `job`'s threads and cluster, and from --stage, --stop-stage, --scored, --reuse and --allow-pipes."""
    numbers = [first or "0", last or str(RESULTS)]
    if not all(number in map(str, range(RESULTS + 1)) for number in numbers):
        raise UserError(f"--stage and --stop-stage take a number from 0 to {RESULTS}.")
    if numbers[0] > numbers[1]:
        raise UserError(f"--stage {first} comes after --stop-stage {last}.")
    if reuse and not reuse.is_dir():
        raise UserError(f"{reuse}: no such folder. --reuse takes another experiment's folder.")
    return Options(int(numbers[0]), int(numbers[1]), job.threads, job.cluster, reuse, pipes, tuple(words(scored or "")))
