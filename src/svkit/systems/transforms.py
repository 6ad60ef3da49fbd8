"""Transforms of frames. Each is one object that is called on a `Batch`, and transform-features chains them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from svkit.backend.checks import require_result
from svkit.frontend.batch import Batch
from svkit.io.archive import Archive
from svkit.registry import Registry

Transform = Callable[[Batch], Batch]

# A plugin's is a function of one utterance's frames; or a dataclass that is called so, and has a class method `fit`.
TRANSFORMS: Registry[Any] = Registry("transform of frames", __name__)


@dataclass(frozen=True)
class Transforms:
    chain: tuple[Transform, ...]

    @classmethod
    def of(cls, settings: Any, given: Callable[[str], Archive | None]) -> Self:
        """From the stage's `settings`, and the archive that it was `given` for each of its options."""
        from svkit.frontend.normalise import normalise

        chain: list[Transform] = []
        if mapping := given("map"):
            from svkit.frontend.mapping import FeatureMap

            chain.append(mapping.get(FeatureMap))
        chain.append(partial(normalise, method=settings.normalize, window=settings.normalize_window))
        if hlda := given("hlda"):
            from svkit.frontend.hlda import Hlda

            chain.append(partial(_by_frame, hlda.get(Hlda)))
        if added := given("transform"):
            kind = TRANSFORMS[name := added.settings["name"]]
            function = added.get(kind, "learnt") if isinstance(kind, type) else kind
            chain.append(partial(_by_utterance, name, function, added.get(int, "dimension")))
        return cls(tuple(chain))

    def __call__(self, batch: Batch) -> Batch:
        for transform in self.chain:
            batch = transform(batch)
        return batch.with_frames(batch.frames.astype(np.float32, copy=False))


def transformed(name: str, function: Callable[..., Any], frames: np.ndarray, dimension: int | None) -> np.ndarray:
    """What the `function` of the plugin's transform `name` makes of some `frames`, which must have this `dimension`."""
    return require_result(function(frames.copy()), f"transform {name}", "a row for each frame", len(frames), dimension)


def _by_frame(function: Callable[[np.ndarray], np.ndarray], batch: Batch) -> Batch:
    return batch.with_frames(function(batch.frames))


def _by_utterance(name: str, function: Callable[..., Any], dimension: int, batch: Batch) -> Batch:
    made = (transformed(name, function, frames, dimension) for frames in batch.utterances())
    return batch.with_frames(np.concatenate([np.zeros((0, dimension)), *made]))
