"""MFCC and PLP with deltas and normalisation against Kaldi's programs, on 16-bit WAV.

Usage: python -m tests.benchmarks.features [HOURS [SECONDS ...]]

The defaults are 10 hours, in utterances of 4 s and of 600 s. The audio is the demo's synthetic speech, of which the
detector keeps nine tenths. Both sides write uncompressed features. The last rows compare the front end's FFT with the
libraries', as the time that the whole front end takes with each.
"""

import sys
import time

import numpy as np
import scipy.fft
import soundfile

from svkit.blas import one_blas_thread
from svkit.corpora import voices
from svkit.extraction.front_end import design_extractor
from svkit.extraction.settings import FeatureSettings
from svkit.frontend.spectrum import log_energies
from tests.benchmarks.harness import SVK, compare, measure, scratch

RATE = 8000


def sentences(count):
    rng = np.random.default_rng(0)
    speakers = [
        (voices.SyntheticVoice.draw(rng, "mf"[number % 2]), voices.Session.draw(rng)) for number in range(count)
    ]
    return [np.resize(voices.speak(rng, *speaker, 4), 4 * RATE) for speaker in speakers]


def make_data(folder, hours, seconds):
    folder.mkdir()
    sounds, rng = np.array(sentences(60)), np.random.default_rng(0)
    names = [f"u{number:07}" for number in range(round(hours * 3600 / seconds))]
    for name in names:
        soundfile.write(folder / f"{name}.wav", rng.choice(sounds, -(-seconds // 4)).ravel()[: seconds * RATE], RATE)
    (folder / "wav.scp").write_text("".join(f"{name} {folder / name}.wav\n" for name in names))
    (folder / "utt2spk").write_text("".join(f"{name} {name}\n" for name in names))


def split(data):
    """Two data directories, as Kaldi's users make them for two jobs."""
    halves = data / "first", data / "second"
    for number, half in enumerate(halves):
        half.mkdir()
        for name in ("wav.scp", "utt2spk"):
            (half / name).write_text("".join((data / name).read_text().splitlines(keepends=True)[number::2]))
    return halves


def kaldi(data, kind):
    """Means are taken from the 13 cepstra before the derivatives are added, which is Kaldi's cheapest way."""
    options = f"--sample-frequency={RATE} --dither=0 --subtract-mean=true"
    return f"compute-{kind}-feats {options} scp:{data}/wav.scp ark:- | add-deltas ark:- ark:{data}/feats.ark"


@one_blas_thread()
def compare_transforms():
    signals, extract = sentences(60), design_extractor(FeatureSettings(vad="none"))
    window, bands = np.hamming(200).astype("f4"), extract.cepstra.bands

    def library(fft):
        for signal in signals:
            emphasised = signal[1:] - np.float32(0.97) * signal[:-1]
            spectra = fft.rfft(np.lib.stride_tricks.sliding_window_view(emphasised, 200)[::80] * window, 256)
            np.log((spectra.real**2 + spectra.imag**2) @ bands.T.astype("f4") + 1e-6)

    def seconds(work):
        times = []
        for _ in range(10):
            started = time.process_time()
            work()
            times.append(time.process_time() - started)
        return min(times)

    whole, own = seconds(lambda: extract(signals)), seconds(lambda: log_energies(signals, extract.framing, bands))
    for fft in (np.fft, scipy.fft):
        theirs = seconds(lambda fft=fft: library(fft))
        print(f"| {fft.__name__} | bands take {theirs / own:.1f}x | the front end {1 + (theirs - own) / whole:.1f}x |")


def main(hours=10.0, *lengths):
    for seconds in map(int, lengths or (4, 600)):
        with scratch() as folder:
            data = folder / "data"
            make_data(data, hours, seconds)
            halves = split(data)
            for kind in ("mfcc", "plp"):

                def ours(vad, name="feats", data=data, kind=kind):
                    out = data / f"{name}.h5"
                    return f"rm -f {out}; {SVK} extract-features {data} {out} --type {kind} --vad {vad}"

                work = f"{kind.upper()}, {hours:g} hours in utterances of {seconds} s"
                one, peer = measure(ours("none"), repeats=2), measure(kaldi(data, kind), repeats=2)
                compare(work, one, "Kaldi", peer)
                peer += measure(f"compute-vad --vad-energy-threshold=0 ark:{data}/feats.ark ark:{data}/vad.ark")
                compare(f"{work}, with the detector", measure(ours("speech"), repeats=2), "with compute-vad", peer)
                two = measure(ours("none"), cores=2, repeats=2)
                for name, folders in {
                    "half of two processes": (data, data),
                    "two processes, a half each": halves,
                }.items():
                    commands = (f"({ours('none', f'part{n}', own)} --threads 1) &" for n, own in enumerate(folders))
                    processes = measure(f"{' '.join(commands)} wait", cores=2, repeats=2)
                    compare(f"{work}, two threads", two, name, processes.scaled(0.5 if data in folders else 1))
    compare_transforms()


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
