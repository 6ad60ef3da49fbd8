"""The decisions of `speech.find_speech`, on the frames of any front end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svkit.frontend.fft import BandAnalysis
from svkit.frontend.spectrum import Framing
from svkit.frontend.speech import FRAMES_A_SECOND, find_speech, phrases
from svkit.frontend.speech_network import BANDS, LENGTH, STEP, WINDOW

ANALYSIS = BandAnalysis.design(WINDOW, STEP, BANDS.T / LENGTH**2)


@dataclass(frozen=True)
class Screen:
    margin: int = 0  # in 10 ms, on each side of a phrase

    def __call__(self, signals: Sequence[np.ndarray], framing: Framing) -> tuple[np.ndarray, np.ndarray]:
        """For the frames of all the signals: which lie in a phrase or its margins, and which are speech."""
        near, spoken = [], []
        for signal, count in zip(signals, framing.count(np.array([*map(len, signals)])), strict=True):
            speech = np.append(find_speech(signal, framing.rate, ANALYSIS), False)
            inside = np.zeros_like(speech)
            for start, stop in phrases(speech):
                inside[max(0, start - self.margin) : stop + self.margin] = True
            centres = (np.arange(count) * framing.shift + framing.length // 2) * FRAMES_A_SECOND // framing.rate
            near.append(inside[centres])
            spoken.append(speech[centres])
        return np.concatenate(near), np.concatenate(spoken)
