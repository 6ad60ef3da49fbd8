"""Print the EER, DCF, Cllr and HTER of score files, or the diarisation error rate of RTTM files.

Every trial of the key needs exactly one score. The EER is that of the ROC convex hull. Intervals, the HTER at a
held-out threshold, and most of --by need the speakers: score archives and bob files name them, and for other files
--data does. Scores that are out of date, or come from an experiment with a leak, are marked.

If the files end in .rttm, the last is the reference. `--by recording` then gives a row for each recording.

Example:
  svk evaluate exp/scores/*.h5 data/trials --intervals --by gender --by duration
  svk evaluate scores.txt trials --costs voxceleb --json
  svk evaluate guess.rttm reference.rttm
"""

from dataclasses import dataclass
from itertools import chain
from json import dumps
from pathlib import Path

from svkit.engine.arguments import Switch
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.evaluation.bootstrap import resample
from svkit.evaluation.costs import DEFAULT_COSTS, parse_costs
from svkit.evaluation.false_accepts import parse_rate
from svkit.evaluation.results import EER_RULES, Row, at_false_accepts, measure, other_eer, primary_columns
from svkit.lists.datadir import DataDir
from svkit.lists.rttm import is_rttm
from svkit.report.cautions import cautions_of
from svkit.report.columns import COLUMNS
from svkit.report.der_table import der_rows, der_table
from svkit.report.result_options import BY, COSTS, DATA, PARTITIONS, SCORES, Resampling
from svkit.report.score_files import read_systems, scores_and_key, speaker_warning
from svkit.report.table_forms import tsv
from svkit.report.tables import cautions, results_table, with_cautions


@dataclass(frozen=True)
class Settings(Resampling):
    costs: str = setting(DEFAULT_COSTS, COSTS)
    eer_rule: str = setting("hull", "Also give the EER by this rule, in a column of its own.", choices=EER_RULES)
    intervals: bool = setting(False, "Give 95% intervals for the EER and minDCF, by resampling speakers.")
    false_accepts: str = setting("", "Also give the threshold that lets in this share of impostors, such as 0.1%.")
    collar: float = setting(0.25, "For RTTM: the seconds left out on each side of a true turn's ends.", minimum=0)


@stage(
    Settings,
    SCORES,
    DATA,
    BY,
    PARTITIONS,
    COLUMNS,
    Switch("json", "Print a list of objects with the keys of results.tsv.", option=True),
    Switch("tsv", "Print every column, between tabs.", option=True),
    threads=True,
)
def run(
    job: Job,
    settings: Settings,
    scores: list[Path],
    data: list[DataDir],
    by: list[str],
    partitions: Path | None,
    columns: str | None,
    **formats: bool,
) -> None:
    if any(map(is_rttm, scores)):
        errors = der_rows(scores, settings.collar, by, job.warn)
        table = tsv(errors) if formats["tsv"] else der_table(errors, settings.collar).text()
        print(dumps(errors, indent=2) if formats["json"] else table.rstrip("\n"))
        return
    costs = parse_costs(settings.costs)
    rate = parse_rate(settings.false_accepts) if settings.false_accepts else None
    rows: list[Row] = []
    warnings = {}
    for system in read_systems(job, *scores_and_key(job, scores), data, partitions, columns):
        doubts = cautions_of(system)
        for condition, scored in chain([("all", system.scored)], *map(system.conditions, by)):
            resampled = None
            if settings.intervals:
                system.require_speakers("--intervals")
                resampled = resample(scored, costs, settings.resamples, settings.seed, job.threads)
                warnings[condition] = speaker_warning(scored)
            names: Row = {"system": system.name, "condition": condition} if by else {}
            figures = vars(measure(system.name, scored, costs, resampled)) | other_eer(scored, settings.eer_rule)
            rows.append(
                names
                | figures
                | system.session_columns(scored)
                | primary_columns(scored, costs)
                | at_false_accepts(scored, rate)
                | doubts
            )
            if rate and rows[-1]["threshold"] is None:
                job.warn(
                    f"{system.name}, {condition}: a threshold for {settings.false_accepts} needs target trials, and "
                    f"{1 / rate:,.0f} or more non-target trials with speech. Give more trials, or a higher rate."
                )
    rows = with_cautions(rows)
    if formats["json"] or formats["tsv"]:
        print(dumps(rows, indent=2) if formats["json"] else tsv(rows).rstrip("\n"))
        for warning in cautions(rows):
            job.note(warning)
    else:
        print(results_table(rows, costs).text(), end="")
    for condition, warning in warnings.items():
        if warning:
            job.warn(f"{condition}: {warning}" if by else warning)
