"""Recognising a network by what it computes. Two exports differ in their bytes, but give the same vector."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from svkit.networks.front_ends import RATE, NetworkFrontEnd
from svkit.networks.runtime import run

SAMPLES = 32_240  # one whole segment of CAM++'s pooling: exports differ in how they average a part of one
VALUES = 16
TOLERANCE = 0.02  # of values whose root mean square is 1

# That of 3D-Speaker's CAM++ for Chinese and English.
CAMPPLUS = (
    -0.859, -0.53, 1.272, -0.441, 0.438, -0.261, 0.801, 0.155,
    0.906, -0.165, -0.279, 1.808, -0.003, -0.868, 0.888, -0.034,
)  # fmt: skip


def synthetic_voice(rate: int, samples: int, pitch: float = 110.0, tract: float = 1.0) -> np.ndarray:
    """Syllables of gliding vowels over a faint hiss. No random generator is used, since those change with NumPy.

    Args:
        rate: samples in a second.
        samples: the length of the signal.
        pitch: the mean fundamental frequency, in Hz.
        tract: multiplies the frequency of every formant.
    """
    time = np.arange(samples) / rate
    fundamental = pitch * (1 + 0.15 * np.sin(2 * np.pi * 0.7 * time))
    orders = np.arange(1, int(0.4 * rate / pitch))[:, None]
    envelope = 0.0
    for centre, swing, hertz in ((520, 220, 1.9), (1500, 550, 1.3), (2600, 250, 0.9), (3700, 150, 0.5)):
        formant = tract * (centre + swing * np.sin(2 * np.pi * hertz * time))
        envelope += (500 / centre) / (1 + ((orders * fundamental - formant) / 90) ** 2)
    vowels = (envelope * np.sin(orders * 2 * np.pi * np.cumsum(fundamental) / rate)).sum(axis=0)
    hiss = np.arange(samples, dtype=np.int64) ** 2 * 7919 % 65_537 / 65_537 - 0.5
    return 3000 * vowels * np.sin(2 * np.pi * 1.6 * time) ** 2 + 20 * hiss


@cache
def fixed_voice() -> np.ndarray:
    return synthetic_voice(RATE, SAMPLES)


def fingerprint(session: Any, front_end: NetworkFrontEnd) -> tuple[float, ...]:
    """The first values of the vector of a fixed signal, once the vector is scaled to a root mean square of 1."""
    vector = run(session, front_end, front_end.frames(fixed_voice())).astype(np.float64)
    return tuple(np.round(vector[:VALUES] / (np.sqrt(np.mean(vector**2)) or 1), 3).tolist())


def same_fingerprint(first: Sequence[float], second: Sequence[float]) -> bool:
    return len(first) == len(second) and bool(np.allclose(first, second, rtol=0, atol=TOLERANCE))
