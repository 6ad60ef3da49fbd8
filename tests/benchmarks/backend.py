"""The back end: SVMs against scikit-learn, start-up, a million utterances, VoxCeleb's size, and a large background.

Usage: python -m tests.benchmarks.backend [svms|start-up|million|voxceleb|background ...]

The vectors are synthetic, of speakers who vary along fewer directions than their sessions do.
"""

import sys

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

# The least that adaptive S-norm can do: each vector meets the cohort once, and its highest scores are found.
BARE = """
import sys, numpy as np
vectors, cohort = (np.load(path) for path in sys.argv[1:])
for start in range(0, len(vectors), 1000):
    np.partition(vectors[start : start + 1000] @ cohort.T, -300, axis=1)
"""
CALIBRATED = """
extends: {root}/conf/embeddings.yaml
systems:
  calibrated: {{scorer: fusion, fuse: [neural-asnorm]}}
"""


def speakers(prefix, count, total, rng, dimension=300):
    voices = rng.normal(size=(count, dimension)) / (1 + np.arange(dimension)) ** 0.5 * 4
    vectors = voices[np.arange(total) % count] + rng.normal(size=(total, dimension))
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


def save_embeddings(path, prefix, count, total, rng):
    """As another toolkit would, with ids like VoxCeleb's. Row i is of the speaker i % count."""
    np.save(path, np.array(list(speakers(prefix, count, total, rng, 192).values()), np.float32))
    ids = [f"{prefix}{row % count:05}/{row // count // 8:011}/{row:06}.wav" for row in range(total)]
    path.with_suffix(".ids").write_text("\n".join(ids) + "\n")
    return ids


def voxceleb(work):
    """As in VoxCeleb1-E, nearly every utterance is both a model and a test, and half of the trials are targets."""
    rng, count, total = np.random.default_rng(0), 1250, 150_000
    ids = save_embeddings(work / "vectors.npy", "id", count, total, rng)
    save_embeddings(work / "cohort.npy", "other", 3000, 6000, rng)
    models = np.arange(590_000) % total
    steps = np.where(rng.random(len(models)) < 0.5, count * rng.integers(1, 120, len(models)), 0)
    tests = (models + np.where(steps, steps, rng.integers(1, total, len(models)))) % total
    pairs = rng.permutation(np.unique(np.column_stack([models, tests]), axis=0))[:580_000].tolist()
    (work / "list").write_text("".join(f"{int(a % count == b % count)} {ids[a]} {ids[b]}\n" for a, b in pairs))
    (work / "calibrated.yaml").write_text(CALIBRATED.format(root=ROOT))
    (work / "bare.py").write_text(BARE)

    recipe = f"{ROOT}/recipes/embeddings/run.sh --vectors vectors.npy --trials list --background cohort.npy --exp exp"
    cost = measure(f"cd {work}; {recipe} --config calibrated.yaml --systems calibrated", cores=None)
    show("Import, cosine, adaptive S-norm, calibration and the report", cost)
    norm = next((work / "exp/vectors/network").glob("norm*.h5"))
    inputs = f"--enroll enroll.h5 --test test.h5 --norm {norm} --z-cohort background.h5 --t-cohort background.h5"
    normalise = f"{SVK} normalize-scores ../score-norm/neural-asnorm/raw.h5 {work}/s.h5 {inputs} --top 300"
    ours = measure(f"cd {work}/exp/data; {normalise}")
    bare = measure(f"cd {work}; {PYTHON} bare.py vectors.npy cohort.npy")
    compare("Adaptive S-norm alone", ours, "NumPy's product and partial sort", bare)
    score = f"{SVK} score-distance enroll.h5 test.h5 trials {work}/c.h5 --metric cosine --norm {norm}"
    show("The cosine alone", measure(f"cd {work}/exp/data; {score}"))


def background(work):
    rng = np.random.default_rng(0)
    save_vectors(work / "large.h5", speakers("b", 6000, 100_000, rng, 192))
    save_vectors(work / "models.h5", speakers("e", 1000, 1000, rng, 192))
    commands = {
        "NAP from 100,000 vectors": "estimate-norm large.h5 nap.h5 --chain SHIFT,E,NAP,E",
        "1,000 SVMs against them": "train-svm models.h5 large.h5 large-svms.h5 --norm nap.h5",
    }
    for name, command in commands.items():
        show(name, measure(f"cd {work}; {SVK} {command}"))


def show(name, cost):
    print(f"| {name} | {cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of processor time) | {cost.megabytes:,.0f} MB |")


if __name__ == "__main__":
    parts = {"svms": svms, "start-up": start_up, "million": million, "voxceleb": voxceleb, "background": background}
    with scratch() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](folder)
