"""Run several stages in one process, where they share what work they can.

Each line is a command that makes an archive. Those that do not depend on each other run side by side. The archives
are the same as if the lines had run one by one.

Example:
  svk together lines.txt
"""

from pathlib import Path

from svkit.engine.arguments import Location, ReadsLines
from svkit.engine.command import Line
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError


@stage(
    NoSettings,
    ReadsLines("lines", "a file with an `svk` command on each line, quoted as for a shell; - is standard input"),
    Location("exp", "Use this experiment's config and logs.", option=True),
)
def run(job: Job, settings: NoSettings, lines: list[Line], exp: Path | None) -> None:
    from svkit.experiment.display import Display
    from svkit.experiment.lines import run_in_experiment
    from svkit.experiment.schedule import run_together

    for line in lines:
        if not line.stage.output:
            raise UserError(f"`svk {' '.join(line.stage.words)}` makes no archive, so run it by itself.")
        line.job.config = line.job.config or job.config
    if exp:
        run_in_experiment(exp, lines)
    elif lines:
        run_together({line.command(): line.job for line in lines}, Display(), lambda command: None)
