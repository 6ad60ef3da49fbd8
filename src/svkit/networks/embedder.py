"""A network behind the speech detector, so that waits, tones and music do not shape the vector."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from svkit.frontend.pauses import frame_powers, with_pauses
from svkit.frontend.speech import FRAMES_A_SECOND, find_speech
from svkit.networks.front_ends import RATE
from svkit.networks.network import Network
from svkit.threads import spread

VADS = ("speech", "none")
MARGIN = 25  # frames on each side of a phrase. Networks were trained with pauses, and do worse without any
LEVEL = 2300.0  # root mean square of ordinary speech. Far below it, bands sink to the floor of the logarithm


class SpokenFrames(NamedTuple):
    frames: np.ndarray  # for the network
    times: np.ndarray  # the number of the 10 ms that each stands for
    speech: np.ndarray  # for every 10 ms of the signal, whether it is speech
    powers: np.ndarray  # and its power


@dataclass(frozen=True)
class Embedder:
    """Signals are mono, at 16 kHz and in the 16-bit range. With `vad` 'none', the network gets them as they are."""

    network: Network
    vad: str = "speech"

    def __call__(self, signal: np.ndarray) -> tuple[np.ndarray, float]:
        """The vector of `signal`, and its seconds of speech. Without speech, both are zero."""
        return self.of_blocks([signal])

    def of_blocks(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, float]:
        """The same for a signal that comes in consecutive `blocks`, of which a few minutes are held at a time."""
        counts = []

        def frames() -> Iterator[np.ndarray]:
            for own, count in spread(self._frames, self.network.signal_pieces(blocks)):
                counts.append(count)
                yield own

        vector = self.network.embed_frames(frames())[0]
        return vector, sum(counts) / FRAMES_A_SECOND

    def identity(self) -> dict[str, Any]:
        """What two archives must share for their vectors to be compared. The file's name and place do not count."""
        network = self.network
        choices = {"front-end": network.front_end, "precision": network.precision, "vad": self.vad}
        return {"kind": "network", "digest": network.digest} | choices

    def spoken(self, signal: np.ndarray) -> SpokenFrames:
        """What the speech detector leaves of one piece of a `signal`. The short pauses stay."""
        family, speech, powers = self.network.family, find_speech(signal, RATE), frame_powers(signal, RATE)
        if not speech.any():
            return SpokenFrames(family.frames(signal[:0]), np.zeros(0, int), speech, powers)
        frames = family.frames(signal * np.float32(LEVEL / np.sqrt(powers[speech].mean())))
        times = np.arange(len(frames)) + family.delay
        kept = with_pauses(speech, MARGIN, powers).take(times, mode="clip")
        return SpokenFrames(frames[kept], times[kept], speech, powers)

    def _frames(self, signal: np.ndarray) -> tuple[np.ndarray, int]:
        """The frames for the network, and how many frames are speech."""
        if self.vad == "none":
            return (frames := self.network.family.frames(signal)), len(frames)
        spoken = self.spoken(signal)
        return spoken.frames, int(spoken.speech.sum())
