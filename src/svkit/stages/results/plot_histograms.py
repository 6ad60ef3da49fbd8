"""Draw histograms of each system's target and non-target scores.

Example:
  svk plot-histograms exp/scores/lr.h5 data/trials histograms.png
"""

from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.evaluation.histogram import histogram
from svkit.report.cautions import plot_note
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
    systems = {system.name: histogram(system.scored) for system in read_systems(job, scores, trials, columns=columns)}
    save(image, render(histogram_figure(systems, plot_note(job, scores, note)), format_))
    return f"wrote {image}"
