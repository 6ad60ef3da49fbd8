"""Draw the Bayes error against the prior, to show how well scores are calibrated.

Each system has two curves: the error when its scores are read as log-likelihood ratios, and the error at the best
threshold. The gap between them is what `svk calibrate` can gain.

Example:
  svk plot-calibration exp/scores/best.h5 data/trials calibration.pdf
"""

from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.evaluation.bayes import bayes_errors
from svkit.report.cautions import plot_note, with_warnings
from svkit.report.columns import COLUMNS
from svkit.report.result_options import (
    IMAGE,
    LABEL,
    NOTE,
    SCORES,
    TITLE,
    CostSettings,
    chosen_costs,
    image_format,
    labelled,
    save,
)
from svkit.report.score_files import read_systems, scores_and_key


@stage(CostSettings, SCORES, IMAGE, LABEL, TITLE, NOTE, COLUMNS)
def run(
    job: Job,
    settings: CostSettings,
    scores: list[Path],
    image: Path,
    label: list[str],
    title: str | None,
    note: str | None,
    columns: str | None,
) -> str:
    from svkit.report.plots.calibration import calibration_figure
    from svkit.report.plots.style import render

    scores, trials = scores_and_key(job, scores)
    format_, costs = image_format(image), chosen_costs(settings.costs, job.config)
    systems = labelled(read_systems(job, scores, trials, columns=columns), scores, label)
    errors, warnings = with_warnings(systems, lambda system: bayes_errors(system.scored))
    save(image, render(calibration_figure(errors, costs, title or "", plot_note(job, warnings, note)), format_))
    return f"wrote {image}"
