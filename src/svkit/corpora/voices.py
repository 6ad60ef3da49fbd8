"""Synthetic telephone speech: a pulse train and noise through moving formants, then a channel and its noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

RATE = 8000
HOP = 128  # frames are twice as long, and are added up again after filtering
FREQUENCIES = np.fft.rfftfreq(2 * HOP, 1 / RATE).astype(np.float32)
WINDOW = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
BANDWIDTHS = np.array([90, 120, 170, 250])

# Four formants in Hz, the share of voicing, and the level.
PHONES = np.array(
    [
        [280, 2250, 2900, 3500, 1, 0.8],  # i
        [400, 1950, 2550, 3450, 1, 0.9],  # ɪ
        [540, 1800, 2480, 3400, 1, 1.0],  # ɛ
        [680, 1650, 2400, 3400, 1, 1.0],  # æ
        [720, 1120, 2450, 3350, 1, 1.0],  # ɑ
        [560, 860, 2420, 3300, 1, 1.0],  # ɔ
        [440, 1040, 2250, 3300, 1, 0.9],  # ʊ
        [310, 880, 2240, 3250, 1, 0.8],  # u
        [500, 1450, 2450, 3400, 1, 0.8],  # ə
        [470, 1330, 1700, 3200, 1, 0.8],  # ɝ
        [360, 1150, 2750, 3350, 1, 0.6],  # l
        [260, 1000, 2150, 3150, 1, 0.4],  # m
        [270, 1550, 2600, 3300, 1, 0.4],  # n
        [300, 1700, 2800, 3600, 0.5, 0.35],  # z
        [1500, 2700, 3300, 3700, 0, 0.3],  # s
        [1400, 2100, 2600, 3300, 0, 0.35],  # ʃ
    ]
)


@dataclass(frozen=True)
class SyntheticVoice:
    formants: np.ndarray  # phones × 4
    bandwidths: np.ndarray
    pitch: float
    tilt: float  # the exponent of the source's fall with frequency
    breath: float

    @classmethod
    def draw(cls, rng: np.random.Generator, gender: str) -> Self:
        """A vocal tract's length scales all formants, its shape moves each, and an accent moves each phone's."""
        length, pitch = {"m": (1.0, 115), "f": (1.1, 205)}[gender]
        scale = length * rng.lognormal(0, 0.03) * rng.lognormal(0, 0.035, 4) * rng.lognormal(0, 0.05, (len(PHONES), 4))
        bandwidths = BANDWIDTHS * rng.lognormal(0, 0.2, 4)
        return cls(
            PHONES[:, :4] * scale, bandwidths, pitch * rng.lognormal(0, 0.12), *rng.uniform((0.4, 0.05), (1, 0.3))
        )


@dataclass(frozen=True)
class Session:
    drift: np.ndarray  # of the four formants, that day
    pitch: float
    channel: np.ndarray  # its gain at each frequency
    noise: float  # the level, where a vowel's is 1

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        ripple = rng.normal(0, 0.25, 5) @ np.cos(np.outer(np.arange(1, 6), FREQUENCIES * 2 * np.pi / RATE))
        low, high = rng.uniform(120, 300), rng.uniform(3300, 3900)
        band = FREQUENCIES**2 / (FREQUENCIES**2 + low**2) / (1 + (FREQUENCIES / high) ** 16)
        noise = 10 ** (-rng.uniform(26, 38) / 20)
        return cls(rng.lognormal(0, 0.008, 4), rng.lognormal(0, 0.06), np.exp(ripple) * band, noise)


def speak(rng: np.random.Generator, voice: SyntheticVoice, session: Session, seconds: float) -> np.ndarray:
    """So many `seconds` of phones from `rng`, in a `voice` and a `session`, as 16-bit samples between two pauses."""
    frames = round(seconds * RATE / HOP)
    phones = np.repeat(rng.integers(len(PHONES), size=frames), rng.integers(4, 10, frames))[: frames + 2]
    formants = _glide(voice.formants[phones]) * session.drift * rng.lognormal(0, 0.01, (frames, 4))
    voicing, level = _glide(PHONES[phones, 4:]).T
    pause = min(10, frames // 8)
    level[:pause] = level[frames - pause :] = 0

    melody = np.interp(np.arange(frames + 1) / 15, np.arange(frames), rng.lognormal(0, 0.08, frames))
    pulses = _pulse_train(voice.pitch * session.pitch * melody)
    source = _spectra(pulses) * np.outer(voicing, 2 * (1 + FREQUENCIES / 300) ** -voice.tilt).astype(np.float32)
    source += _spectra(_noise(rng, frames)) * (1 - voicing + voice.breath * 0.3)[:, None].astype(np.float32)
    source *= _resonances(formants, voice.bandwidths)
    parts = source.view(np.float32)
    gains = (level / np.sqrt(np.einsum("fb,fb->f", parts, parts) / len(FREQUENCIES))).astype(np.float32)
    halves = np.fft.irfft(source * np.outer(gains, session.channel.astype(np.float32)))
    samples = (halves[1:, :HOP] + halves[:-1, HOP:]).ravel()
    samples += np.float32(session.noise / HOP**0.5) * _noise(rng, frames)[HOP:-HOP]
    return (samples * (rng.uniform(8000, 24000) / np.abs(samples).max())).astype(np.int16)


def _glide(targets: np.ndarray) -> np.ndarray:
    """The mean of each three frames: the tract takes time to move."""
    return (targets[:-2] + targets[1:-1] + targets[2:]) / 3


def _pulse_train(pitch: np.ndarray) -> np.ndarray:
    """A pulse at the start of each period, with unit power, from the pitch in each hop."""
    steps = pitch / RATE
    phases = np.cumsum(np.r_[0, steps * HOP])
    periods = np.arange(1, int(phases[-1]) + 1)
    hops = np.searchsorted(phases, periods) - 1
    places = hops * HOP + np.ceil((periods - phases[hops]) / steps[hops]).astype(int).clip(1, HOP) - 1
    train = np.zeros(len(pitch) * HOP, np.float32)
    train[places] = steps[hops] ** -0.5
    return train


def _spectra(samples: np.ndarray) -> np.ndarray:
    """Up to a factor: with `norm`, NumPy stays in single precision, which is several times quicker."""
    hops = samples.reshape(-1, HOP)
    return np.fft.rfft(np.hstack([hops[:-1], hops[1:]]) * WINDOW, norm="forward")


def _noise(rng: np.random.Generator, frames: int) -> np.ndarray:
    return rng.standard_normal((frames + 1) * HOP, dtype=np.float32)


def _resonances(formants: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """The gain of parallel resonators at each frame and frequency."""
    squares = (bandwidths[:, None, None].astype(np.float32) / 2) ** 2
    offsets = FREQUENCIES - formants.T[:, :, None].astype(np.float32)
    return np.sqrt((squares / (squares + offsets * offsets)).sum(axis=0))
