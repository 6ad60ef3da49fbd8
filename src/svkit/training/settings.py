"""The settings of stages that train models, which later stages read back from the models' archives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from svkit.engine.settings import setting
from svkit.gmm.model import GMM, MAX_GAUSSIANS
from svkit.training.svm import MarginSettings

if TYPE_CHECKING:
    from svkit.vectors.score_space import ScoreSpace


@dataclass(frozen=True)
class UbmSettings:
    gaussians: int = setting(256, "Size of the model.", minimum=1, maximum=MAX_GAUSSIANS)
    passes: int = setting(8, "EM passes over all the frames.", minimum=1, maximum=1000)
    variance_floor: float = setting(0.01, "Least variance, as a fraction of the data's.", above=0, maximum=1)
    shortlists: bool = setting(
        True, "From 1,024 Gaussians on, try only each frame's likely ones, except in the last pass.", before=False
    )
    seed: int = setting(0, "Seed of the sample and of the splits.", minimum=0)


@dataclass(frozen=True)
class ClientSettings:
    method: str = setting("em", "Train on the client's speech alone, or adapt the UBM's means.", choices=("em", "map"))
    gaussians: int = setting(32, "EM: size of a model; see select-gmm-size.", minimum=1, maximum=MAX_GAUSSIANS)
    variance_floor: float = setting(0.1, "EM: least variance, as a fraction of the UBM's total.", above=0, maximum=1)
    passes: int = setting(4, "EM: passes after the model has grown to its size.", minimum=1, maximum=1000)
    seed: int = setting(0, "EM: seed of the splits.", minimum=0)
    relevance: float = setting(8.0, "MAP: frames that a Gaussian needs to move halfway to their mean.", above=0)

    def trainer(self, world: GMM) -> Callable[[np.ndarray], GMM]:
        """The function from a client's frames to its mixture, under this `world` model."""
        from svkit.gmm.clients import EmTrainer

        if self.method == "map":
            return partial(world.adapt, relevance=self.relevance)
        return EmTrainer(world, self.gaussians, self.variance_floor, self.passes, self.seed)


@dataclass(frozen=True)
class SpaceSettings:
    space: str = setting(
        "ratio", "Differentiate the likelihood ratio, or the likelihood (Fisher).", choices=("ratio", "likelihood")
    )
    operator: str = setting(
        "first",
        "First derivatives alone, with the score itself, or with the diagonal of the second.",
        choices=("first", "argument", "second"),
    )

    def score_space(self, world: GMM) -> "ScoreSpace":
        from svkit.vectors.score_space import ScoreSpace

        return ScoreSpace(world, self.space == "ratio", self.operator)


@dataclass(frozen=True)
class SequenceSvmSettings(MarginSettings, SpaceSettings):
    whitening_floor: float = setting(
        0.5, "Least standard deviation, as a fraction of the typical one in its block of parameters.", minimum=0
    )
    spherical: bool = setting(False, "Map the whitened vectors onto a unit sphere.")
    d: float = setting(1.0, "The component that spherical normalisation adds.", minimum=1e-6, maximum=1e6)

    @property
    def sphere(self) -> float | None:
        return self.d if self.spherical else None

    @property
    def shared_work(self) -> tuple[bool, float]:
        """Systems that agree in this have the same whitened derivatives."""
        return self.operator == "second", self.whitening_floor
