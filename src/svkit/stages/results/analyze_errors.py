"""Show the speakers, the pairs of speakers and the trials behind the errors.

Errors are counted at the threshold of each system's EER. Several systems, such as all the runs of an experiment, give
their mean. For error rates by duration, enrolment or speaker, see `svk evaluate --by`.

Example:
  svk analyze-errors exp/demo --show speakers --top 3
  svk analyze-errors exp/scores/lr.h5 data/trials
"""

from dataclasses import dataclass
from json import dumps
from pathlib import Path

from svkit.engine.arguments import AUDIO_ROOT, Location, Switch
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.evaluation.mistakes import Mistakes
from svkit.io.datadir import DataDir
from svkit.passes.cautions import open_if_archive, warnings_about
from svkit.passes.error_analysis import analyse, folders_near, with_files
from svkit.passes.reported import find_experiments
from svkit.passes.result_options import DATA, KEY
from svkit.passes.score_files import read_systems

SHOWN = {
    "all": ("speakers", "pairs", "misses", "false_alarms"),
    "speakers": ("speakers",),
    "pairs": ("pairs",),
    "trials": ("misses", "false_alarms"),
}


@dataclass(frozen=True)
class Settings:
    show: str = setting("all", "Which tables to print.", choices=tuple(SHOWN))
    top: int = setting(10, "The most rows in a table.", minimum=1)


@stage(
    Settings,
    Location("inputs", "score files and then their key, or an experiment's folder; archives need no key", many=True),
    DATA,
    AUDIO_ROOT,
    Switch("json", "Print an object with a list for each table.", option=True),
)
def run(
    job: Job, settings: Settings, inputs: list[Path], data: list[DataDir], audio_root: Path | None, json: bool
) -> None:
    has_key = len(inputs) > 1 and not inputs[-1].is_dir() and not open_if_archive(KEY.load(inputs[-1], {}))
    experiment, *others = find_experiments(job, inputs[: len(inputs) - has_key], inputs[-1] if has_key else None)
    if others:
        raise UserError("Give one experiment's folder. To analyse several together, give their score files.")
    found = []
    for system in read_systems(job, experiment.scores, experiment.trials, data):
        found.append(Mistakes.of(system.scored))
    if settings.show in ("speakers", "pairs"):
        system.require_speakers(f"--show {settings.show}")
    analysis = analyse(system, Mistakes.mean(found), settings.top)
    if "misses" in SHOWN[settings.show]:
        analysis = with_files(analysis, system.path, folders_near(experiment.trials, data), audio_root)

    warnings = warnings_about(experiment.scores)
    if json:
        print(
            dumps({name: getattr(analysis, name) for name in SHOWN[settings.show]} | {"warnings": warnings}, indent=2)
        )
        return
    subject = system.name if len(found) == 1 else f"the mean of {len(found):,} systems"
    tables = [own for name, own in analysis.tables(warnings).items() if name in SHOWN[settings.show]]
    print("\n".join(f"{title} ({subject})\n\n{table.text()}" for title, table in tables) or "No errors.\n", end="")
    if not system.sides:
        job.note("the tables of speakers need --data, with a folder that has utt2spk")
