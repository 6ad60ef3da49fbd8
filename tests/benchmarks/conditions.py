"""Simulated rooms, noise and handsets, to test systems under. They share no code with the product's augmentation."""

import zlib

import numpy as np
import soundfile
import soxr
from scipy import signal

from tests.benchmarks.front_end_parts import RATE as HANDSET_RATE
from tests.benchmarks.front_end_parts import through_handset

CONDITIONS = {"room": ["test"], "noise": ["test"], "handsets": ["enroll", "test"]}  # and the parts that each changes


def in_room(samples, rate, rng):
    """An echo of 0.4 to 0.9 s, about as strong as the direct sound."""
    length = int(rate * rng.uniform(0.4, 0.9))
    echo = signal.lfilter([1], [1, -0.5], rng.normal(size=length)) * 10 ** np.linspace(0, -3, length)
    echo *= 10 ** (rng.uniform(-3, 3) / 20) / np.linalg.norm(echo)
    return signal.fftconvolve(samples, np.r_[1, np.zeros(rate // 200), echo])[: len(samples)]


def in_noise(samples, rate, rng, sounds):
    """Two of the `sounds` at once, 0 to 10 dB below the speech."""
    noise = np.zeros(len(samples))
    for path in rng.choice(sounds, 2):
        sound, own_rate = soundfile.read(path)
        noise += np.resize(soxr.resample(sound, own_rate, rate) / sound.std(), len(samples))
    return samples + noise / noise.std() * samples.std() * 10 ** (-rng.uniform(0, 10) / 20)


def degraded(condition, part, utterance, samples, rate, sounds):
    """The samples, with a peak of 0.5, and their rate. Clients enrol on one handset and test on three others."""
    rng = np.random.default_rng(zlib.crc32(utterance.id.encode()))
    if condition == "handsets":
        handset = (zlib.crc32(utterance.speaker.encode()) + (part == "test") * rng.integers(1, 4)) % 4
        samples, rate = through_handset(soxr.resample(samples, rate, HANDSET_RATE), handset, rng), HANDSET_RATE
    else:
        samples = in_room(samples, rate, rng) if condition == "room" else in_noise(samples, rate, rng, sounds)
    return 0.5 * samples / np.abs(samples).max(), rate
