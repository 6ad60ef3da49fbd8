"""What each part of the front end does to the EER: the tables of docs/front-end.md.

Usage: python -m tests.benchmarks.front_end_parts CORPUS WORK-DIR [parts|mismatch|clustered ...]

CORPUS is laid out like open-8k. It takes about ten minutes; a second run in the same WORK-DIR resumes.
"""

import csv
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import soundfile
import yaml
from scipy import signal

from svkit.io.audio import AudioOptions, read_utterances
from svkit.io.datadir import read_data_dir
from svkit.io.text import write_rows
from tests.support import ROOT

RATE = 8000
GMM_UBM = {"scorer": "gmm", "train-clients": {"method": "map"}}


def front_end(feature_map=False, then="none", hlda=False, **extraction):
    return GMM_UBM | {
        "extract-features": {name.replace("_", "-"): value for name, value in extraction.items()},
        "train-feature-map": {"enabled": feature_map},
        "transform-features": {"normalize": then},
        "train-hlda": {"enabled": hlda},
    }


BARE = {"type": "plp", "energy": False, "deltas": 3, "normalize": "none"}
RASTA = BARE | {"rasta": True}
ANCHOR_PARTS = {
    "plp52": front_end(**BARE),
    "plp52+mean": front_end(**BARE | {"normalize": "mean"}),
    "plp52+map": front_end(True, **BARE),
    "plp52+heq": front_end(False, "heq", **BARE),
    "plp52+rasta": front_end(**RASTA),
    "plp52+rasta+map": front_end(True, **RASTA),
    "plp52+rasta+map+mean-variance": front_end(True, "mean-variance", **RASTA),
    "plp52+rasta+map+heq": front_end(True, "heq", **RASTA),
    "plp52+rasta+map+heq+hlda": front_end(True, "heq", True, **RASTA),
}
TABLES = {
    "parts": {
        "default": front_end(),
        "no-vad": front_end(vad="none"),
        "mean-variance": front_end(normalize="mean-variance"),
        "sliding-mean": front_end(normalize="sliding-mean"),
        "warp": front_end(normalize="warp"),
        "plp-32ms": front_end(type="plp", frame_ms=32),
        "plp-32ms+mlp": front_end(type="plp", frame_ms=32, vad="mlp"),
    }
    | ANCHOR_PARTS,
    "mismatch": ANCHOR_PARTS,
    "clustered": {name: ANCHOR_PARTS[name] for name in ("plp52+map", "plp52+rasta+map+heq+hlda")},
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
    for name in ("anchors", "background", "enroll", "test"):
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
    for name in ("anchors", "background"):
        (corpus / name / "utt2channel").unlink(missing_ok=True)
        if labelled:
            shutil.copyfile(corpus / name / "handsets", corpus / name / "utt2channel")


def main(corpus, work, *tables):
    corpus, work = Path(corpus), Path(work)
    work.mkdir(parents=True, exist_ok=True)
    for table in tables or TABLES:
        source = corpus if table == "parts" else work / "handsets"
        if source != corpus:
            if not (source / "trials").exists():
                simulate(corpus, source)
            label_handsets(source, table == "mismatch")
        config = work / f"{table}.yaml"
        config.write_text(yaml.safe_dump({"systems": TABLES[table]}, sort_keys=False))
        options = ["--exp", work / table, "--config", config, "--systems", ",".join(TABLES[table]), "--threads", "1"]
        subprocess.run([ROOT / "recipes/custom/run.sh", source, *options], check=True, stdout=subprocess.DEVNULL)
        with (work / table / "results.tsv").open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                eer, low, high = (float(row[name]) for name in ("eer", "eer_low", "eer_high"))
                print(f"| {table} | {row['system']} | {eer:.1f} | {low:.1f} to {high:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
