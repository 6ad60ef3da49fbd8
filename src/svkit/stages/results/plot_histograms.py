"""Draw histograms of each system's target and non-target scores.

Example:
  svk plot-histograms exp/scores/lr.h5 data/trials histograms.png
"""

from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.evaluation.histogram import histogram
from svkit.report.cautions import plot_note, with_warnings
from svkit.report.columns import COLUMNS
from svkit.report.result_options import IMAGE, NOTE, SCORES, image_format, save
from svkit.report.score_files import read_systems, scores_and_key


@stage(NoSettings, SCORES, IMAGE, NOTE, COLUMNS)
def run(
    job: Job,
    settings: NoSettings,
    scores: list[Path],
    image: Path,
    note: str | None,
    columns: str | None,
) -> str:
    from svkit.report.plots.histograms import histogram_figure
    from svkit.report.plots.style import render

    scores, trials = scores_and_key(job, scores)
    format_ = image_format(image)
    systems = read_systems(job, scores, trials, columns=columns)
    histograms, warnings = with_warnings(systems, lambda system: histogram(system.scored))
    save(image, render(histogram_figure(histograms, plot_note(job, warnings, note)), format_))
    return f"wrote {image}"
