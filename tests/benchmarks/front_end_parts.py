"""What each part of the front end does to the EER of a GMM-UBM: the tables of docs/front-end.md.

Usage: python -m tests.benchmarks.front_end_parts CORPUS WORK-DIR [parts|matched|mismatch|clustered ...]

CORPUS is laid out like open-8k. A second run in the same WORK-DIR makes only what is missing.
"""

import shutil
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import yaml
from scipy import signal

import svkit
from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.lists.datadir import read_data_dir
from svkit.lists.text import write_rows
from tests.benchmarks.study import Key, print_table, with_interval

RATE = 8000
TRAINING = ("anchors", "background")
SETS = (*TRAINING, "enroll", "test")


def front_end(map=False, then="none", hlda=False, **features):
    """The system gmm-ubm, with these settings of extract-features and these transforms."""
    return {
        "extends": "gmm-ubm",
        "extract-features": {name.replace("_", "-"): value for name, value in features.items()},
        "train-feature-map": {"enabled": map},
        "transform-features": {"normalize": then},
        "train-hlda": {"enabled": hlda},
    }


plp = partial(front_end, type="plp", energy=False, deltas=3, normalize="none")
ANCHOR_PARTS = {
    "plp": plp(),
    "plp-mean": plp(then="mean"),
    "plp-map": plp(map=True),
    "plp-heq": plp(then="heq"),
    "plp-rasta": plp(rasta=True),
    "plp-rasta-map": plp(rasta=True, map=True),
    "plp-rasta-map-heq": plp(rasta=True, map=True, then="heq"),
    "plp-rasta-map-heq-hlda": plp(rasta=True, map=True, then="heq", hlda=True),
}
DEFAULT = {"default": front_end()}
# Each row is compared with the first of its table.
TABLES = {
    "parts": DEFAULT
    | {f"vad-{name}": front_end(vad=name) for name in ("energy", "none")}
    | {f"normalize-{name}": front_end(normalize=name) for name in ("none", "mean-variance", "sliding-mean", "warp")}
    | {"plp-32": front_end(type="plp", frame_ms=32), "plp-32-mlp": front_end(type="plp", frame_ms=32, vad="mlp")},
    "matched": ANCHOR_PARTS,
    "mismatch": ANCHOR_PARTS | DEFAULT,
    "clustered": {name: parts for name, parts in ANCHOR_PARTS.items() if name == "plp" or "map" in name},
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


def main(corpus, work, *tables):
    corpus, work = Path(corpus), Path(work)
    work.mkdir(parents=True, exist_ok=True)
    for table in tables or TABLES:
        data, root = corpus / "protocol", corpus
        if table in ("mismatch", "clustered"):
            data = root = work / "handsets"
            if not (data / "trials").exists():
                simulate(corpus, data)
            label_handsets(data, table == "mismatch")
        exp, config = work / table, work / f"{table}.yaml"
        config.write_text(yaml.safe_dump({"systems": TABLES[table]}))
        svkit.run_experiment(root, exp, config, [*TABLES[table], "gmm-ubm"])  # `Key` reads the last one's features
        scores = [Archive.open(exp / f"scores/{name}.h5", "scores").get(Scores).scores for name in TABLES[table]]
        key = Key.read(exp, data / "trials")
        eers, draws = [key.eer(own) for own in scores], [key.resampled(own) for own in scores]
        changes = [with_interval(eer - eers[0], own - draws[0]) for eer, own in zip(eers, draws, strict=True)]
        print_table([table, "EER %", "Change"], zip(TABLES[table], eers, changes, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
