"""Scenes to learn from: speech and other sounds, in turn and on top of each other, through a random channel."""

from dataclasses import dataclass

import numpy as np
import sounds
from scipy import fft
from scipy.signal import lfilter
from sounds import RATE, between, gain, unit

from svkit.corpora import voices
from svkit.frontend.speech_network import FRAMES_A_STEP, LENGTH, STEP, band_energies, network_inputs

FRAME = STEP // FRAMES_A_STEP
FRAMES = 600  # in a scene
SAMPLES = FRAMES * FRAME
UNSURE = -1
HEARD_DB, MASKED_DB = -6.0, -14.0  # speech against the other sounds, in one frame


@dataclass(frozen=True)
class Material:
    speech: list  # of (samples, a label for each frame)
    words: list  # the same, of single words
    sounds: list  # for each folder, its recordings
    instruments: list


def frame_levels(signal):
    """In dB, with the lowest frequencies turned down."""
    frames = np.diff(signal, prepend=signal[:1]) + np.float32(0.1) * signal
    frames = frames[: len(signal) // FRAME * FRAME].reshape(-1, FRAME)
    return 10 * np.log10(np.convolve(np.einsum("ts,ts->t", frames, frames), [0.25, 0.5, 0.25], "same") + 1e-10)


def widened(marks, before, after):
    return np.convolve(marks, np.ones(before + after + 1))[before : before + len(marks)] > 0


def clean_labels(signal, chances):
    """1 for the audible frames that have good `chances` of being speech, 0 for pauses, and UNSURE between the two."""
    level = frame_levels(signal - signal.mean())
    noise, peak = np.quantile(level[level > level.max() - 90], [0.05, 0.98])
    sure = (chances > 0.5) & (level > max(peak - 38, min(noise + 8, peak - 15)))
    possible = widened(chances > 0.2, 12, 6) & (level > max(peak - 45, min(noise + 4, peak - 20)))
    return np.where(sure, 1, np.where(possible | widened(sure, 1, 2), UNSURE, 0)).astype(np.int8)


def synthetic_speech(rng):
    """The demo's voices, or a single vowel that is switched on and off, as in the tests."""
    if rng.random() < 0.35:
        voice = voices.SyntheticVoice.draw(rng, rng.choice(["m", "f"]))
        signal = voices.speak(rng, voice, voices.Session.draw(rng), rng.uniform(1, 5)).astype(np.float32)
        return signal, clean_labels(signal, np.ones(len(signal) // FRAME))
    time = np.arange(SAMPLES)
    voiced = np.sin(2 * np.pi * (time / RATE * rng.uniform(1.1, 1.6) + rng.random())) > -0.2
    signal = (time % rng.integers(40, 80) == 0) + rng.normal(0, 0.02, SAMPLES)
    for formant in rng.uniform([400, 1100, 2300], [800, 1800, 3000]):
        signal = lfilter([1], [1, -1.8 * np.cos(2 * np.pi * formant / RATE), 0.81], signal)
    signal = signal / signal.std() * voiced + rng.normal(0, 0.01, SAMPLES)
    return signal.astype(np.float32), voiced[FRAME // 2 :: FRAME].astype(np.int8)


def at_speed(signal, labels, speed):
    """The whole frames of a signal that is played faster, and their labels."""
    signal = signal if speed == 1 else sounds.faster(signal, speed)
    rows = (np.arange(0.5, len(signal) // FRAME) * speed).astype(int)
    return signal[: len(rows) * FRAME], labels[np.minimum(rows, len(labels) - 1)]


def speech(rng, material, frames):
    """At most so many frames of one speaker, and their labels. A short piece starts where there is speech."""
    if rng.random() < 0.05:
        (signal, labels), speed = synthetic_speech(rng), 1
    else:
        source = material.words if frames < 150 and rng.random() < 0.3 else material.speech
        signal, labels = source[rng.integers(len(source))]
        speed = rng.choice([1, between(rng, 0.8, 1.25)])
    wanted = int(frames * speed)
    start = rng.integers(max(1, len(labels) - wanted))
    if frames < 150 and (labels == 1).any():
        onsets = np.flatnonzero(np.diff((labels == 1).astype(int), prepend=0) > 0)
        start = max(0, rng.choice(onsets if rng.random() < 0.7 else np.flatnonzero(labels == 1)) - rng.integers(4))
    piece = signal[start * FRAME : (start + wanted) * FRAME].astype(np.float32)
    piece /= np.std(signal[::7], dtype=np.float32) * 1.4 + 1e-20
    piece, labels = at_speed(piece, labels[start:], speed)
    return piece[: frames * FRAME], labels[:frames]


def other_sound(rng, material, samples):
    kind = rng.random()
    if kind < 0.06:  # far too slow or too fast, speech stands in for the growls and yelps of animals
        speed = rng.choice([between(rng, 0.22, 0.42), between(rng, 2.2, 3.5)])
        return unit(
            np.resize(sounds.faster(speech(rng, material, int(samples * speed / FRAME) + 20)[0], speed), samples)
        )
    if kind < 0.3:
        return unit(rng.choice(sounds.SYNTHETIC)(rng, samples))
    if kind < 0.48:
        return unit(sounds.music(rng, samples, material.instruments))
    weights = np.sqrt([sum(map(len, folder)) for folder in material.sounds])
    folder = material.sounds[rng.choice(len(weights), p=weights / weights.sum())]
    recording, speed = (
        folder[rng.integers(len(folder))],
        rng.choice([1, between(rng, 0.55, 1.7), between(rng, 0.8, 1.2)]),
    )
    wanted = int(samples * speed) + 8
    piece = recording[rng.integers(max(1, len(recording) - wanted)) :][:wanted][:: rng.choice([1, 1, 1, 1, -1])]
    piece = sounds.faster(np.ascontiguousarray(piece), speed)
    piece = np.resize(np.pad(piece, (0, rng.integers(RATE) * rng.integers(2))), samples)
    return unit(sounds.coloured(rng, piece, 6, (-12, 12)) if rng.random() < 0.5 else piece)


def background(rng, material):
    kind = rng.random()
    if kind < 0.5:
        return sounds.noise(rng, SAMPLES)
    if kind < 0.54:  # a crowd
        return unit(sum(np.resize(speech(rng, material, FRAMES)[0], SAMPLES) for _ in range(rng.integers(7, 14))))
    return other_sound(rng, material, SAMPLES)


def channel(rng, tracks):
    """A room, a microphone and a line, each perhaps."""
    size = SAMPLES + 3200
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    response = sounds.curve(
        gain(rng.normal(0, rng.uniform(0, 6), 10) + np.linspace(0, rng.normal(0, 7), 10)), len(hertz)
    )
    if rng.random() < 0.4:
        low, high = rng.uniform(100, 450), rng.choice([rng.uniform(3000, 3800), rng.uniform(1800, 4000)])
        response *= (1 - 1 / (1 + (hertz / low) ** rng.choice([2, 4, 8]))) / (
            1 + (hertz / high) ** rng.choice([10, 40])
        )
    if echoes := rng.random() < 0.4:
        length = int(RATE * rng.uniform(0.1, 1.0))
        echo = rng.standard_normal(length, np.float32) * gain(np.linspace(0, -60, length))
        echo *= gain(rng.uniform(-12, 12)) / np.linalg.norm(echo)
        echo[0] = 1
        response = response * fft.rfft(echo, size)
    return fft.irfft(fft.rfft(tracks, size) * response, size)[:, :SAMPLES], echoes


def distorted(rng, signal):
    """Clipped, or rounded to few levels, or companded like G.711; or as it is."""
    kind, signal = rng.random(), signal / (np.abs(signal).max() + 1e-20)
    if kind < 0.08:
        return (signal * between(rng, 1.5, 15)).clip(-1, 1)
    if kind < 0.2:
        return np.rint(signal * between(rng, 15, 1000))
    if kind < 0.3:
        return signal * (1 + rng.standard_normal(len(signal), np.float32) * between(rng, 0.01, 0.15))
    return signal


def scene(rng, material):
    """Six seconds, as `heard_as` gives them."""
    tracks, labels = np.zeros((2, SAMPLES), np.float32), np.zeros(FRAMES, np.int8)
    shares = [(0.8, 0, 0.2), (0.45, 0.35, 0.2), (0, 0.8, 0.2), (0.5, 0, 0.5)][rng.choice(4, p=[0.17, 0.38, 0.27, 0.18])]
    longest, start, heard = rng.choice([70, 150, 600, 600]), rng.integers(2) * rng.integers(30), np.zeros(FRAMES, bool)
    while start < FRAMES - 20:
        kind, frames = rng.choice(3, p=shares), min(FRAMES - start, int(rng.uniform(25, longest)))
        if kind == 0:
            piece, own = speech(rng, material, frames)
            labels[start : start + len(own)], frames = own, max(1, len(own))
            tracks[0, start * FRAME :][: len(piece)] = piece * gain(rng.normal(0, 3))
        elif kind == 1:
            piece = other_sound(rng, material, frames * FRAME)
            tracks[1, start * FRAME :][: len(piece)] = piece * gain(rng.normal(0, 8))
        else:
            frames = min(frames, 120)
        heard[start : start + frames] = kind != 2
        start += frames
    if rng.random() < 0.6:
        tracks[1] += background(rng, material) * gain(-rng.choice([rng.uniform(-4, 16), rng.uniform(10, 55)]))
    tracks, echoes = channel(rng, tracks)
    if rng.random() < 0.35:  # digital silence in the gaps, which is also what lies beyond a recording's ends
        tracks *= np.repeat(heard, FRAME)

    ratio = frame_levels(tracks[0]) - frame_levels(tracks[1])
    labels[(labels == 0) & widened(labels == 1, 0, 15 * echoes)] = UNSURE
    labels[(labels == 1) & (ratio < HEARD_DB)] = UNSURE
    labels[ratio < MASKED_DB] = 0
    return heard_as(distorted(rng, tracks.sum(0)), labels)


def word(rng, material):
    """A word said on its own, or a short stretch of speech between two pauses with a little of each; and its labels."""
    if rng.random() < 0.55:
        signal, labels = material.words[rng.integers(len(material.words))]
        return at_speed(signal, labels, rng.choice([1, between(rng, 0.8, 1.4)]))
    while True:
        signal, labels = material.speech[rng.integers(len(material.speech))]
        spoken = np.flatnonzero(labels == 1)
        runs = np.split(spoken, np.flatnonzero(np.diff(spoken) > rng.integers(2, 10)) + 1)
        if short := [run for run in runs if len(run) and 18 <= run[-1] - run[0] <= 70]:
            run = short[rng.integers(len(short))]
            start, stop = max(0, run[0] - rng.integers(7)), min(len(labels), run[-1] + 1 + rng.integers(7))
            speed = rng.choice([1, between(rng, 0.8, 1.3)])
            return at_speed(signal[start * FRAME : stop * FRAME], labels[start:stop], speed)


def clips(rng, material):
    """Like `scene`, for what is hardest: single words, synthetic voices and recorded sounds, each on its own."""
    signal, labels, start = np.zeros(SAMPLES, np.float32), np.zeros(FRAMES, np.int8), rng.integers(2, 30)
    while start < FRAMES - 30:
        kind = rng.random()
        if kind < 0.62:
            piece, own = word(rng, material)
        elif kind < 0.66:
            piece, own = synthetic_speech(rng)
        elif kind < 0.77:
            own = np.zeros(rng.integers(25, 150), np.int8)
            piece = other_sound(rng, material, len(own) * FRAME)
        else:
            recording = material.sounds[0][rng.integers(len(material.sounds[0]))]
            piece = recording[max(0, np.abs(recording).argmax() - rng.integers(RATE // 2)) :][
                : rng.integers(RATE // 3, 2 * RATE)
            ]
            piece = np.pad(sounds.faster(piece, between(rng, 0.55, 1.3)), (0, FRAME))
            own = np.zeros(len(piece) // FRAME, np.int8)
        count = min(len(own), FRAMES - start, 200)
        piece = piece[: count * FRAME]
        piece = unit(sounds.coloured(rng, piece, 4, (-10, 10)) if rng.random() < 0.5 else piece)
        piece += sounds.noise(rng, len(piece)) * gain(-rng.uniform(5, 70))
        signal[start * FRAME :][: len(piece)], labels[start : start + count] = piece, own[:count]
        start += count + rng.integers(15, 60)
    if rng.random() < 0.5:
        (signal,), echoes = channel(rng, signal[None])
        signal = unit(signal)
        labels[(labels == 0) & widened(labels == 1, 0, 15 * echoes)] = UNSURE
    signal += sounds.noise(rng, SAMPLES) * gain(-rng.uniform(15, 60)) * (rng.random() < 0.4)
    return heard_as(distorted(rng, signal), labels)


def heard_as(signal, labels):
    """The network's inputs, and the labels of each step's frames."""
    signal = np.pad(signal.astype(np.float32), (LENGTH - STEP) // 2)
    return network_inputs(band_energies(signal * 1000)), labels.reshape(-1, FRAMES_A_STEP)
