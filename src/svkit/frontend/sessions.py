"""Made-up recording sessions: a room, a microphone and some noise, all drawn at random."""

import numpy as np
from scipy import fft

DECAY_SECONDS = (0.1, 0.4)  # for the room's echo to fall by 60 dB
ECHO_DB = (-20.0, -8.0)  # its energy, against the direct sound's
NOISE_DB = (-35.0, -18.0)  # against the recording's mean power
NOISE_POLE = (0.0, 0.95)  # from white noise to a rumble
COLOUR_DB = 4.0  # the deviation of a random response's gains
COLOUR_POINTS = 9  # from 0 Hz to half the sample rate


def in_random_session(signal: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The signal, at its own length and power, through a room and a microphone, with noise added."""
    if not signal.any():
        return signal
    signal, room = signal.astype(np.float32), _room(rate, rng)
    size = fft.next_fast_len(len(signal) + 2 * len(room), real=True)
    bins = size // 2 + 1
    sound = fft.irfft(fft.rfft(signal, size) * fft.rfft(room, size) * _colour(bins, rng), size)[: len(signal)]
    noise = fft.rfft(rng.standard_normal(size, np.float32)) * _colour(bins, rng) * _rumble(bins, rng)
    noise = _scaled(fft.irfft(noise, size)[: len(signal)], np.linalg.norm(sound) * _gain(rng.uniform(*NOISE_DB)))
    return _scaled(sound + noise, np.linalg.norm(signal))


def _room(rate: int, rng: np.random.Generator) -> np.ndarray:
    """An impulse response: the direct sound, then noise that dies away."""
    envelope = _gain(np.linspace(0, -60, round(rate * rng.uniform(*DECAY_SECONDS))))
    echo = _scaled(envelope * rng.normal(size=len(envelope)), _gain(rng.uniform(*ECHO_DB)))
    return np.concatenate([[1], echo], dtype=np.float32)


def _colour(bins: int, rng: np.random.Generator) -> np.ndarray:
    """A smooth frequency response."""
    gains = _gain(rng.normal(0, COLOUR_DB, COLOUR_POINTS))
    return np.interp(np.linspace(0, 1, bins), np.linspace(0, 1, COLOUR_POINTS), gains).astype(np.float32)


def _rumble(bins: int, rng: np.random.Generator) -> np.ndarray:
    """The frequency response of one pole."""
    pole = rng.uniform(*NOISE_POLE)
    return (1 + pole**2 - 2 * pole * np.cos(np.linspace(0, np.pi, bins, dtype=np.float32))) ** -0.5


def _gain(decibels: np.ndarray | float) -> np.ndarray:
    return np.power(10, decibels / 20)


def _scaled(signal: np.ndarray, length: np.ndarray | np.floating) -> np.ndarray:
    return (signal * (length / np.linalg.norm(signal))).astype(np.float32)
