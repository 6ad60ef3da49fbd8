"""I-vector training and extraction against Kaldi, at 256 Gaussians and 100 dimensions, one core against one.

Usage: python -m tests.benchmarks.ivector CORPUS

CORPUS is laid out like open-8k. Both sides get the same features and UBM, and five EM passes. Kaldi aligns the
training frames once and stores the posteriors, and leaves the variances and weights alone, which is its least work.
"""

import sys
from pathlib import Path

from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features, write_features
from svkit.io.writer import Provenance, create_archive
from tests.benchmarks.gmm import write_kaldi_gmm
from tests.benchmarks.harness import SVK, compare, measure, scratch
from tests.support import labels_of

GAUSSIANS, RANK, PASSES, COPIES = 256, 100, 5, 10
TRAINING = ("anchors", "background")


def prepare(corpus, work):
    """Features of the training speech and of all the speech, and a UBM, in both toolkits' formats."""
    for name, parts in {"train": TRAINING, "all": (*TRAINING, "enroll", "test")}.items():
        folders = " ".join(str(corpus / "protocol" / part) for part in parts)
        measure(f"{SVK} combine-data {folders} {work}/{name} --audio-root {corpus}")
        measure(f"{SVK} extract-features {work}/{name} {work}/{name}.h5")
        measure(f"{SVK} export {work}/{name}.h5 {work}/{name}.ark")
    measure(f"{SVK} train-ubm {work}/train.h5 {work}/ubm.h5 --gaussians {GAUSSIANS} --passes 2")
    write_kaldi_gmm(work / "ubm.dubm", Archive.open(work / "ubm.h5").get(GMM, "ubm"))


def repeat(source, path):
    features = Features.open(Archive.open(source))
    labels = labels_of([f"{copy}-{id_}" for copy in range(COPIES) for id_ in features.labels.ids])
    batches = [(features.archive.read("frames"), features.frame_counts)] * COPIES
    with create_archive(path, Provenance("features", "extract-features", 1, {}, {}), features.archive.origin) as writer:
        write_features(writer, labels, None, batches)


def kaldi_alignment(name):
    return f"gmm-global-get-post --n=20 --min-post=0.025 ubm.dubm ark:{name}.ark ark:{name}.post"


def kaldi_training():
    one_pass = [
        "ivector-extractor-acc-stats --num-threads=1 --update-variances=false --compute-auxf=false "
        "ie ark:train.ark ark:train.post acc",
        "ivector-extractor-est --num-threads=1 ie acc ie",
    ]
    start = [
        "gmm-global-to-fgmm ubm.dubm ubm.fgmm",
        f"ivector-extractor-init --ivector-dim={RANK} --use-weights=false ubm.fgmm ie",
    ]
    return "; ".join([*start, kaldi_alignment("train"), *one_pass * PASSES])


def main(corpus):
    with scratch() as work:
        prepare(Path(corpus).absolute(), work)
        train = f"{SVK} train-ivector ubm.h5 train.h5 extractor.h5 --rank {RANK} --passes {PASSES} --force"
        extract = "ivector-extract --num-threads=1 --compute-objf-change=false ie ark:all.ark ark:all.post ark:ivectors"
        for task, name, ours, peer, theirs in [
            ("Training an i-vector extractor", "train", train, "`ivector-extractor-*`", kaldi_training()),
            (
                "Extracting i-vectors",
                "all",
                f"{SVK} extract-vectors extractor.h5 all.h5 ivectors.h5 --force",
                "`ivector-extract`",
                f"{kaldi_alignment('all')}; {extract}",
            ),
        ]:
            utterances = Archive.open(work / f"{name}.h5").shape("ids")[0]
            costs = measure(f"cd {work}; {ours}", repeats=2), measure(f"cd {work}; {theirs}")
            compare(f"{task}, {utterances:,} utterances", costs[0], peer, costs[1])
        repeat(work / "all.h5", work / "many.h5")
        many = measure(f"cd {work}; {SVK} extract-vectors extractor.h5 many.h5 ivectors.h5 --force", repeats=2)
        compare(f"{task}, {COPIES * utterances:,} utterances", many, f"{peer}, scaled", costs[1].scaled(COPIES))


if __name__ == "__main__":
    main(*sys.argv[1:])
