"""Apply a feature map, a normalisation, HLDA and a plugin's transform, in that order.

Each is optional. Those that were trained must have been trained on frames like those that reach them here.

Example:
  svk transform-features raw/test.h5 features/test.h5 --map map.h5 --normalize heq --hlda hlda.h5
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.matching import shared_origin
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.extraction.settings import normalize_setting, window_setting
from svkit.frontend.batch import Batch
from svkit.io.archive import Archive
from svkit.io.features import Features, Slice, write_features
from svkit.io.writer import Writer
from svkit.systems.transforms import Transforms


@dataclass(frozen=True)
class Settings:
    normalize: str = normalize_setting("none")
    normalize_window: int = window_setting()


@stage(
    Settings,
    ReadsArchive("feats", "features", kinds="features"),
    WritesArchive("out", "the transformed features", kind="features"),
    ReadsArchive("map", "A feature map, from train-feature-map.", option=True, kinds="feature-map"),
    ReadsArchive("hlda", "A projection, from train-hlda.", option=True, kinds="hlda", related=False),
    ReadsArchive(
        "transform", "A plugin's transform, from train-transform.", option=True, kinds="transform", related=False
    ),
    heavy=True,
)
def run(job: Job, settings: Settings, feats: Archive, out: Writer, **given: Archive | None) -> str:
    if map := given["map"]:
        _record(out, f"feature map {map.digest}")
    if settings.normalize != "none":
        sliding = settings.normalize.startswith(("sliding", "warp"))
        _record(out, settings.normalize + (f" over {settings.normalize_window}" if sliding else ""))
    for label, model in (("HLDA", given["hlda"]), ("transform", given["transform"])):
        if model:
            shared_origin([replace(feats, origin=out.origin), model])  # the frames as they reach it
            _record(out, f"{label} {model.digest}")
    if out.origin == feats.origin:
        raise UserError("There is nothing to apply. Give --map, --normalize, --hlda or --transform.")

    index, transforms = Features.open(feats), Transforms.of(settings, given.get)
    batches = job.map(_transform, transforms, index.slices(whole=True), "transforming")
    counts = write_features(out, index.labels, index.model2utt, batches)
    return f"{counted(len(counts), 'utterance')}, {counted(counts.sum(), 'frame')}"


def _transform(transforms: Transforms, part: Slice) -> tuple[np.ndarray, np.ndarray]:
    batch = transforms(Batch(part.read(), part.stops - part.starts))
    return batch.frames, batch.counts


def _record(out: Writer, step: str) -> None:
    front_end: dict[str, Any] = out.origin.get("front end", {})
    steps = ", ".join(filter(None, [front_end.get("transforms"), step]))
    out.origin["front end"] = front_end | {"transforms": steps}
