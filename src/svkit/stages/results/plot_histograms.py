"""Draw histograms of each system's target and non-target scores.

Example:
  svk plot-histograms exp/scores/lr.h5 data/trials histograms.png
"""

from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.evaluation.histogram import histogram
from svkit.passes.result_options import IMAGE, KEY, NOTE, SCORES, image_format, save
from svkit.passes.score_files import read_systems


@stage(NoSettings, SCORES, KEY, IMAGE, NOTE)
def run(job: Job, settings: NoSettings, scores: list[Path], trials: Path, image: Path, note: str | None) -> str:
    from svkit.evaluation.plots import histogram_figure, render

    format_ = image_format(image)
    systems = {system.name: histogram(system.scored) for system in read_systems(job, scores, trials)}
    save(image, render(histogram_figure(systems, note or ""), format_))
    return f"wrote {image}"
