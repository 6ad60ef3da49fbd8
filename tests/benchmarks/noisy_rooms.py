"""A copy of a corpus in simulated rooms with real noise, on which to compare the speech detector with none.

Usage: python -m tests.benchmarks.noisy_rooms CORPUS OUT SOUNDS [SOUNDS ...]

CORPUS is laid out for recipes/custom, at 16 kHz. Each enrolment and test utterance is cut to 6 s. It gets a room of its
own, and at an SNR of 0 to 15 dB either a babble of the background's speakers or a recording from the folders of SOUNDS.
"""

import sys
from pathlib import Path
from shutil import copytree

import numpy as np
import soundfile
import soxr

from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.frontend.sessions import Severity, in_random_session
from svkit.lists.datadir import read_data_dir
from svkit.lists.text import write_rows

RATE, SECONDS, TALKERS = 16_000, 6, 6
ROOM = Severity((0.3, 0.9), (-6.0, 6.0), (-30.0, -20.0), 3.0)


def main(corpus, out, *sounds):
    rng, lists = np.random.default_rng(0), corpus / "protocol" if (corpus / "protocol").is_dir() else corpus
    folders = [sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".ogg")) for folder in sounds]
    parts = {scp.parent.name: read_data_dir(scp.parent, corpus).utterances for scp in lists.glob("*/wav.scp")}
    talkers = list(read_utterances(parts["background"][::8], AudioOptions(RATE)))

    def noise(length):
        if (kind := rng.integers(len(folders) + 1)) == len(folders):
            chosen = (talkers[row] for row in rng.choice(len(talkers), TALKERS, replace=False))
            return sum(np.resize(talker / talker.std(), length) for talker in chosen)
        samples, rate = soundfile.read(rng.choice(folders[kind]), 30 * RATE, dtype="float32", always_2d=True)
        return np.resize(soxr.resample(samples[-SECONDS * rate :, 0], rate, RATE), length)

    copytree(lists, out)
    for name, utterances in sorted(parts.items()):
        paths = [utterance.source for utterance in utterances]
        if name in ("enroll", "test"):
            paths = [out / name / f"{utterance.id}.wav" for utterance in utterances]
            for path, signal in zip(paths, read_utterances(utterances, AudioOptions(RATE)), strict=True):
                speech = in_random_session(signal[: SECONDS * RATE], RATE, rng, ROOM)
                other = in_random_session(noise(len(speech)), RATE, rng, ROOM)
                heard = speech / speech.std() + other / other.std() * 10 ** (-rng.uniform(0, 15) / 20)
                soundfile.write(path, heard / (2 * np.abs(heard).max()), RATE)
        write_rows(out / name / "wav.scp", [(u.id, path) for u, path in zip(utterances, paths, strict=True)])


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
