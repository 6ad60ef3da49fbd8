"""`best` and the baselines when clients enrol on one simulated handset and are tested on others.

Usage: python -m tests.benchmarks.mismatch CORPUS WORK-DIR

CORPUS is laid out like open-8k. The training speech is first left clean, and then goes through the handsets too.
It prints the last table of docs/further-methods.md in about ten minutes; a second run in the same WORK-DIR resumes.
"""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.benchmarks.front_end_parts import simulate
from tests.support import ROOT, svk


def with_clean_training(corpus, handsets, out):
    for name in ("anchors", "background"):
        svk("combine-data", corpus / "protocol" / name, out / name, "--audio-root", corpus)
    for name in ("enroll", "test"):
        svk("combine-data", handsets / name, out / name, "--audio-root", handsets)
    for name in ("trials", "spk2group"):
        shutil.copyfile(corpus / "protocol" / name, out / name)


def eers(corpus, exp, systems, overrides):
    config = exp.with_suffix(".yaml")
    config.write_text(yaml.safe_dump({"systems": overrides}))
    options = ["--exp", exp, "--config", config, "--systems", systems, "--threads", "1"]
    subprocess.run([ROOT / "recipes/custom/run.sh", corpus, *options], check=True, stdout=subprocess.DEVNULL)
    with (exp / "results.tsv").open() as file:
        return {row["system"]: float(row["eer"]) for row in csv.DictReader(file, delimiter="\t")}


def main(corpus, work):
    corpus, work = Path(corpus), Path(work)
    if not (work / "handsets/trials").exists():
        simulate(corpus, work / "handsets")
    shutil.copyfile(corpus / "protocol/spk2group", work / "handsets/spk2group")
    with_clean_training(corpus, work / "handsets", work / "clean")
    unaugmented = {"best-mel": {"augment-features": {"enabled": False}}}  # best-linear extends it
    for training in ("clean", "handsets"):
        results = eers(work / training, work / f"exp-{training}", "best,ivector", {})
        plain = eers(work / training, work / f"exp-{training}-plain", "best", unaugmented)
        for system, eer in (results | {"best, not augmented": plain["best"]}).items():
            print(f"| {training} | {system} | {eer:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
