"""Draw DET curves, with the EER and the minimum DCF marked.

Example:
  svk plot-det exp/scores/{gmm-lr,lr}.h5 data/trials det.pdf --title 'Core trials'
"""

from pathlib import Path

from svkit.engine.arguments import Argument
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.passes.result_options import IMAGE, KEY, NOTE, SCORES, CostSettings, chosen_costs, image_format, save
from svkit.passes.score_files import read_systems


@stage(CostSettings, SCORES, KEY, IMAGE, Argument("title", "The text above the plot.", option=True), NOTE)
def run(
    job: Job, settings: CostSettings, scores: list[Path], trials: Path, image: Path, title: str | None, note: str | None
) -> str:
    from svkit.evaluation.plots import det_figure, render

    format_, costs = image_format(image), chosen_costs(settings.costs, job.config)
    curves = {system.name: system.scored.curve for system in read_systems(job, scores, trials)}
    save(image, render(det_figure(curves, costs, title or "", note or ""), format_))
    return f"wrote {image}"
