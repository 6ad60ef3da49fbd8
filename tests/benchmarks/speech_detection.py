"""How often the speech detector is wrong about a recording: the table of docs/speech-detection.md.

Usage: python -m tests.benchmarks.speech_detection DOWNLOADS [SOUNDS ...]

DOWNLOADS is the folder of recipes/speech-detector, with emodb/ and commonvoice13/ beside the rest. The speech is what
that recipe leaves out of its fit and its choices: clips of up to 6 s in which Silero finds half a second. SOUNDS are
further folders of recordings without speech, which are cut into clips of 5 s.
"""

import sys
from pathlib import Path

import numpy as np

from svkit.frontend.speech import LEAST_SECONDS, speech_seconds
from tests.benchmarks.harness import print_table
from tests.sounds import other_sounds
from tests.support import ROOT

RATE = 16_000
CLIP = 5 * RATE


def row(name, signals):
    refused = [speech_seconds(signal, RATE) < LEAST_SECONDS for signal in signals]
    return [name, f"{len(refused):,}", f"{sum(refused):,}", 100 * np.mean(refused)]


def main(data, *folders):
    sys.path.insert(0, str(ROOT / "recipes/speech-detector"))
    from material import REPORT, populations, read, silero

    def spoken(paths):
        return (signal for path in paths if (chances_of(signal := read(path, RATE, 6)) > 0.5).sum() >= 50)

    def clips(paths):
        for signal in (read(path, RATE) for path in sorted(paths) if path.suffix in (".wav", ".flac", ".ogg")):
            yield from (signal[start : start + CLIP] for start in range(0, max(1, len(signal) - CLIP + 1), CLIP))

    chances_of, speech = silero(data / "silero_vad_16k_sequence.onnx"), populations(data)[REPORT]
    speech["children"] = speech["children"][::4]
    speech["EmoDB"] = sorted(data.glob("emodb/wav/*.wav"))
    speech["Common Voice 13"] = sorted(data.glob("commonvoice13/dataset/clips/*"))[::40]
    speech["dev-other"] = sorted(data.glob("LibriSpeech/dev-other/*/*/*.flac"))[::15]
    rows = [row(name, spoken(paths)) for name, paths in speech.items()]
    rows.append(row("synthetic sounds", (x for seed in range(20, 30) for x in other_sounds(5, RATE, seed).values())))
    everyday = {path: "Baby" in str(path) or "Person" in str(path) for path in data.glob("esc10/*/1-*.ogg")}
    for name, human in {"everyday sounds": False, "babies' cries and sneezes": True}.items():
        rows.append(row(name, clips(path for path in everyday if everyday[path] == human)))
    rows += [row(folder.name, clips(folder.rglob("*"))) for folder in folders]
    print_table(["Recordings", "Count", "Refused", "%"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
