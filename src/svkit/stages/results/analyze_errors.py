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
from svkit.lists.datadir import DataDir
from svkit.report.cautions import cautions_of
from svkit.report.columns import COLUMNS
from svkit.report.culprits import analyse, folders_near, with_files
from svkit.report.reported import find_experiments
from svkit.report.result_options import DATA, KEY, SCORES
from svkit.report.score_files import read_systems, scores_and_key
from svkit.report.tables import cautions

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
    Location("inputs", "score files or an experiment's folder, and then any key, as for `svk evaluate`", many=True),
    DATA,
    AUDIO_ROOT,
    COLUMNS,
    Switch("json", "Print an object with a list for each table.", option=True),
)
def run(
    job: Job,
    settings: Settings,
    inputs: list[Path],
    columns: str | None,
    data: list[DataDir],
    audio_root: Path | None,
    json: bool,
) -> None:
    if any(path.is_dir() for path in inputs[1:]) or (inputs[0].is_dir() and len(inputs) > 2):
        raise UserError("Give one experiment's folder, or score files. To analyse several together, give their files.")
    if inputs[0].is_dir():
        inputs, trials = inputs[:1], KEY.load(inputs[1], {}) if inputs[1:] else None
    else:
        inputs, trials = scores_and_key(job, [SCORES.load(path, {}) for path in inputs])
    experiment, *other_splits = find_experiments(job, inputs, trials)[0].by_split()
    if other_splits:
        job.note(f"the sweep has several splits, and this is about the one whose key is {experiment.trials}")
    found, doubts = [], []
    for system in read_systems(job, experiment.scores, experiment.trials, data, columns=columns):
        found.append(Mistakes.of(system.scored))
        doubts.append({"system": system.name, **cautions_of(system)})
    if settings.show in ("speakers", "pairs"):
        system.require_speakers(f"--show {settings.show}")
    analysis = analyse(system, Mistakes.mean(found), settings.top)
    if "misses" in SHOWN[settings.show]:
        analysis = with_files(analysis, system.path, folders_near(experiment.trials, data), audio_root)

    warnings = cautions(doubts)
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
