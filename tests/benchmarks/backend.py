"""816 SVMs against 1,790 negatives, against scikit-learn; then start-up; then a million utterances.

Usage: python -m tests.benchmarks.backend

The vectors are synthetic: 300 dimensions, of speakers who vary along fewer directions than their sessions do.
"""

import numpy as np

from tests.benchmarks.harness import PYTHON, SVK, compare, measure, scratch
from tests.support import ROOT, save_features, save_vectors, synthetic_speech

PEER = """
import sys, h5py, numpy as np
from sklearn.svm import SVC
positives, negatives = (h5py.File(path)["vectors"][:] for path in sys.argv[1:])
labels = [1] + [-1] * len(negatives)
np.array([SVC(kernel="linear", C=1e4).fit(np.vstack([own, negatives]), labels).coef_ for own in positives])
"""


def speakers(prefix, count, total, rng):
    voices = rng.normal(size=(count, 300)) / (1 + np.arange(300)) ** 0.5 * 4
    vectors = voices[np.arange(total) % count] + rng.normal(size=(total, 300))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {f"{prefix}{index % count}-{index}": vector for index, vector in enumerate(vectors)}


def svms(work):
    rng = np.random.default_rng(0)
    (work / "peer.py").write_text(PEER)
    save_vectors(work / "background.h5", speakers("b", 310, 1790, rng))
    for models in (816, 8160):
        files = f"{save_vectors(work / 'enroll.h5', speakers('e', models, models, rng))} {work}/background.h5"
        ours = measure(f"{SVK} train-svm {files} {work}/svms.h5 --force", repeats=3)
        if models == 816:  # the peer's time grows in proportion
            peer = measure(f"{PYTHON} {work}/peer.py {files}")
        compare(f"{models:,} SVMs against 1,790 negatives", ours, "`SVC`", peer.scaled(models / 816))


def start_up(work):
    bare = measure(f"{PYTHON} -c 'import numpy, h5py, yaml, click'", repeats=20).seconds
    stage = f"{SVK} estimate-norm {work}/background.h5 {work}/norm.h5"
    commands = {
        "`svk --help`": f"{SVK} --help",
        "A stage that is up to date": stage,
        "The same with a config and a system": f"{stage} --config {ROOT}/conf/default.yaml --system dm-vze",
    }
    for name, command in commands.items():
        seconds = measure(command, repeats=20).seconds
        print(f"| {name} | {seconds:.2f} s | the four imports: {bare:.2f} s | {seconds - bare:+.2f} s |")


def million(work):
    pool = synthetic_speech("s", 1, 1, frames=100_000, dimension=39)["s00-00"].astype(np.float32)
    tests = {f"t{index % 5000}-{index}": pool[index % 99_000 :][:20] for index in range(1_000_000)}
    save_features(work / "many.h5", tests)
    save_features(work / "few.h5", {f"m{index}-0": pool[index * 1000 :][:1000] for index in range(100)})
    with (work / "trials").open("w") as trials:
        trials.writelines(f"m{row % 100} {id_} {'non' * bool(row % 7)}target\n" for row, id_ in enumerate(tests))
    for command in (
        "info many.h5",
        "train-ubm many.h5 ubm.h5 --gaussians 64 --passes 1",
        "train-anchors ubm.h5 few.h5 anchors.h5",
        "extract-vectors anchors.h5 few.h5 models.h5 --per model",
        "extract-vectors anchors.h5 many.h5 tests.h5",
        "score-distance models.h5 tests.h5 trials scores.h5",
        "evaluate scores.h5 trials",
    ):
        cost = measure(f"cd {work}; {SVK} {command}", cores=None)
        print(f"| `{command}` | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    with scratch() as folder:
        svms(folder)
        start_up(folder)
        million(folder)
