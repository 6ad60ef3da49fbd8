"""MFCC and PLP with deltas and normalisation against Kaldi's programs, on synthetic 16-bit WAV.

The one argument is the hours of audio, 10 by default. Both sides keep every frame, and write uncompressed features.
"""

import sys

import numpy as np
import soundfile

from tests.benchmarks.harness import SVK, compare, measure, scratch

RATE = 8000
SHAPES = {"4-second utterances": 4, "10-minute utterances": 600}


def make_data(folder, hours, seconds):
    """Noise whose level rises and falls like syllables."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    time = np.arange(seconds * RATE) / RATE
    sound = (rng.normal(size=len(time)) * (20 + 3000 * np.sin(6 * time) ** 4)).astype(np.int16)
    names = [f"u{number:07}" for number in range(round(hours * 3600 / seconds))]
    for name in names:
        soundfile.write(folder / f"{name}.wav", np.roll(sound, rng.integers(len(sound))), RATE)
    (folder / "wav.scp").write_text("".join(f"{name} {folder / name}.wav\n" for name in names))
    (folder / "utt2spk").write_text("".join(f"{name} {name}\n" for name in names))


def kaldi(data, kind):
    """Means are taken from the 13 cepstra before the derivatives are added, which is Kaldi's cheapest way."""
    options = f"--sample-frequency={RATE} --dither=0 --subtract-mean=true"
    return f"compute-{kind}-feats {options} scp:{data}/wav.scp ark:- | add-deltas ark:- ark:{data}/feats.ark"


def main(hours=10.0):
    for shape, seconds in SHAPES.items():
        with scratch() as folder:
            data = folder / "data"
            make_data(data, hours, seconds)
            for kind in ("mfcc", "plp"):
                command = f"rm -f {folder}/feats.h5; {SVK} extract-features {data} {folder}/feats.h5 --type {kind}"
                work = f"{kind.upper()}, {hours:g} hours of {shape}"
                one = measure(f"{command} --vad none", repeats=2)
                compare(work, one, "Kaldi", measure(kaldi(data, kind), repeats=2))
                compare(f"{work}, two cores", measure(f"{command} --vad none", cores=2), "one core", one)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
