"""Audio that is already in memory, for stages that read a data directory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.io.pcm import AudioInfo, Sound


@dataclass(frozen=True)
class Samples(Sound):
    values: np.ndarray  # samples × channels, in the range of 16-bit integers
    info: AudioInfo

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        yield self.values[start:stop, channels]


class Held(str):
    """An utterance's source that brings its samples along. Its text is only a name for messages."""

    sound: Samples

    @classmethod
    def of(cls, name: str, samples: np.ndarray, rate: int) -> Self:
        """`samples` is one channel, or samples × channels, in the range of 16-bit integers; `rate` is in Hz."""
        values = samples[:, None] if samples.ndim == 1 else samples
        held = cls(name)
        held.sound = Samples(values, AudioInfo(rate, values.shape[1], len(values)))
        return held
