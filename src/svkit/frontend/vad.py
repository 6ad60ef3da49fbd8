"""Speech detection by energy. Levels are in dB above one step of a 16-bit sample."""

import numpy as np

from svkit.frontend.batch import Batch

DIGITAL_SILENCE = -20.0  # far below rounding noise, so the samples are constant
QUIETEST_SPEECH = 3.0  # dither alone stays below this
NOISE_QUANTILE, SPEECH_QUANTILE = 0.1, 0.98
LEAST_RANGE = 6.0  # a steady sound has no pauses to remove


def noise_and_speech(levels: Batch) -> np.ndarray:
    """Two rows: for each frame, a low and a high quantile of its utterance's levels."""
    ordered = levels.each(np.sort).frames
    counts, starts = levels.counts[levels.counts > 0], levels.offsets[:-1][levels.counts > 0]
    ranks = np.rint(np.outer([NOISE_QUANTILE, SPEECH_QUANTILE], counts - 1)).astype(int)
    return np.repeat(ordered[starts + ranks], counts, axis=1)


def energetic(levels: Batch, threshold: float, most_range: float) -> np.ndarray:
    """The frames beyond `threshold` of the way from the noise level to the speech level, and within range of that."""
    noise, speech = noise_and_speech(levels)
    depth = np.minimum(np.maximum((1 - threshold) * (speech - noise), LEAST_RANGE), most_range)
    return (levels.frames > speech - depth) & (speech > QUIETEST_SPEECH)
