"""EM, UBM training, location vectors and threads against Kaldi, at 2,048 Gaussians.

Usage: python -m tests.benchmarks.gmm FEATS HELD-OUT-FEATS [HOURS]

With BRIEF=1 it stops after the first size of short utterances.

FEATS should be an hour or more of real speech, since pruning depends on it. It is repeated to reach HOURS (2) and
ten times that. Kaldi's time grows in proportion, so it is measured at the first size, and on 5 of the 300 anchors.
"""

import os
import re
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from svkit.gmm.alignment import log_likelihoods
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from tests.benchmarks.harness import SVK, compare, measure, scratch
from tests.support import save_features

GAUSSIANS, ANCHORS, TIMED_ANCHORS = 2048, 300, 5
SHAPES = {"3 s utterances": 300, "10 min utterances": 60_000}


def cut(frames, length, total):
    starts = np.arange(total // length) * length % (len(frames) - length)
    return {f"s{index:07}-0": frames[start : start + length] for index, start in enumerate(starts)}


def write_kaldi_gmm(path, gmm):
    def matrix(rows):
        return "[\n" + "\n".join(" ".join(map(str, row)) for row in rows) + " ]"

    text = path.with_suffix(".txt")
    text.write_text(
        f"<DiagGMM> <WEIGHTS> [ {' '.join(map(str, gmm.weights))} ] <MEANS_INVVARS> {matrix(gmm.means / gmm.variances)}"
        f" <INV_VARS> {matrix(1 / gmm.variances)} </DiagGMM>\n"
    )
    measure(f"gmm-global-copy {text} {path}")


def read_kaldi_gmm(path):
    measure(f"gmm-global-copy --binary=false {path} {path}.txt")
    parts = dict(re.findall(r"<(\w+)>\s*\[([^]]*)]", Path(f"{path}.txt").read_text()))
    weights, scaled, precisions = (
        np.array(parts[key].split(), float) for key in ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
    )
    return GMM.fitted(
        weights, (scaled / precisions).reshape(len(weights), -1), 1 / precisions.reshape(len(weights), -1)
    )


def bare_product(dimension):
    """Seconds per frame of NumPy's product of [x, x², 1] with the model, at its best block size."""
    model, best = np.ones((2 * dimension + 1, GAUSSIANS), np.float32), 1.0
    for block in (128, 256, 512, 1024) * 3:
        frames, out = np.ones((block, len(model)), np.float32), np.empty((block, GAUSSIANS), np.float32)
        started = time.perf_counter()
        for _ in range(65_536 // block):
            np.dot(frames, model, out=out)
        best = min(best, (time.perf_counter() - started) / 65_536)
    return best


def from_nothing(work, feats, held_out):
    """Kaldi at its recipes' 20 iterations, and the fewest passes of ours that are as good on held-out speech."""
    measure(f"{SVK} export {feats} {work}/all.ark")
    options = f"--num-gauss={GAUSSIANS} --num-gauss-init={GAUSSIANS // 2} --num-iters=20 --num-frames=500000"
    kaldi = measure(f"gmm-global-init-from-feats {options} --num-threads=1 ark:{work}/all.ark {work}/init.dubm")
    goal = log_likelihoods(read_kaldi_gmm(work / "init.dubm"), held_out).mean()
    for passes in (1, 2, 3, 4, 6, 8, 12, 16):
        ours = measure(f"{SVK} train-ubm {feats} {work}/new.h5 --gaussians {GAUSSIANS} --passes {passes}")
        reached = log_likelihoods(Archive.open(work / "new.h5").get(GMM, "ubm"), held_out).mean()
        if reached >= goal:
            break
    work_name = f"A UBM from nothing, {passes} passes: held-out {reached:.3f} against {goal:.3f}"
    compare(work_name, ours, "`gmm-global-init-from-feats`", kaldi)


def shortlisted_passes(work, feats, held_out):
    """Eight more passes with shortlists and without, and how well each model fits held-out speech."""
    costs, fits = [], []
    for flag in ("--shortlists", "--no-shortlists"):
        costs.append(measure(f"{SVK} train-ubm {feats} {work}/new.h5 --init {work}/ubm.h5 --passes 8 {flag}"))
        fits.append(log_likelihoods(Archive.open(work / "new.h5").get(GMM, "ubm"), held_out).mean())
    compare(f"Eight EM passes: held-out {fits[0]:.3f} against {fits[1]:.3f}", costs[0], "without shortlists", costs[1])


def kaldi_costs(work):
    ark = f"ark:{work}/feats.ark"
    measure(f"{SVK} export {work}/feats.h5 {work}/feats.ark")
    dense = measure(f"gmm-global-acc-stats {work}/ubm.dubm {ark} {work}/acc")
    select = measure(f"gmm-gselect --n=5 {work}/ubm.dubm {ark} ark:{work}/top5")
    measure(f"gmm-gselect --n=30 {work}/ubm.dubm {ark} ark:{work}/top30")  # as train_diag_ubm.sh stores it
    stored = measure(f"gmm-global-acc-stats --gselect=ark:{work}/top30 {work}/ubm.dubm {ark} {work}/acc")
    likes = f"gmm-global-get-frame-likes --average --gselect=ark:{work}/top5 {work}/anchor.dubm {ark} ark:{work}/likes"
    return dense, stored, select + measure("; ".join([likes] * TIMED_ANCHORS)).scaled(ANCHORS / TIMED_ANCHORS)


def threads(name, command, work):
    """The gain of two threads, as a share of the gain of two processes that each do the whole work."""
    one = f"{command} --force --threads 1"
    pair = measure(f"{one} {work}/a.h5 & {one} {work}/b.h5; wait $!", cores=2, repeats=2)
    both = measure(f"{command} --force --threads 2 {work}/a.h5", cores=2, repeats=2)
    share = pair.seconds / 2 / both.seconds
    print(f"| {name}, two threads | {both.seconds:.2f} s | two processes: {pair.seconds / 2:.2f} s | {share:.0%} |")


def main(feats, held_out, hours=2):
    frames = Archive.open(Path(feats)).read("frames")
    total = int(float(hours) * 360_000)
    with scratch() as work, threadpool_limits(1):
        save_features(work / "speakers.h5", cut(frames, len(frames) // ANCHORS - 1, len(frames) - ANCHORS))
        measure(f"{SVK} train-ubm {work}/speakers.h5 {work}/ubm.h5 --gaussians {GAUSSIANS} --passes 4", cores=None)
        measure(f"{SVK} train-anchors {work}/ubm.h5 {work}/speakers.h5 {work}/anchors.h5 --count {ANCHORS}")
        exact = f"{work}/ubm.h5 {work}/speakers.h5 {work}/exact.h5 --count {ANCHORS} --no-shortlists"
        measure(f"{SVK} train-anchors {exact}")
        ubm = Archive.open(work / "ubm.h5").get(GMM, "ubm")
        write_kaldi_gmm(work / "ubm.dubm", ubm)
        write_kaldi_gmm(work / "anchor.dubm", ubm.with_means(Archive.open(work / "anchors.h5").read("means", 0)))
        em_pass = f"{SVK} train-ubm --init {work}/ubm.h5 --passes 1 {work}/feats.h5"
        locate = f"{SVK} extract-vectors {work}/anchors.h5 {work}/feats.h5"

        for shape, length in SHAPES.items():
            for factor in (1, 10):
                save_features(work / "feats.h5", cut(frames, length, factor * total))
                if factor == 1:
                    dense, stored, vectors = kaldi_costs(work)
                size, repeats = f"{factor * float(hours):g} h of {shape}", 3 if factor == 1 else 1
                ours = measure(f"{em_pass} {work}/a.h5 --force", repeats=repeats)
                product = bare_product(frames.shape[1]) * factor * total
                compare(f"One EM pass, {size}", ours, "`gmm-global-acc-stats`", dense.scaled(factor))
                compare("", ours, "with a stored `gmm-gselect`", stored.scaled(factor))
                print(f"| | | the bare product: {product:.2f} s | {product / ours.seconds:.0%} |")
                ours = measure(f"{locate} {work}/a.h5 --force", repeats=repeats)
                compare(f"Location vectors, {size}", ours, "Kaldi", vectors.scaled(factor))
                if factor == 1:
                    ours = measure(f"{SVK} extract-vectors {work}/exact.h5 {work}/feats.h5 {work}/a.h5 --force")
                    compare("The same without shortlists", ours, "Kaldi", vectors)
                if os.environ.get("BRIEF"):
                    return
        threads(f"One EM pass, {size}", em_pass, work)
        threads(f"Location vectors, {size}", locate, work)
        unseen = Archive.open(Path(held_out)).read("frames")
        shortlisted_passes(work, feats, unseen)
        from_nothing(work, feats, unseen)


if __name__ == "__main__":
    main(*sys.argv[1:])
