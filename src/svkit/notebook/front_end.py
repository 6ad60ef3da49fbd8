"""The front end on an array. It is the object that a bundle has, so the frames are those of an experiment."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from svkit.audio.pcm import MAX_RATE
from svkit.blas import one_blas_thread
from svkit.engine.config import read_config
from svkit.engine.settings import definitions, from_values, to_values
from svkit.errors import UserError, suggestion
from svkit.extraction.settings import FeatureSettings
from svkit.io.archive import Archive
from svkit.speakers.recordings import Audio, File, Finder, read_signals
from svkit.systems.describers import Describer, Signals
from svkit.systems.lineage import Lineage
from svkit.systems.loading import fitted, traced

EXTRACT, TRANSFORM = "extract-features", "transform-features"
TRAINED = {"train-feature-map": "enabled", "train-hlda": "enabled", "train-transform": "name"}


class FrontEnd:
    """Turns a recording into its speech frames: `FrontEnd(type="plp")(samples, 8000)`.

    For a front end with trained parts, take that of an experiment: `svkit.load(FEATURES).front_end`.

    Args:
        config: A YAML file whose settings are used; by default, the built-in ones.
        system: A system of the config, whose overrides then apply.
        **settings: Those of `svk extract-features`, with '_' for '-'. They override the config.
    """

    def __init__(self, config: File | None = None, system: str | None = None, **settings: Any) -> None:
        chosen = read_config(Path(config) if config else None)
        known = [name.replace("-", "_") for name in definitions(FeatureSettings)]
        for name in settings.keys() - known:
            raise UserError(f"{EXTRACT} has no setting '{name}'. {suggestion(name, known)}")
        self.settings = from_values(FeatureSettings, chosen.values(EXTRACT, system) | settings)
        if self.settings.vad == "mlp" or any(chosen.values(stage, system)[key] for stage, key in TRAINED.items()):
            raise UserError(
                "This front end has parts that must be trained. Run its experiment, and take it from the features: "
                "svkit.load('exp/features/test.h5').front_end."
            )
        lineage = Lineage(EXTRACT, to_values(self.settings), {})
        self._describer: Describer = fitted(Lineage(TRANSFORM, chosen.values(TRANSFORM, system), {"feats": [lineage]}))

    @classmethod
    def of(cls, features: Archive) -> Self:
        """The front end that made the archive `features`. The archives before it must still be there."""
        front_end = cls.__new__(cls)
        front_end._describer = fitted(traced(features, {"test"}))
        front_end.settings = front_end._describer.listener.settings
        return front_end

    @one_blas_thread()
    def __call__(self, audio: Audio, rate: int | None = None) -> np.ndarray:
        """The speech of one recording, frames × dimensions. Without speech, there are no frames.

        Args:
            audio: The path of a file, or an array of samples. Floats have a full scale of 1.
            rate: The samples in a second of an array.
        """
        recording, listener = Finder(self.settings.raw).recording(audio, rate), self._describer.listener
        (read,) = read_signals([recording], replace(listener.options, sample_rate=MAX_RATE, speed=1.0))  # as it is
        if isinstance(read, UserError):
            raise read
        if problem := listener.objection(*read):
            message = f"{recording.id} {problem}, and this front end needs {self.settings.sample_rate} Hz."
            if read[1] < self.settings.sample_rate or self.settings.narrow_band == "drop":
                raise UserError(f"{message} Lower sample_rate.")
            warnings.warn(message, stacklevel=3)
        (spoken,) = self._describer(Signals([read[0]], [read[1]]))
        return spoken.rows

    def __repr__(self) -> str:
        return f"<FrontEnd: {self.settings.type} at {self.settings.sample_rate} Hz>"
