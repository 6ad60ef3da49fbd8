"""The decisions of `speech.find_speech`, on the frames of any front end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend.pauses import with_pauses
from svkit.frontend.spectrum import Framing
from svkit.frontend.speech import FRAMES_A_SECOND, PAUSE, decide, odds_of_each
from svkit.frontend.speech_compiled import odds_of


def speech_of(signals: Sequence[np.ndarray], rate: int) -> list[np.ndarray]:
    """`find_speech` for each of the `signals`, which are at this `rate`."""
    gap = np.zeros(PAUSE + 1, np.float32)  # no phrase reaches across it, so all can be decided at once
    parts = [part for odds in odds_of_each(([signal] for signal in signals), rate, odds_of) for part in (odds, gap)]
    return np.split(decide(np.concatenate(parts)), np.cumsum([*map(len, parts)]))[:-1:2]


@dataclass(frozen=True)
class Screen:
    margin: int = 0  # in 10 ms, on each side of a phrase

    def __call__(
        self, speech: Sequence[np.ndarray], counts: np.ndarray, framing: Framing
    ) -> tuple[np.ndarray, np.ndarray]:
        """For the frames of several signals, end to end: which lie in a phrase or its margins, and which are speech.

        Args:
            speech: what `speech_of` gives.
            counts: how many frames the front end has of each signal.
            framing: how it cuts them.
        """
        gap = np.zeros(FRAMES_A_SECOND + self.margin, bool)  # no phrase or margin reaches across it
        joined = np.concatenate([part for own in speech for part in (gap, own)] + [gap])
        lengths = np.array([len(own) for own in speech])
        centres = (np.arange(counts.max()) * framing.shift + framing.length // 2) * FRAMES_A_SECOND // framing.rate
        firsts = np.cumsum(lengths + len(gap)) - lengths
        places = np.concatenate([first + centres[:count] for first, count in zip(firsts, counts, strict=True)])
        return with_pauses(joined, self.margin)[places], joined[places]


def spoken_part(speech: np.ndarray, rate: int) -> slice:
    """The samples from the first `speech` to the last. A tone or a wait around them may have another offset."""
    if not len(speech):
        return slice(0)
    first, end = int(speech.argmax()), len(speech) - int(speech[::-1].argmax())
    return slice(first * rate // FRAMES_A_SECOND, end * rate // FRAMES_A_SECOND)
