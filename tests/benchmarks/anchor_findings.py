"""The tables of docs/anchor-study.md: the 17 systems and the paper's findings, over seeds and anchor counts.

    python -m tests.benchmarks.anchor_findings EXP TRIALS [SEEDS]

EXP is a recipe's folder with features, and TRIALS its trial list. Each seed trains a UBM (train-ubm --seed) and its
anchors. An anchor's component of a location vector does not depend on the others, so a smaller set of anchors is a
choice of columns: the one that train-anchors --count --seed makes. About 90 seconds on one core.
"""

import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from svkit.backend import svm
from svkit.backend.distance import prepare, similarities
from svkit.backend.norm import Norm, parse_chain
from svkit.engine.config import read_config
from svkit.io.archive import Archive
from svkit.report.papers import ANCHOR_SYSTEMS
from tests.benchmarks.harness import scratch
from tests.benchmarks.study import Key, features, print_table, with_interval

COUNTS = (50, 100)  # and all the anchors
TIGHT = svm.Margin(tolerance=1e-10)
SYSTEMS = sorted({*ANCHOR_SYSTEMS, "dm-correlation"})

# Pairs of systems, of which the paper finds the first better, or else no worse.
FINDINGS = [
    ("svm-dev-vze", "svm-dev-wccne"),
    ("svm-meandev-vze", "svm-meandev-wccne"),
    *((f"svm-{n}-{chain}e", f"svm-{n}-{chain}") for chain in ("vz", "wccn") for n in ("dev", "meandev")),
    ("dm-vze", "dm-vz"),
    ("svm-dev-none", "svm-meandev-none"),
    *((f"svm-meandev-{chain}", f"svm-dev-{chain}") for chain in ("vz", "vze")),
    ("svm-meandev-shift", "dm-shift"),
    ("svm-meandev-vz", "dm-vz"),
]


def location_vectors(exp, seed, folder):
    """Of the models, the background and the tests."""

    def svk(*arguments):
        subprocess.run([sys.executable, "-m", "svkit", *map(str, arguments)], cwd=folder, check=True)

    feats = {
        name: Path(exp, "features", f"{name}.h5").resolve() for name in ("anchors", "enroll", "background", "test")
    }
    svk("train-ubm", feats["anchors"], feats["background"], "ubm.h5", "--seed", seed, "--threads", 1)
    svk("train-anchors", "ubm.h5", feats["anchors"], "anchors.h5", "--threads", 1)
    for name, per in {"enroll": "model", "background": "utterance", "test": "utterance"}.items():
        svk("extract-vectors", "anchors.h5", feats[name], f"{name}.h5", "--per", per, "--threads", 1)
        yield Archive.open(folder / f"{name}.h5").read("vectors").astype(float)


@dataclass(frozen=True, eq=False)
class Run:
    key: Key
    speakers: np.ndarray  # of the background
    models: np.ndarray
    background: np.ndarray
    tests: np.ndarray

    @cache  # noqa: B019 (the runs are few)
    def norm(self, chain):
        return Norm.estimate(parse_chain(chain), self.background, self.speakers, "shrunk")

    def distance(self, chain, metric="dot"):
        models, tests = (prepare(metric, self.norm(chain)(vectors)) for vectors in (self.models, self.tests))
        return similarities(metric, models, tests, self.key.models, self.key.tests)

    def svm(self, chain, negatives, margin=TIGHT):
        norm = self.norm(chain)
        raw = self.background if negatives == "dev" else norm.mean[None]
        planes = svm.train(list(norm(self.models)[:, None]), svm.Negatives.of(norm(raw)), margin)
        return (planes.weights @ norm(self.tests).T + planes.biases[:, None])[self.key.models, self.key.tests]

    def system(self, name, config):
        chain = config.values("estimate-norm", name)["chain"]
        if name.startswith("dm"):
            return self.distance(chain, config.values("score-distance", name)["metric"])
        return self.svm(chain, config.values("train-svm", name)["negatives"], svm.Margin())

    def identities(self):
        """Each one's two sides, and how closely they must agree."""
        squares = np.sum(self.norm("VZ")(self.models) ** 2, axis=1)[self.key.models]
        yield "`svm-meandev-vze` = 2 × `dm-vze` − 1", self.svm("VZ,E", "meandev"), 2 * self.distance("VZ,E") - 1, 1e-6
        correlations = np.corrcoef(self.models, self.tests)[self.key.models, len(self.models) + self.key.tests]
        yield "NumPy's correlation = `dm-correlation`", correlations, self.distance("none", "correlation"), 1e-6
        yield "NumPy's correlation = the dot product after C, E", correlations, self.distance("C,E"), 1e-6
        yield "`svm-meandev-vz` = equation 14", self.svm("VZ", "meandev"), 2 * self.distance("VZ") / squares - 1, 1e-4
        for name in ("dev", "meandev"):
            yield f"`svm-{name}-wccn` = `svm-{name}-vz`", self.svm("WCCN", name), self.svm("VZ", name), 1e-4


def main(exp, trials, seeds=5):
    key, speakers, config = Key.read(exp, trials), features(exp, "background").labels.speakers, read_config(None)
    eers, resampled, gaps = defaultdict(list), defaultdict(list), defaultdict(float)
    for seed in range(int(seeds)):
        with scratch() as folder:
            vectors = list(location_vectors(exp, seed, folder))
        counts = (*COUNTS, vectors[0].shape[1])
        for count in counts:
            chosen = np.random.default_rng(seed).permutation(counts[-1]) < count
            run = Run(key, speakers, *(part[:, chosen] for part in vectors))
            for name in SYSTEMS:
                scores = run.system(name, config)
                eers[name, count].append(key.eer(scores))
                if count == counts[-1]:
                    resampled[name].append(key.resampled(scores))
            for name, left, right, limit in run.identities():
                gaps[name] = max(gaps[name], np.abs(left - right).max())
                if not gaps[name] <= limit:
                    sys.exit(f"{name} fails by {gaps[name]:.1e}, with seed {seed} and {count} anchors")

    def span(values):
        return f"{np.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    def differences(first, second):
        found = [np.subtract(eers[first, count], eers[second, count]) for count in counts]
        paired = np.mean(resampled[first], axis=0) - np.mean(resampled[second], axis=0)
        means = [f"{np.mean(own):+.1f}".replace("-", "−") for own in found[:-1]]
        return *means, with_interval(found[-1].mean(), paired), f"{np.sum(np.less(found, 0))} of {np.size(found)}"

    columns = [f"{count} anchors" for count in counts]
    rows = [[f"`{name}`", *(span(eers[name, n]) for n in counts)] for name in SYSTEMS]
    print_table(["System", *columns], rows)
    rows = [[f"`{first}` − `{second}`", *differences(first, second)] for first, second in FINDINGS]
    print_table(["Difference", *columns, "Runs below zero"], rows)
    print_table(["Identity", "Largest gap"], [[name, f"{gap:.0e}"] for name, gap in gaps.items()])


if __name__ == "__main__":
    main(*sys.argv[1:])
