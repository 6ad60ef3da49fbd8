"""What transform-features does to frames. Each transform is a function from a `Batch` to a `Batch`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from svkit.frontend.batch import Batch
from svkit.io.archive import Archive


@dataclass(frozen=True)
class Transforms:
    chain: tuple[Callable[[Batch], Batch], ...]

    @classmethod
    def of(cls, settings: Any, given: Callable[[str], Archive | None]) -> Self:
        """From the stage's `settings`, and the archive that it was `given` for each of its options."""
        from svkit.frontend.normalise import normalise

        chain: list[Callable[[Batch], Batch]] = []
        if mapping := given("map"):
            from svkit.frontend.mapping import FeatureMap

            chain.append(mapping.get(FeatureMap))
        chain.append(partial(normalise, method=settings.normalize, window=settings.normalize_window))
        if hlda := given("hlda"):
            from svkit.frontend.hlda import Hlda

            chain.append(partial(_by_frame, hlda.get(Hlda)))
        return cls(tuple(chain))

    def __call__(self, batch: Batch) -> Batch:
        for transform in self.chain:
            batch = transform(batch)
        return batch.with_frames(batch.frames.astype(np.float32, copy=False))


def _by_frame(function: Callable[[np.ndarray], np.ndarray], batch: Batch) -> Batch:
    return batch.with_frames(function(batch.frames))
