"""Made-up sounds that are not speech. Each function gives so many samples at 8 kHz, at any level."""

import numpy as np
import soxr
from scipy import fft
from scipy.signal import lfilter

RATE = 8000
KEY_ROWS, KEY_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477, 1633)


def between(rng, low, high, size=None):
    """Uniform on a log scale."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def curve(points, samples):
    return np.interp(np.linspace(0, len(points) - 1, samples), np.arange(len(points)), points).astype(np.float32)


def wander(rng, samples, per_second):
    return curve(rng.normal(size=2 + int(samples / RATE * per_second)), samples)


def gain(decibels):
    return np.exp(np.float32(np.log(10) / 20) * np.asarray(decibels, np.float32))


def unit(signal):
    """Scaled so that its louder parts have unit power."""
    power = np.square(signal, dtype=np.float32)
    return (signal / np.sqrt(power @ power / (power.sum() + 1e-20) / 3 + 1e-20)).astype(np.float32)


def coloured(rng, signal, decibels, tilt=(-30, 6)):
    """Through a random smooth filter, whose gains deviate by so many dB."""
    size, points = fft.next_fast_len(len(signal), real=True), rng.integers(4, 24)
    response = rng.normal(0, decibels, points) + np.linspace(0, 1, points) ** 0.5 * rng.uniform(*tilt)
    return fft.irfft(fft.rfft(signal, size) * curve(gain(response), size // 2 + 1), size)[: len(signal)]


def faster(signal, speed):
    return soxr.resample(signal, RATE * speed, RATE, "MQ")


def oscillator(rng, hertz, harmonics):
    """A wave of a few harmonics, or of all that fit, which follows `hertz` from sample to sample."""
    ranks = np.arange(1, max(1, min(harmonics, int(RATE / 2 / hertz.max()))) + 1)
    sizes = ranks ** -rng.uniform(0, 2) * gain(rng.normal(0, rng.choice([0, 3, 8]), len(ranks)))
    sizes[1::2] *= rng.random() < 0.8
    table = fft.irfft(np.r_[0, sizes * 1j], 8192).astype(np.float32)
    return table[(np.cumsum(hertz * (8192 / RATE)) + rng.integers(8192)).astype(int) & 8191] / table.std()


def events(rng, samples, make, seconds, gaps):
    """What `make(length)` gives, time after time: in a strict rhythm, or not. A negative gap is an overlap."""
    sound, start, loose = np.zeros(samples, np.float32), 0, rng.choice([0, 0.5])
    length, gap = between(rng, *seconds) * RATE, rng.uniform(*gaps)
    while start < samples:
        own = max(40, int(length * rng.lognormal(0, loose)))
        event = make(min(own, max(40, samples - start)))[: samples - start]
        sound[start : start + len(event)] += event * gain(rng.normal(0, 6 * loose))
        start += max(200, int(own * (1 + gap * rng.lognormal(0, loose))))
    return sound


def envelope(rng):
    """A function that shapes an event: switched, struck, or swelling."""
    attack, decay, release = between(rng, 1, 800), rng.choice([0, between(rng, 1, 40)]) / RATE, between(rng, 1, 800)

    def shape(event):
        time = np.arange(len(event), dtype=np.float32)
        return event * np.minimum(1, np.minimum(time / attack, time[::-1] / release)) * np.exp(-decay * time)

    return shape


def sines(hertz, samples):
    return np.sin(np.outer(2 * np.pi / RATE * np.asarray(hertz), np.arange(samples)).astype(np.float32))


def tones(rng, samples):
    """Dial, ring and busy tones, beeps, and bells."""
    hertz = between(rng, 100, 3600, rng.choice([1, 1, 2, 2, 3, 6]))
    if rng.random() < 0.4:
        hertz = rng.uniform(300, 650) + np.array([0, rng.uniform(15, 150)])
    sizes, shape = gain(rng.normal(0, 3, len(hertz))), envelope(rng)
    return events(rng, samples, lambda length: shape(sizes @ sines(hertz, length)), (0.05, 6), (0, 2))


def keys(rng, samples):
    def press(length):
        return sines([rng.choice(KEY_ROWS), rng.choice(KEY_COLUMNS)], length).sum(0)

    return events(rng, samples, press, (0.04, 0.5), (0, 2))


def siren(rng, samples):
    """Sweeps, warbles and whistles."""
    turns = np.arange(samples) / RATE * between(rng, 0.1, 20) + rng.random()
    swing = [np.sin(2 * np.pi * turns), turns % 1 * 2 - 1, np.sign(turns % 1 - 0.5), wander(rng, samples, 6) / 2]
    hertz = between(rng, 250, 2500) * np.exp(swing[rng.integers(4)] * rng.uniform(-1, 1) * rng.choice([0.2, 1]))
    return oscillator(rng, hertz.clip(50, 3900), rng.choice([1, 1, 3, 20]))


def buzz(rng, samples):
    """Mains hum, motors and buzzers."""
    hertz = rng.choice([50, 60, 100, 120, between(rng, 15, 500), between(rng, 60, 300)])
    drift = wander(rng, samples, between(rng, 0.3, 3)) * rng.choice([0, 0.01, 0.1])
    sound = oscillator(rng, hertz * np.exp(drift), rng.choice([5, 12, 200]))
    sound = coloured(rng, sound + noise(rng, samples) * gain(rng.uniform(-50, 0)), rng.uniform(0, 6), (-15, 10))
    shape = envelope(rng)
    return sound * events(rng, samples, lambda n: shape(np.ones(n)), (0.1, 2), (0, 2)) if rng.random() < 0.4 else sound


def calls(rng, samples):
    """Birds, barks, squeaks and howls: glides above the pitch of speech."""
    pitch, depth, shape, harmonics = (
        between(rng, 420, rng.choice([900, 3000])),
        between(rng, 0.03, 0.3),
        envelope(rng),
        rng.integers(1, 9),
    )

    roughness = rng.random() ** 2

    def call(length):
        hertz = pitch * np.exp(depth * curve(rng.normal(size=rng.integers(2, 6)), length))
        rough = 1 + roughness * wander(rng, length, 300)
        return shape(
            oscillator(rng, hertz.clip(400, 3900), harmonics) * rough + roughness * rng.normal(size=length) / 2
        )

    return coloured(rng, events(rng, samples, call, (0.05, 1.2), (0, 2)), 9, (-10, 10))


def noise(rng, samples):
    """Steady, with any spectrum."""
    white = rng.standard_normal(samples, np.float32)
    if rng.random() < 0.3:
        return unit(lfilter([1], [1, -rng.choice([0, 0.7, 0.9, 0.99])], white))
    return unit(coloured(rng, white, rng.uniform(0, 9)))


def gusts(rng, samples):
    """Noise whose level moves, as slowly as waves or as fast as syllables."""
    parts = [noise(rng, samples) * gain(wander(rng, samples, between(rng, 0.5, 15)) * rng.uniform(2, 12)) for _ in "ab"]
    return parts[0] + parts[1] * rng.integers(2)


def knocks(rng, samples):
    """Clicks, steps, typing and bursts."""
    shape, source = envelope(rng), unit(coloured(rng, noise(rng, samples + 40), 10, (-10, 10)))
    return events(rng, samples, lambda n: shape(source[rng.integers(len(source) - n + 1) :][:n]), (0.005, 0.5), (0, 6))


def music(rng, samples, instruments):
    """One to four parts, each played by an oscillator or by a recorded note at other speeds."""
    beat, scale = between(rng, 0.1, 0.7), np.array([-12, -10, -8, -7, -5, -3, -1, 0, 2, 4, 5, 7, 9, 12])

    def part():
        shape, seed, harmonics = envelope(rng), rng.integers(1 << 30), rng.choice([1, 3, 5, 8, 40])
        root, vibrato, speed = between(rng, 90, 900), rng.choice([0, 0, 0.005, 0.02]), rng.uniform(4, 7)
        recorded = instruments[rng.integers(len(instruments))] if rng.random() < 0.6 else None

        def note(length):
            ratio = 2 ** (rng.choice(scale) / 12)
            if recorded is not None:
                places = np.arange(0, min(length * ratio, len(recorded) - 1), ratio)
                return shape(np.interp(places, np.arange(len(recorded)), recorded))
            hertz = root * ratio * (1 + vibrato * sines([speed], length)[0])
            return shape(oscillator(np.random.default_rng(seed), hertz, harmonics))

        seconds = beat * rng.choice([1, 1, 2, 4])
        return unit(events(rng, samples, note, (seconds, seconds), (-0.4, 0.4))) * gain(rng.normal(0, 4))

    return sum(part() for _ in range(rng.choice([1, 1, 2, 3, 4])))


SYNTHETIC = (tones, tones, keys, siren, buzz, buzz, calls, noise, gusts, knocks)
