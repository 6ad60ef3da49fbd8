"""The describers that take samples: a front end, and a pretrained network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svkit.frontend.band import is_narrow
from svkit.networks.embedder import Embedder
from svkit.systems.describers import SILENT, Listener, Signals, Spoken

if TYPE_CHECKING:
    from svkit.frontend.extractor import Extractor


@dataclass(frozen=True, eq=False)
class FrameListener(Listener):
    extractor: "Extractor"

    def describe(self, signals: Signals) -> list[Spoken]:
        from svkit.frontend.screen import speech_of

        options, speech = self.options, None
        samples = signals.at(options)
        if self.extractor.screen:  # all the front ends at this rate share one search for the speech
            speech = signals.once(("speech", options), lambda: speech_of(samples, options.sample_rate))
        batch = self.extractor(samples, speech)
        frames = np.split(batch.frames.astype(np.float32, copy=False), batch.offsets[1:-1])
        return [Spoken(own, len(own) * self.settings.shift_ms / 1000) for own in frames]

    def objection(self, signal: np.ndarray, rate: int) -> str | None:
        if rate < self.settings.sample_rate:
            return f"has a rate of {rate} Hz"
        needed = self.extractor.needed_hz
        return "was resampled up from a much lower rate" if needed and is_narrow(signal, rate, needed) else None


@dataclass(frozen=True, eq=False)
class NetworkListener(Listener):
    embedder: Embedder

    def describe(self, signals: Signals) -> list[Spoken]:
        found = map(self.embedder, signals.at(self.options))
        return [Spoken(vector[None], seconds) if seconds else SILENT for vector, seconds in found]
