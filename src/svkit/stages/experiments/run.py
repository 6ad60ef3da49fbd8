"""Make whatever an experiment's systems still need, and report on them.

The data are checked first. Stages that do not depend on each other run side by side, each with a log in log/. What is
up to date is left as it is, and so is any archive that you or a recipe's script made. commands.sh gets the same work
as a script of single stages.

Example:
  svk run --exp exp/mine
"""

from pathlib import Path

from svkit.engine.arguments import ALLOW_PIPES, Argument, Location
from svkit.engine.catalogue import load_stage
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.experiment.arguments import DRY_RUN, EXP, FIRST, FORCE, LAST, SCORED, options
from svkit.experiment.folder import Folder
from svkit.experiment.plan import Plan


@stage(
    NoSettings,
    EXP,
    Argument("only", "Make only this stage's archives and their inputs, as `svk STAGE --exp DIR` does.", option=True),
    SCORED,
    FIRST,
    LAST,
    Location("reuse", "Take over the matching archives of this other experiment.", option=True),
    ALLOW_PIPES,
    FORCE,
    DRY_RUN,
    heavy=True,
)
def run(
    job: Job,
    settings: NoSettings,
    exp: Path,
    only: str | None,
    scored: str | None,
    stage: str | None,
    stop_stage: str | None,
    reuse: Path | None,
    allow_pipes: bool,
    force: bool,
    dry_run: bool,
) -> str | None:
    from svkit.experiment.run import Runner, rehearse

    if job.config or job.system:
        raise UserError(f"{exp} has its own config. To change it, give --config to the recipe or to `svk plan`.")
    steps, plan = options(job, stage, stop_stage, scored, reuse, allow_pipes), Plan.read(Folder(exp))
    only = only and load_stage(only).name
    if dry_run:
        return rehearse(plan, steps, force, only)
    with plan.folder.locked():
        print(Runner(plan.forced(only) if force else plan, steps).run(only), end="")
    return None
