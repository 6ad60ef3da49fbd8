"""The likelihood-ratio kernel at the paper's size, against scikit-learn, on one core and synthetic frames.

    python -m tests.benchmarks.score_space [--clients N] [--keep DIR]

Each client of 200 Gaussians has 85 + 952 training utterances of 3 s, and 1,000 trials from a pool of 2,014 tests. The
world model has 1,000 Gaussians. Both sides are given the mixtures. scikit-learn is timed on two clients and scaled up;
like us, it maps each shared utterance through the world model only once.

A second table gives the peak memory with few clients, with few tests, and with three times the background. It leaves
out the scratch files of that last case, which the system caches only while it has room.
"""

import argparse
import json
import resource
import shlex
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from svkit.io.archive import Archive
from svkit.io.clients import Clients
from svkit.io.features import Features
from svkit.io.scores import Scores
from tests.benchmarks.harness import PYTHON, SVK, Cost, compare, measure, scratch
from tests.support import ROOT, save_features

FRAMES, DIMENSION, PHONES = 300, 39, 50
TESTS, TRIALS, FEW_TESTS, PEER_CLIENTS = 2014, 1000, 250, 2


def speech(prefix, speakers, utterances, seed):
    """Overlapping clusters with correlated noise, so that a frame is shared among Gaussians as in real speech."""
    language, rng = np.random.default_rng(0), np.random.default_rng(seed)
    phones, mixing = language.normal(0, 0.5, (PHONES, DIMENSION)), language.normal(0, 0.3, (8, DIMENSION))
    spoken = {}
    for speaker in range(speakers):
        voice = phones + np.random.default_rng([speaker, *prefix.encode()]).normal(0, 0.1, phones.shape)
        for utterance in range(utterances):
            noise = rng.normal(size=(FRAMES, 8)) @ mixing + rng.normal(0, 0.7, (FRAMES, DIMENSION))
            frames = voice[rng.integers(PHONES, size=FRAMES)] + noise + rng.normal(0, 0.1, DIMENSION)
            spoken[f"{prefix}{speaker:02}-{utterance:03}"] = frames.astype(np.float32)
    return spoken


