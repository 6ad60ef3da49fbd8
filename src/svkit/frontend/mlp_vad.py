"""Speech detection by a multilayer perceptron.

Its inputs are ratios between energies, in bands and a context that are fixed in hertz and seconds. So one detector
serves any level, frame length and kind of cepstra.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svkit.frontend import vad
from svkit.frontend.batch import Batch, blockwise, in_pieces
from svkit.frontend.product import product
from svkit.frontend.spectrum import Framing, flat_weights

EDGES_HZ = np.geomspace(150 + 700, 3800 + 700, 16) - 700  # even on the mel scale
CONTEXT_SECONDS = np.array([-0.16, -0.08, -0.04, -0.02, 0, 0.02, 0.04, 0.08, 0.16])
SCALE_DB = 20.0


def detector_bands(framing: Framing) -> np.ndarray:
    """Triangular bands, and last the whole spectrum."""
    triangles = [np.interp(framing.frequencies, EDGES_HZ, corner) for corner in np.eye(len(EDGES_HZ))[1:-1]]
    return np.vstack([*triangles, np.ones(len(framing.frequencies))]) * flat_weights(framing)


def frame_inputs(logs: Batch) -> np.ndarray:
    """How far each band is above its own noise level, and the frame below the speech level."""
    level = vad.levels(logs)
    above_noise = (logs.frames - logs.spread(*logs.quantiles(vad.NOISE_QUANTILE))) * vad.DECIBELS
    below_speech = vad.noise_and_speech(level)[1] - level.frames
    return np.column_stack([above_noise, below_speech]) / SCALE_DB - 0.5


def context_rows(batch: Batch, framing: Framing) -> np.ndarray:
    """For each frame, the rows of its context; an utterance's ends are repeated."""
    steps = np.rint(CONTEXT_SECONDS * framing.rate / framing.shift).astype(int)
    first, end = (np.repeat(ends, batch.counts)[:, None] for ends in (batch.offsets[:-1], batch.offsets[1:]))
    return (np.arange(len(batch.frames))[:, None] + steps).clip(first, end - 1)


@dataclass(frozen=True)
class MlpDetector:
    """One hidden layer of rectified units."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_bias: float

    def bands(self, framing: Framing) -> np.ndarray:
        return detector_bands(framing)

    def log_odds(self, inputs: np.ndarray) -> np.ndarray:
        hidden = np.maximum(product(inputs.reshape(len(inputs), -1), self.hidden_weights) + self.hidden_biases, 0)
        return product(hidden, self.output_weights[:, None])[:, 0] + self.output_bias

    def __call__(self, logs: Batch, framing: Framing) -> np.ndarray:
        """Which frames are speech."""
        if not len(logs.frames):
            return np.zeros(0, bool)
        inputs = frame_inputs(logs)
        decide = partial(blockwise, lambda rows: self.log_odds(inputs.take(rows, axis=0)))
        odds = in_pieces(decide, context_rows(logs, framing))
        return (odds > 0) & (vad.noise_and_speech(vad.levels(logs))[1] > vad.QUIETEST_SPEECH)
