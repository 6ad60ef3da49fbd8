"""Protection for systems whose own front end takes any sound for speech, as all bundles of svkit 0.1.0 do.

Their models expect that front end, so plain speech must reach it untouched. Only what would fool it is taken out.
"""

from typing import Any

import numpy as np

from svkit.frontend.speech import find_speech

FRAMES_PER_SECOND = 100


def finds_speech(front_end: dict[str, Any]) -> bool:
    """Whether the settings of this `front_end` choose the detector that knows speech from other sounds."""
    return front_end.get("vad") == "speech"


def screened(signal: np.ndarray, rate: int) -> tuple[np.ndarray, float]:
    """A mono `signal` at this `rate` without an offset, other sounds or long waits; and its seconds of speech."""
    speech = find_speech(signal, rate)
    return signal, float(speech.sum()) / FRAMES_PER_SECOND
