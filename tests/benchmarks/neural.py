"""The neural systems as recorded, and under simulated rooms, noise and handsets: the tables of docs/back-end.md.

Usage: python -m tests.benchmarks.neural CORPUS NETWORK SOUNDS WORK-DIR [clean|room|noise|handsets ...]

CORPUS is laid out like open-8k, and SOUNDS is a folder of Ogg files without speech. The background stays clean. The
simulations share no code with the product's degraded copies.
"""

import csv
import shutil
import sys
import zlib
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from svkit.lists.datadir import read_data_dir
from tests.benchmarks.harness import measure
from tests.support import ROOT

# The parts of the corpus that each changes.
CONDITIONS = {"clean": [], "room": ["test"], "noise": ["test"], "handsets": ["enroll", "test"]}
HANDSET_RATE = 8000
# The pass band, a resonance, how hard the handset saturates, and the signal-to-noise ratio in dB.
HANDSETS = [
    ((100, 3800), 1000, 0.01, 45),
    ((300, 3400), 2400, 0.1, 35),
    ((400, 3000), 1500, 0.5, 30),
    ((200, 3200), 600, 0.25, 25),
]


def through_handset(samples, handset, rng):
    band, resonance, drive, snr = HANDSETS[handset]
    sound = signal.sosfilt(signal.butter(3, band, "bandpass", fs=HANDSET_RATE, output="sos"), samples)
    sound += 2 * signal.lfilter(*signal.iirpeak(resonance, 2, fs=HANDSET_RATE), sound)
    sound = np.tanh(drive * sound / sound.std())
    return 0.03 * (sound / sound.std() + rng.normal(0, 10 ** (-snr / 20), len(sound))).clip(-30, 30)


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


def simulate(corpus, condition, sounds, out):
    """A copy of the protocol, in which only the parts that the condition changes name new files."""
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(corpus / "protocol", out, copy_function=shutil.copyfile)
    for part in ("background", "enroll", "test"):
        lines = []
        for utterance in read_data_dir(corpus / "protocol" / part, corpus).utterances:
            path = utterance.source
            if part in CONDITIONS[condition]:
                samples, rate = degraded(condition, part, utterance, *soundfile.read(path), sounds)
                soundfile.write(path := out / part / f"{utterance.id}.wav", samples, rate)
            lines.append(f"{utterance.id} {path}\n")
        (out / part / "wav.scp").write_text("".join(lines))


def main(corpus, network, sounds, work, *conditions):
    corpus, work = Path(corpus).resolve(), Path(work).resolve()
    for condition in conditions or CONDITIONS:
        simulate(corpus, condition, sorted(Path(sounds).glob("*.ogg")), work / "corpus")
        options = f"--systems neural --set extract-embeddings.network={network}"
        reuse = f"--reuse {work}/clean" if condition != "clean" and (work / "clean").is_dir() else ""
        measure(f"{ROOT}/recipes/custom/run.sh {work}/corpus --exp {work / condition} {options} {reuse}", cores=None)
        with (work / condition / "results.tsv").open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                figures = f"{float(row['eer']):.2f}, {float(row['min_dcf']):.3f}"
                print(f"| {condition} | {row['system']} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
