"""What each part of the front end does to the EER of a GMM-UBM: the tables of docs/front-end.md.

Usage: python -m tests.benchmarks.front_end_parts CORPUS WORK-DIR [parts|matched|mismatch|clustered ...]

CORPUS is laid out like open-8k. The stages run in this process, which saves starting each. A second run in the same
WORK-DIR scores only the rows that are missing.
"""

import shutil
import sys
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from svkit.cli.group import root_command
from svkit.io.archive import Archive
from svkit.io.audio import AudioOptions, read_utterances
from svkit.io.datadir import read_data_dir
from svkit.io.scores import Scores
from svkit.io.text import write_rows
from tests.benchmarks.study import Key, print_table, with_interval

RATE = 8000
TRAINING = ("anchors", "background")
SETS = (*TRAINING, "enroll", "test")


@dataclass(frozen=True)
class FrontEnd:
    flags: str = ""  # of extract-features
    map: bool = False
    then: str = "none"
    hlda: bool = False


BARE = FrontEnd("--type plp --no-energy --deltas 3 --normalize none")
RASTA = FrontEnd(BARE.flags + " --rasta")
ANCHOR_PARTS = {
    "PLP": BARE,
    "PLP, mean": replace(BARE, then="mean"),
    "PLP, map": replace(BARE, map=True),
    "PLP, HEQ": replace(BARE, then="heq"),
    "PLP, RASTA": RASTA,
    "PLP, RASTA, map": replace(RASTA, map=True),
    "PLP, RASTA, map, HEQ": replace(RASTA, map=True, then="heq"),
    "PLP, RASTA, map, HEQ, HLDA": replace(RASTA, map=True, then="heq", hlda=True),
}
DEFAULT = {"default": FrontEnd()}
# Each row is compared with the first of its table.
TABLES = {
    "parts": DEFAULT
    | {
        flags: FrontEnd(flags)
        for flags in (
            "--vad none",
            "--normalize none",
            "--normalize mean-variance",
            "--normalize sliding-mean",
            "--normalize warp",
            "--type plp --frame-ms 32",
            "--type plp --frame-ms 32 --vad mlp",
        )
    },
    "matched": ANCHOR_PARTS,
    "mismatch": ANCHOR_PARTS | DEFAULT,
    "clustered": {name: parts for name, parts in ANCHOR_PARTS.items() if name == "PLP" or parts.map},
}

# The pass band, a resonance, how hard the handset saturates, and the signal-to-noise ratio in dB.
HANDSETS = [
    ((100, 3800), 1000, 0.01, 45),
    ((300, 3400), 2400, 0.1, 35),
    ((400, 3000), 1500, 0.5, 30),
    ((200, 3200), 600, 0.25, 25),
]


def through_handset(samples, handset, rng):
    band, resonance, drive, snr = HANDSETS[handset]
    sound = signal.sosfilt(signal.butter(3, band, "bandpass", fs=RATE, output="sos"), samples)
    sound += 2 * signal.lfilter(*signal.iirpeak(resonance, 2, fs=RATE), sound)
    sound = np.tanh(drive * sound / sound.std())
    return 0.03 * (sound / sound.std() + rng.normal(0, 10 ** (-snr / 20), len(sound))).clip(-30, 30)


def simulate(corpus, out):
    """A client enrols on one handset and is tested on the other three; training utterances take any."""
    for name in SETS:
        data, folder = read_data_dir(corpus / "protocol" / name, corpus), out / name
        folder.mkdir(parents=True, exist_ok=True)
        handsets = []
        for utterance, samples in zip(data.utterances, read_utterances(data.utterances, AudioOptions()), strict=True):
            rng, own = np.random.default_rng(zlib.crc32(utterance.id.encode())), zlib.crc32(utterance.speaker.encode())
            handset = {"enroll": own, "test": own + rng.integers(1, 4)}.get(name, rng.integers(4)) % 4
            soundfile.write(folder / f"{utterance.id}.wav", through_handset(samples, handset, rng), RATE)
            handsets.append((utterance.id, handset))
        write_rows(folder / "wav.scp", [(id_, f"{name}/{id_}.wav") for id_, _ in handsets])
        write_rows(folder / "handsets", handsets)
        for listing in ("utt2spk", "spk2gender"):
            shutil.copyfile(data.path / listing, folder / listing)
    shutil.copyfile(corpus / "protocol/trials", out / "trials")


def label_handsets(corpus, labelled):
    for name in TRAINING:
        (corpus / name / "utt2channel").unlink(missing_ok=True)
        if labelled:
            shutil.copyfile(corpus / name / "handsets", corpus / name / "utt2channel")


def svk(*arguments):
    root_command().main(list(map(str, arguments)), standalone_mode=False)


def make_features(parts, data, root, exp):
    """As the recipes do."""

    def archives(folder, names=SETS):
        return [exp / folder / f"{name}.h5" for name in names]

    def transform(folder, names, flags):
        for raw, out in zip(archives("raw", names), archives(folder, names), strict=True):
            svk("transform-features", raw, out, *flags, "--threads", 1)

    flags, transforms = [*parts.flags.split(), "--audio-root", root, "--threads", 1], []
    if "mlp" in flags:
        svk("train-vad", *(data / name for name in TRAINING), exp / "vad.h5", "--audio-root", root)
        flags += ["--vad-model", exp / "vad.h5"]
    is_final = parts == FrontEnd(parts.flags)
    for name, out in zip(SETS, archives("features" if is_final else "raw"), strict=True):
        svk("extract-features", data / name, out, *flags)
    if parts.map:
        svk("train-feature-map", *archives("raw", TRAINING), exp / "map.h5")
        transforms += ["--map", exp / "map.h5"]
    transforms += ["--normalize", parts.then]
    if parts.hlda:
        transform("before-hlda", TRAINING, transforms)
        svk("train-hlda", *archives("before-hlda", TRAINING), exp / "hlda.h5")
        transforms += ["--hlda", exp / "hlda.h5"]
    if not is_final:
        transform("features", SETS, transforms)
    return archives("features")


def score(parts, data, root, exp, scores):
    if not scores.exists():
        *training, enroll, test = make_features(parts, data, root, exp)
        svk("train-ubm", *training, exp / "ubm.h5", "--threads", 1)
        svk("train-clients", exp / "ubm.h5", enroll, exp / "clients.h5", "--method", "map", "--threads", 1)
        svk("score-gmm", exp / "clients.h5", test, data / "trials", scores, "--threads", 1)
    return Archive.open(scores, "scores").get(Scores).scores


def main(corpus, work, *tables):
    corpus, work = Path(corpus), Path(work)
    for table in tables or TABLES:
        data, root = corpus / "protocol", corpus
        if table in ("mismatch", "clustered"):
            data = root = work / "handsets"
            if not (data / "trials").exists():
                simulate(corpus, data)
            label_handsets(data, table == "mismatch")
        scores = [score(parts, data, root, work, work / table / f"{name}.h5") for name, parts in TABLES[table].items()]
        key = Key.read(work, data / "trials")
        eers, draws = [key.eer(own) for own in scores], [key.resampled(own) for own in scores]
        changes = [with_interval(eer - eers[0], own - draws[0]) for eer, own in zip(eers, draws, strict=True)]
        print_table([table, "EER %", "Change"], zip(TABLES[table], eers, changes, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
