"""The channels of a recording: apart if they have voices of their own, and mixed if all hear the same."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svkit.audio.utterances import AudioOptions, read_blocks, read_utterances
from svkit.diarization.cells import MIXED, separate_channels
from svkit.frontend.pauses import frame_powers
from svkit.lists.datadir import Utterance
from svkit.networks.pieces import pieces

PIECE_SECONDS = 10


@dataclass(frozen=True)
class Sides:
    """What to read of a recording."""

    utterances: dict[int, Utterance]  # by channel
    options: AudioOptions
    powers: np.ndarray | None = None  # of all the channels × 10 ms, if they are apart

    @classmethod
    def of(cls, recording: Utterance, options: AudioOptions) -> Self:
        """Those of an open `recording`. A channel that it or the `options` choose, or their 'mix', is kept."""
        sound = recording.samples
        rate, channels, frames = sound.info
        if channels == 1 or recording.channel is not None or options.channel != "none":
            return cls({MIXED: recording}, options)
        start, stop = round(recording.start * rate), min(frames, round((recording.end or frames) * rate))
        blocks = sound.blocks(start, stop, slice(None)) if start < stop else ()
        parts = [[frame_powers(own, rate) for own in piece.T] for piece in pieces(blocks, PIECE_SECONDS * rate)]
        powers = np.hstack([np.zeros((channels, 0), np.float32), *parts])
        if MIXED in (apart := separate_channels(powers)):
            return cls({MIXED: recording}, replace(options, channel="mix"))
        return cls({channel: recording._replace(channel=channel) for channel in apart}, options, powers)

    def streams(self) -> Iterator[tuple[int, Iterator[np.ndarray]]]:
        """Each channel with its blocks. Finish one before asking for the next."""
        return zip(self.utterances, read_blocks(list(self.utterances.values()), self.options), strict=True)


@dataclass(frozen=True)
class Channels:
    """A recording in memory."""

    signals: dict[int, np.ndarray]
    rate: int
    powers: np.ndarray | None = None  # as in `Sides`

    @classmethod
    def read(cls, recording: Utterance, options: AudioOptions) -> Self:
        """The `Sides` of an open `recording`, at the rate of the `options`."""
        sides = Sides.of(recording, options)
        signals = read_utterances(list(sides.utterances.values()), sides.options)
        return cls(dict(zip(sides.utterances, signals, strict=True)), options.sample_rate, sides.powers)

    @property
    def whole(self) -> np.ndarray:
        """One channel after the other."""
        first, *others = self.signals.values()
        return np.concatenate([first, *others]) if others else first
