"""Speech detection by energy. Levels are in dB above one step of a 16-bit sample."""

from dataclasses import dataclass

import numpy as np

from svkit.frontend.batch import Batch
from svkit.frontend.spectrum import Framing, flat_weights

DECIBELS = np.float32(10 / np.log(10))  # in one unit of log energy
DIGITAL_SILENCE = -20.0  # far below rounding noise, so the samples are constant
QUIETEST_SPEECH = 3.0  # dither alone stays below this
NOISE_QUANTILE, SPEECH_QUANTILE = 0.1, 0.98
LEAST_RANGE = 6.0  # a steady sound has no pauses to remove


def is_constant(signal: np.ndarray) -> bool:
    """A dead line with a large offset would leak through the window, and pass for a steady sound."""
    return len(signal) > 0 and signal[0] == signal[-1] and bool((signal == signal[0]).all())


def levels(logs: Batch) -> Batch:
    """Each frame's level, from log energies whose last band is `flat_weights`."""
    return logs.with_frames(logs.frames[:, -1] * DECIBELS)


def noise_and_speech(level: Batch) -> list[np.ndarray]:
    """For each frame, a low and a high quantile of its utterance's levels."""
    return [level.spread(quantile) for quantile in level.quantiles(NOISE_QUANTILE, SPEECH_QUANTILE)]


@dataclass(frozen=True)
class EnergyDetector:
    threshold: float  # where speech starts, from the noise level (0) to the speech level (1)
    range: float  # no frame that lies further below the speech level is speech

    def bands(self, framing: Framing) -> np.ndarray:
        return flat_weights(framing)[None]

    def __call__(self, logs: Batch, framing: Framing) -> np.ndarray:
        """Which frames are speech."""
        level = levels(logs)
        noise, speech = noise_and_speech(level)
        depth = np.minimum(np.maximum((1 - self.threshold) * (speech - noise), LEAST_RANGE), self.range)
        return (level.frames > speech - depth) & (speech > QUIETEST_SPEECH)


@dataclass(frozen=True)
class RangeDetector:
    """For frames that are known to be phrases, and so have no noise level to go by."""

    range: float  # no frame that lies further below the speech level is speech

    def bands(self, framing: Framing) -> np.ndarray:
        return flat_weights(framing)[None]

    def __call__(self, logs: Batch, framing: Framing) -> np.ndarray:
        """Which frames are speech."""
        level = levels(logs)
        return level.frames > level.spread(*level.quantiles(SPEECH_QUANTILE)) - self.range
