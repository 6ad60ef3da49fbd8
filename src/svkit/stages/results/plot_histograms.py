"""Draw histograms of each system's target and non-target scores.

Example:
  svk plot-histograms exp/scores/lr.h5 data/trials histograms.png
"""

from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.evaluation.histogram import histogram
from svkit.passes.cautions import plot_note
from svkit.passes.result_options import IMAGE, KEY, NOTE, SCORES, image_format, save
from svkit.passes.score_files import read_systems


@stage(NoSettings, SCORES, KEY, IMAGE, NOTE)
def run(job: Job, settings: NoSettings, scores: list[Path], trials: Path, image: Path, note: str | None) -> str:
    from svkit.evaluation.plots.histograms import histogram_figure
    from svkit.evaluation.plots.style import render

    format_ = image_format(image)
    systems = {system.name: histogram(system.scored) for system in read_systems(job, scores, trials)}
    save(image, render(histogram_figure(systems, plot_note(job, scores, note)), format_))
    return f"wrote {image}"
