"""Protection for systems whose own front end takes any sound for speech, as all bundles of svkit 0.1.0 do.

Their models expect that front end, so plain speech must reach it untouched, with its pauses. Only what would fool it is
taken out. A frame here is 10 ms.
"""

import numpy as np

from svkit.frontend.pauses import frame_powers, with_pauses
from svkit.frontend.speech import FRAMES_A_SECOND, find_speech, samples_of

LEAST_OFFSET = 0.1  # of the speech's amplitude
LONGEST_PAUSE, KEPT_PAUSE = 450, 50  # frames; of a longer pause, this much stays beside the speech


def screened(signal: np.ndarray, rate: int) -> tuple[np.ndarray, float]:
    """A mono `signal` at this `rate` without an offset, other sounds or long waits; and its seconds of speech."""
    speech = find_speech(signal, rate)
    if not speech.any():
        return signal[:0], 0.0
    powers, offset = frame_powers(signal, rate), signal.mean(dtype=np.float64)
    if offset**2 > LEAST_OFFSET**2 * powers[speech].mean():
        signal = signal - np.float32(offset)
    kept = with_pauses(speech, KEPT_PAUSE, powers, LONGEST_PAUSE)
    return samples_of(signal, rate, kept), float(speech.sum()) / FRAMES_A_SECOND
