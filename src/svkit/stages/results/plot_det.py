"""Draw DET curves, with the EER and the minimum DCF marked.

The plot is as wide as a column of a paper, so a PDF needs no scaling there.

Example:
  svk plot-det exp/scores/{gmm-lr,lr}.h5 data/trials det.pdf --title 'Core trials'
  svk plot-det a.txt b.txt trials det.pdf --label Baseline --label Ours --x-range 0.1,20 --y-range 1,40
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.report.cautions import plot_note, with_warnings
from svkit.report.columns import COLUMNS
from svkit.report.result_options import (
    IMAGE,
    LABEL,
    NOTE,
    SCORES,
    TITLE,
    AxisSettings,
    CostSettings,
    chosen_costs,
    image_format,
    labelled,
    save,
)
from svkit.report.score_files import read_systems, scores_and_key


@dataclass(frozen=True)
class Settings(AxisSettings, CostSettings):
    pass


@stage(Settings, SCORES, IMAGE, LABEL, TITLE, NOTE, COLUMNS)
def run(
    job: Job,
    settings: Settings,
    scores: list[Path],
    image: Path,
    label: list[str],
    title: str | None,
    note: str | None,
    columns: str | None,
) -> str:
    from svkit.report.plots.det import det_figure
    from svkit.report.plots.style import render

    scores, trials = scores_and_key(job, scores)
    format_, costs, axes = image_format(image), chosen_costs(settings.costs, job.config), settings.axes()
    systems = labelled(read_systems(job, scores, trials, columns=columns), scores, label)
    curves, warnings = with_warnings(systems, lambda system: system.scored.curve)
    save(image, render(det_figure(curves, costs, title or "", plot_note(job, warnings, note), axes), format_))
    return f"wrote {image}"
