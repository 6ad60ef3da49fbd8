"""Draw a map of vectors in two dimensions, with a colour for each speaker.

Of more than 2,000 vectors, a sample is drawn. The 30 speakers with the most vectors get colours. The rest are grey.

Example:
  svk plot-vectors exp/vectors/anchor/test.h5 map.png --norm exp/vectors/anchor/norm.h5
  svk plot-vectors enroll.h5 test.h5 map.pdf --speaker ann --speaker bob --method pca
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import Argument, ReadsArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.evaluation.maps import METHODS, map_points
from svkit.io.archive import Archive
from svkit.report.result_options import IMAGE, NOTE, TITLE, image_format, save
from svkit.report.vector_map import sampled_vectors
from svkit.training.inputs import NORM


@dataclass(frozen=True)
class Settings:
    method: str = setting(
        "tsne", "tsne keeps neighbours together; pca keeps the large distances.", choices=tuple(METHODS)
    )
    seed: int = setting(0, "Seeds the sample and t-SNE.", minimum=0, maximum=2**32 - 1)


@stage(
    Settings,
    ReadsArchive("vectors", "vectors of one kind", "vectors", many=True),
    IMAGE,
    NORM,
    Argument("speaker", "Draw only this speaker; repeatable.", option=True, many=True),
    TITLE,
    NOTE,
)
def run(
    job: Job,
    settings: Settings,
    vectors: list[Archive],
    image: Path,
    norm: Archive | None,
    speaker: list[str],
    title: str | None,
    note: str | None,
) -> str:
    from svkit.report.plots.style import render
    from svkit.report.plots.vectors import commonest, map_figure

    format_ = image_format(image)
    sample, speakers = sampled_vectors(vectors, norm, speaker, settings.seed)
    if missing := [name for name in speaker if name not in speakers]:
        raise UserError(f"{vectors[0].path} has no vectors of {examples(missing)}. Check --speaker.")
    if len(sample) < 3:
        raise UserError(f"{vectors[0].path}: a map needs 3 vectors with speech, and there are {len(sample)}.")
    note = f"{counted(len(sample), 'vector')}, by {METHODS[settings.method]}.\n{note or ''}"
    figure = map_figure(
        map_points(sample, settings.method, settings.seed), speakers, commonest(speakers), title or "", note
    )
    save(image, render(figure, format_))
    return f"wrote {image}"