def prepare(folder, clients):
    enrolment, tests = speech("c", clients, 85, 1), speech("c", 38, TESTS // 38, 3)
    save_features(folder / "enroll.h5", enrolment)
    save_features(folder / "one.h5", {id_: frames for id_, frames in enrolment.items() if id_.startswith("c00")})
    save_features(folder / "background.h5", speech("i", 56, 17, 2))
    save_features(folder / "large.h5", speech("i", 3 * 56, 17, 2))
    save_features(folder / "test.h5", tests)
    ids = sorted(tests)
    lines = [f"c{c:02} {ids[(c * TESTS // 38 + t) % TESTS]}\n" for c in range(clients) for t in range(TRIALS)]
    (folder / "trials").write_text("".join(lines))
    (folder / "few-trials").write_text("".join(lines[:FEW_TESTS]))


def scikit_learn(folder):
    """Write its cost, scaled up to all the clients, and the least correlation of a client's scores with ours."""
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    def gradients(gmm, utterances):
        mixture = GaussianMixture(len(gmm), covariance_type="diag")
        weights, means, variances = (values.astype(np.float32) for values in (gmm.weights, gmm.means, gmm.variances))
        mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = weights, means, variances**-0.5
        rows = []
        for x in utterances:
            posteriors = mixture.predict_proba(x) / len(x)
            zeroth, first, second = posteriors.sum(axis=0)[:, None], posteriors.T @ x, posteriors.T @ x**2
            spread = (second - 2 * means * first + zeroth * means**2) / variances - zeroth
            parts = zeroth / weights[:, None], (first - zeroth * means) / variances, spread / variances**0.5
            rows.append(np.hstack(parts).ravel())
        return np.array(rows)

    def now():
        return np.array([time.perf_counter(), time.process_time()])

    def read(features, rows):
        return features.select(rows).utterances()

    enroll, background, test = (
        Features.open(Archive.open(folder / f"{n}.h5")) for n in ("enroll", "background", "test")
    )
    clients, ours = Clients.open(Archive.open(folder / "clients.h5")), Archive.open(folder / "scores.h5").get(Scores)
    started, agreement = now(), []
    negatives, tests = (read(features, np.arange(len(features.labels))) for features in (background, test))
    world_negatives, world_tests = -gradients(clients.world, negatives), -gradients(clients.world, tests)
    shared = now()
    for row, client in enumerate(clients.models(np.arange(PEER_CLIENTS))):
        positives, trials = read(enroll, enroll.models().rows[row]), ours.model_index == row
        world = np.vstack([-gradients(clients.world, positives), world_negatives])
        scaler = StandardScaler(copy=False)
        vectors = scaler.fit_transform(np.hstack([gradients(client, positives + negatives), world]))
        svm = LinearSVC().fit(vectors, np.arange(len(vectors)) < len(positives))
        rows = np.searchsorted(test.labels.ids, ours.tests.ids[ours.test_index[trials]])
        vectors = scaler.transform(np.hstack([gradients(client, [tests[i] for i in rows]), world_tests[rows]]))
        agreement.append(np.corrcoef(svm.decision_function(vectors), ours.scores[trials])[0, 1])
    seconds = shared - started + (now() - shared) / PEER_CLIENTS * len(clients.labels)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    (folder / "peer.json").write_text(json.dumps([[*seconds, megabytes], min(agreement)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=38, choices=range(PEER_CLIENTS, 39), metavar="N")
    parser.add_argument("--keep", type=Path, help="work in this existing folder, and leave it")
    options = parser.parse_args()
    with nullcontext(options.keep) if options.keep else scratch() as folder:
        prepare(folder, options.clients)
        svk = f"cd {shlex.quote(str(folder))} && {SVK}"
        measure(f"{svk} train-ubm background.h5 ubm.h5 --gaussians 1000 --passes 2", cores=None)
        measure(f"{svk} train-clients ubm.h5 enroll.h5 clients.h5 --gaussians 200", cores=None)
        measure(f"{svk} train-clients ubm.h5 one.h5 client.h5 --gaussians 200")
        # These two come first, so that the timed runs find the loops compiled.
        train_one, score_one = (
            measure(f"{svk} train-sequence-svm client.h5 one.h5 background.h5 svm.h5 --force", repeats=2),
            measure(f"{svk} score-sequence-svm svm.h5 test.h5 few-trials few.h5 --force", repeats=2),
        )
        train = measure(f"{svk} train-sequence-svm clients.h5 enroll.h5 background.h5 svms.h5 --force")
        score = measure(f"{svk} score-sequence-svm svms.h5 test.h5 trials scores.h5 --force")
        large = measure(f"{svk} train-sequence-svm client.h5 one.h5 large.h5 svm.h5 --force")
        measure(f"cd {shlex.quote(str(ROOT))} && {PYTHON} -m {__spec__.name} --peer {shlex.quote(str(folder))}")
        peer, agreement = json.loads((folder / "peer.json").read_text())
    compare(f"LR kernel, {options.clients} clients, training and scoring", train + score, "scikit-learn", Cost(*peer))
    print(f"\nscikit-learn takes {peer[2]:,.0f} MB, and its scores correlate with ours at {agreement:.4f} or more.")
    print("\n| Work | Seconds | Peak MB |\n|---|---|---|")
    for work, cost in {
        "training 1 client": train_one,
        f"training {options.clients} clients": train,
        "training 1 client against 2,856 negatives (1,115 MB of vectors)": large,
        f"scoring {FEW_TESTS} trials of 1 client": score_one,
        f"scoring {options.clients * TRIALS:,} trials of {options.clients} clients": score,
    }.items():
        print(f"| {work} | {cost.seconds:.1f} | {cost.megabytes:,.0f} |")


if __name__ == "__main__":
    scikit_learn(Path(sys.argv[2])) if sys.argv[1:2] == ["--peer"] else main()
