"""How often the speech detector is wrong about a recording: the tables of docs/speech-detection.md.

Usage: python -m tests.benchmarks.speech_detection CORPUS [CORPUS ...] [--sounds FOLDER ...]

Each CORPUS is laid out like open-8k; its enrolment and test speakers must be new to the detector. Each FOLDER holds
recordings without speech, and a longer one is cut into clips of 5 s. The energy detector is shown beside it.
"""

import argparse
from pathlib import Path

import numpy as np
import soundfile
import soxr

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.extraction.front_end import design_extractor
from svkit.extraction.settings import FeatureSettings
from svkit.frontend.speech import FRAMES_A_SECOND, LEAST_SECONDS
from svkit.lists.datadir import read_data_dir
from tests.benchmarks.harness import print_table
from tests.sounds import RATE, other_sounds

CLIP = 5 * RATE
DETECTORS = [design_extractor(FeatureSettings(vad=name, deltas=0)) for name in ("speech", "energy")]


def row(name, signals):
    """The share of the recordings that have enough speech, and of all their frames that is kept."""
    cells = [name, f"{len(signals):,}"]
    for extract in DETECTORS:
        counts = np.concatenate([extract(signals[start : start + 50]).counts for start in range(0, len(signals), 50)])
        seconds = counts / FRAMES_A_SECOND
        cells += [100 * np.mean(seconds >= LEAST_SECONDS), 100 * seconds.sum() * RATE / sum(map(len, signals))]
    return cells


def in_noise(signals, name, decibels):
    noise = other_sounds(30)[name] * 10 ** (-decibels / 20)
    return [x + x.std() * np.resize(noise, len(x)) for x in signals]


def loudest(signal, seconds):
    size, energy = int(seconds * RATE), np.cumsum(np.diff(signal.astype(float)) ** 2)
    return signal[np.argmax(energy[size:] - energy[:-size]) :][:size]


def clips(folder):
    for path in sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac", ".ogg")):
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        signal = soxr.resample(32768 * samples.mean(axis=1), rate, RATE)
        yield from (signal[start : start + CLIP] for start in range(0, max(1, len(signal) - CLIP + 1), CLIP))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--sounds", type=Path, nargs="*", default=[])
    given, rows, sample = parser.parse_args(), [], []
    for corpus in given.corpora:
        parts = [read_data_dir(corpus / "protocol" / name, corpus) for name in ("enroll", "test")]
        signals = [signal for part in parts for signal in read_utterances(part.utterances, AudioOptions())]
        rows.append(row(corpus.name, signals))
        sample += signals[::8]
    rows.append(row("at 60 dB below full scale", [np.rint(x * (33 / x.std())) for x in sample]))
    rows += [row(f"the loudest {seconds} s", [loudest(x, seconds) for x in sample]) for seconds in (0.5, 0.3)]
    for name in ("white", "pink", "fan", "chords"):
        rows += [row(f"in {name} at {snr} dB", in_noise(sample, name, snr)) for snr in (10, 0)]
    rows.append(row("synthetic sounds", [1000 * x for seed in range(10) for x in other_sounds(5, seed=seed).values()]))
    rows += [row(folder.name, list(clips(folder))) for folder in given.sounds]
    print_table(["Recordings", "Count", "Kept %", "Frames %", "Energy: kept %", "Energy: frames %"], rows)


if __name__ == "__main__":
    main()
