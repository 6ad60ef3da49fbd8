"""The MLP detector against the energy detector, on real speech with added noise: a table of docs/front-end.md.

Usage: python -m tests.benchmarks.speech_detection CORPUS VAD

VAD comes from `svk train-vad` on other speakers than those of CORPUS/protocol/test. The reference labels are the
energy detector's confident frames on the clean audio.
"""

import sys
from pathlib import Path

import numpy as np

from svkit.frontend.mlp_vad import MlpDetector, detector_bands
from svkit.frontend.spectrum import log_energies
from svkit.frontend.vad import DIGITAL_SILENCE, EnergyDetector, levels
from svkit.frontend.vad_training import FRAMING, UNSURE, confident_labels
from svkit.io.archive import Archive
from svkit.io.audio import AudioOptions, read_utterances
from svkit.io.datadir import read_data_dir

THRESHOLDS = (0.3, 0.05, 0.1, 0.2, 0.4, 0.5, 0.6)  # the default first


def noises(talkers, rng):
    """Functions of the times of the samples. train-vad adds nothing like the engine or the bursts."""

    def engine(time):
        phase = 2 * np.pi * np.cumsum(rng.uniform(60, 110) * (1 + 0.2 * np.sin(time))) / FRAMING.rate
        return sum(np.sin(k * phase) / k for k in range(1, 9)) + rng.normal(0, 0.1, len(time))

    def bursts(time):
        return rng.normal(size=len(time)) * (0.1 + np.exp(-(time % rng.uniform(0.5, 1.1)) / 0.15))

    def babble(time):
        return sum(np.resize(talkers[row] / talkers[row].std(), len(time)) for row in rng.choice(len(talkers), 8))

    return {"white": lambda time: rng.normal(size=len(time)), "engine": engine, "bursts": bursts, "babble": babble}


def error(found, labels):
    """The mean of the shares of speech missed and of other frames accepted, in percent."""
    return 50 * (np.mean(~found[labels == 1]) + np.mean(found[labels == 0]))


def main(corpus, vad):
    def read(name, step):
        utterances = read_data_dir(Path(corpus, "protocol", name), Path(corpus)).utterances[::step]
        return list(read_utterances(utterances, AudioOptions()))

    signals, bands, mlp = read("test", 5), detector_bands(FRAMING), Archive.open(Path(vad), "vad").get(MlpDetector)
    clean = log_energies(signals, FRAMING, bands)
    audible = levels(clean).frames > DIGITAL_SILENCE
    labels = confident_labels(clean.select(audible))
    print(f"{len(signals)} utterances, {(labels != UNSURE).sum():,} of {len(labels):,} frames labelled")
    for name, make in noises(read("anchors", 6), np.random.default_rng(0)).items():
        added = [make(np.arange(len(signal)) / FRAMING.rate) for signal in signals]
        for snr in (10, 0):
            noisy = [x + n * x.std() / n.std() * 10 ** (-snr / 20) for x, n in zip(signals, added, strict=True)]
            logs = log_energies(noisy, FRAMING, bands).select(audible)
            energy = [error(EnergyDetector(threshold, 40)(logs, FRAMING), labels) for threshold in THRESHOLDS]
            print(f"| {name} | {snr} | {energy[0]:.1f} | {min(energy):.1f} | {error(mlp(logs, FRAMING), labels):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
