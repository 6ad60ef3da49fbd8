"""Made-up recording sessions: a room, a microphone and some noise, all drawn at random."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

NOISE_POLE = (0.0, 0.95)  # from white noise to a rumble
COLOUR_POINTS = 9  # from 0 Hz to half the sample rate
LOW_EDGE, HIGH_EDGE = (100.0, 400.0), (3000.0, 3800.0)  # of a telephone's band, in Hz


@dataclass(frozen=True)
class Severity:
    """The ranges that a session is drawn from."""

    decay_seconds: tuple[float, float]  # for the room's echo to fall by 60 dB
    echo_db: tuple[float, float]  # its energy, against the direct sound's
    noise_db: tuple[float, float]  # against the recording's mean power
    colour_db: float  # the deviation of a random response's gains
    telephones: float = 0.0  # the share of sessions that keep only a telephone's band


MILD = Severity((0.1, 0.4), (-20.0, -8.0), (-35.0, -18.0), 4.0)
HARSH = Severity((0.2, 0.8), (-15.0, 3.0), (-30.0, -5.0), 5.0, 1 / 3)  # a trained network hardly notices mild ones


def in_random_session(signal: np.ndarray, rate: int, rng: np.random.Generator, severity: Severity = MILD) -> np.ndarray:
    """The `signal`, at its own length and power, through a room and a microphone, with noise added.

    `rate` is its sample rate. `rng` draws the session, within the ranges of `severity`.
    """
    if not signal.any():
        return signal
    signal, room = signal.astype(np.float32), _room(rate, rng, severity)
    size = fft.next_fast_len(len(signal) + 2 * len(room), real=True)
    bins = size // 2 + 1
    colour = severity.colour_db
    sound = fft.irfft(fft.rfft(signal, size) * fft.rfft(room, size) * _colour(bins, rng, colour), size)[: len(signal)]
    noise = fft.rfft(rng.standard_normal(size, np.float32)) * _colour(bins, rng, colour) * _rumble(bins, rng)
    level = np.linalg.norm(sound) * _gain(rng.uniform(*severity.noise_db))
    sound = sound + _scaled(fft.irfft(noise, size)[: len(signal)], level)
    if severity.telephones and rng.random() < severity.telephones:
        sound = over_a_line(sound, rate, rng, size)
    return _scaled(sound, np.linalg.norm(signal))


def over_a_line(signal: np.ndarray, rate: int, rng: np.random.Generator, size: int = 0) -> np.ndarray:
    """The `signal` at this `rate` in a telephone's band, whose soft lower and steep upper edge `rng` draws.

    `size` is that of the transform; by default, it leaves room for the filter to ring.
    """
    size = size or fft.next_fast_len(len(signal) + rate // 10, real=True)
    hertz = np.linspace(1, rate / 2, size // 2 + 1)
    gains = ((1 + (rng.uniform(*LOW_EDGE) / hertz) ** 6) * (1 + (hertz / rng.uniform(*HIGH_EDGE)) ** 40)) ** -0.5
    return np.asarray(fft.irfft(fft.rfft(signal, size) * gains, size)[: len(signal)])


def _room(rate: int, rng: np.random.Generator, severity: Severity) -> np.ndarray:
    """An impulse response: the direct sound, then noise that dies away."""
    envelope = _gain(np.linspace(0, -60, round(rate * rng.uniform(*severity.decay_seconds))))
    echo = _scaled(envelope * rng.normal(size=len(envelope)), _gain(rng.uniform(*severity.echo_db)))
    return np.concatenate([[1], echo], dtype=np.float32)


def _colour(bins: int, rng: np.random.Generator, deviation_db: float) -> np.ndarray:
    """A smooth frequency response."""
    gains = _gain(rng.normal(0, deviation_db, COLOUR_POINTS))
    return np.interp(np.linspace(0, 1, bins), np.linspace(0, 1, COLOUR_POINTS), gains).astype(np.float32)


def _rumble(bins: int, rng: np.random.Generator) -> np.ndarray:
    """The frequency response of one pole."""
    pole = rng.uniform(*NOISE_POLE)
    return (1 + pole**2 - 2 * pole * np.cos(np.linspace(0, np.pi, bins, dtype=np.float32))) ** -0.5


def _gain(decibels: np.ndarray | float) -> np.ndarray:
    return np.power(10, decibels / 20)


def _scaled(signal: np.ndarray, length: np.ndarray | np.floating) -> np.ndarray:
    return (signal * (length / np.linalg.norm(signal))).astype(np.float32)
