"""A network behind the speech detector, so that waits, tones and music do not shape the vector."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from svkit.frontend.pauses import frame_powers, with_pauses
from svkit.frontend.speech import FRAMES_A_SECOND, find_speech
from svkit.networks.front_ends import RATE
from svkit.networks.network import Network
from svkit.threads import spread

VADS = ("speech", "none")
MARGIN = 25  # frames on each side of a phrase. Networks were trained with pauses, and do worse without any
LEVEL = 2300.0  # root mean square of ordinary speech. Far below it, bands sink to the floor of the logarithm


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
        spoken = []

        def frames() -> Iterator[np.ndarray]:
            for own, count in spread(self._frames, self.network.signal_pieces(blocks)):
                spoken.append(count)
                yield own

        vector = self.network.embed_frames(frames())[0]
        return vector, sum(spoken) / FRAMES_A_SECOND

    def identity(self) -> dict[str, Any]:
        """What two archives must share for their vectors to be compared. The file's name and place do not count."""
        network = self.network
        choices = {"front-end": network.front_end, "precision": network.precision, "vad": self.vad}
        return {"kind": "network", "digest": network.digest} | choices

    def _frames(self, signal: np.ndarray) -> tuple[np.ndarray, int]:
        """The frames for the network, which keep the short pauses; and how many frames are speech."""
        family = self.network.family
        if self.vad == "none":
            return (frames := family.frames(signal)), len(frames)
        speech = find_speech(signal, RATE)
        if not speech.any():
            return family.frames(signal[:0]), 0
        powers = frame_powers(signal, RATE)
        level = powers[speech].mean()
        frames = family.frames(signal * np.float32(LEVEL / np.sqrt(level)))
        kept = with_pauses(speech, MARGIN, powers).take(np.arange(len(frames)) + family.delay, mode="clip")
        return frames[kept], int(speech.sum())
