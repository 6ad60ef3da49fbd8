"""The front end from samples to normalised speech frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend import mfcc, vad
from svkit.frontend.batch import Batch, blockwise
from svkit.frontend.deltas import with_deltas
from svkit.frontend.normalise import normalise
from svkit.frontend.spectrum import Framing, band_energies, power_weights


@dataclass(frozen=True)
class Extractor:
    framing: Framing
    bands: np.ndarray
    cepstra: int
    lifter: int
    energy: bool
    deltas: int
    delta_window: int
    vad: str
    vad_threshold: float
    vad_range: float
    normalize: str

    def __call__(self, signals: Sequence[np.ndarray]) -> Batch:
        bands = np.vstack([self.bands, np.ones(self.bands.shape[1]), power_weights(self.framing)])
        logs = band_energies(signals, self.framing, bands)
        np.log(logs.frames, out=logs.frames)
        if self.vad != "none":
            logs = logs.select(logs.frames[:, -1] * (10 / np.log(10)) > vad.DIGITAL_SILENCE)
        levels = logs.with_frames(logs.frames[:, -1] * np.float32(10 / np.log(10)))
        speech = (
            np.ones(len(logs.frames), bool)
            if self.vad == "none"
            else vad.energetic(levels, self.vad_threshold, self.vad_range)
        )
        matrix = (
            mfcc.cosine_transform(len(self.bands), self.cepstra) * mfcc.lifter_weights(self.cepstra, self.lifter)
        ).astype(np.float32)
        cepstra = blockwise(lambda block: block[:, :-2] @ matrix, logs.frames)
        if self.energy:
            cepstra[:, 0] = logs.frames[:, -2]
        return normalise(with_deltas(logs.with_frames(cepstra), self.deltas, self.delta_window, speech), self.normalize)
