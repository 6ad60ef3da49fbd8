"""Test whether two systems differ on the same trials.

Both are measured on the same resamples of the speakers. This gives a 95% interval for the difference in EER and
in minDCF, and a two-sided p-value.

Example:
  svk compare exp/scores/lr.h5 exp/scores/gmm-lr.h5 data/trials
"""

from dataclasses import dataclass
from json import dumps
from pathlib import Path

from svkit.engine.arguments import ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.evaluation.bootstrap import Resampled, resample
from svkit.evaluation.results import Result, differences, measure
from svkit.lists.datadir import DataDir
from svkit.report.cautions import with_warnings
from svkit.report.columns import COLUMNS
from svkit.report.result_options import DATA, KEY, CostSettings, Resampling, chosen_costs
from svkit.report.score_files import read_systems, scores_and_key, speaker_warning
from svkit.report.scored_system import ScoredSystem
from svkit.report.tables import differences_table


@dataclass(frozen=True)
class Settings(Resampling, CostSettings):
    pass


@stage(
    Settings,
    ReadsFile("first", "a score file, as for `svk evaluate`"),
    ReadsFile("second", "the score file that it is tested against"),
    KEY,
    DATA,
    COLUMNS,
    Switch("json", "Print a list with an object per metric.", option=True),
    threads=True,
)
def run(
    job: Job,
    settings: Settings,
    first: Path,
    second: Path,
    trials: Path | None,
    data: list[DataDir],
    columns: str | None,
    json: bool,
) -> None:
    costs = chosen_costs(settings.costs, job.config)
    trials = trials or scores_and_key(job, [first, second])[1]
    systems = list(read_systems(job, [first, second], trials, data, columns=columns))
    # One file's speakers serve both, so that the resamples are the same.
    named = next((system for system in systems if system.sides), systems[0])
    named.require_speakers("The test")

    def measured(system: ScoredSystem) -> tuple[Result, Resampled]:
        scored = named.scored.with_scores(system.scored.scores)
        if (resampled := resample(scored, costs, settings.resamples, settings.seed, job.threads)) is None:
            raise UserError(f"{trials or first}: {speaker_warning(scored)} The test needs more.")
        return measure(system.name, scored, costs), resampled

    pair, warnings = with_warnings(systems, measured)
    rows = differences(*pair.values())
    print(dumps(rows, indent=2) if json else differences_table(rows, costs, warnings).text().rstrip())
    for warning in warnings if json else ():
        job.note(warning)
    if warning := speaker_warning(named.scored):
        job.warn(warning)
