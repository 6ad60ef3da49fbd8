"""The neural systems as shipped: from audio through a tiny network, and from imported vectors."""

import csv
import shutil
import subprocess

import numpy as np
import pytest

from svkit.backend.norm import NormChain
from svkit.backend.scorers import CorrectedCosine
from svkit.experiment.plan import Options, Plan
from svkit.experiment.run import Runner
from svkit.io.archive import Archive
from svkit.io.vectors import Vectors
from svkit.networks.fingerprint import synthetic_voice
from tests.networks.test_extract_embeddings import NETWORK, data_dir
from tests.support import ROOT


def voices(prefix, speakers, takes):
    return {
        f"{prefix}{speaker}-{take}": synthetic_voice(16_000, 9000 + 2000 * take, 100 + 17 * speaker + take, tract)
        for speaker, tract in enumerate(np.linspace(0.85, 1.2, speakers))
        for take in takes
    }


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Each speaker of its background has one utterance."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "network.onnx").write_bytes(NETWORK)
    data_dir(tmp_path / "background", voices("b", 6, [5]))
    data_dir(tmp_path / "enroll", voices("c", 4, [0]))
    data_dir(tmp_path / "test", tests := voices("c", 4, [1, 2]))
    lines = (f"c{n} {test} {'non' * (test[1] != str(n))}target\n" for n in range(4) for test in tests)
    (tmp_path / "trials").write_text("".join(lines))
    return tmp_path


def scores_of(corpus, systems, exp="exp", threads=1):
    settings = [f"extract-embeddings.network={corpus / 'network.onnx'}", "extract-embeddings.vad=none"]
    plan = Plan.new(corpus / exp, corpus, None, systems, settings).save()
    with plan.folder.locked():
        Runner(plan, Options(last=6, threads=threads)).run()
    return {path.stem: Archive.open(path) for path in (corpus / exp / "scores").glob("*.h5")}


def test_the_family_learns_from_degraded_copies_of_single_utterances(corpus):
    scores = scores_of(corpus, "neural")
    assert len(scores) == 5
    best = scores["neural-best"]
    augmented = Vectors.open(best.parents("norm")[0].parents("vectors")[0])
    assert np.unique(augmented.labels.speakers, return_counts=True)[1].tolist() == [4] * 6
    assert len(np.unique(augmented.read(), axis=0)) == 24
    assert augmented.labels.ids.tolist() == sorted(augmented.labels.ids)

    models, tests = (Vectors.open(best.parents(side)[0]) for side in ("enroll", "test"))
    scorer = CorrectedCosine(NormChain.estimate("E,MCAP,WCAP,TCAP", augmented.read(), augmented.labels.speakers))
    expected = scorer.score(models.read(), tests.read(), models.labels.seconds, tests.labels.seconds)
    np.testing.assert_allclose(best.read("scores"), expected.ravel())
    again = scores_of(corpus, "neural-best", "again", threads=2)["neural-best"]
    np.testing.assert_array_equal(again.read("scores"), best.read("scores"))


def test_without_a_background_the_best_is_the_cosine(corpus):
    shutil.rmtree(corpus / "background")
    best, cosine = (own.read("scores") for own in scores_of(corpus, "neural-best,neural-cosine").values())
    np.testing.assert_array_equal(best, cosine)


def test_imported_vectors_go_to_a_report_with_the_systems_that_the_background_allows(tmp_path):
    rng = np.random.default_rng(0)
    centres = 3 + rng.normal(size=(8, 24))
    vectors = {f"id{s}/video/{n}.wav": centres[s] + 0.3 * rng.normal(size=24) for s in range(8) for n in range(3)}
    np.savez(tmp_path / "vectors.npz", **vectors)
    np.savez(tmp_path / "others.npz", **{f"other{s}/video/0.wav": 3 + rng.normal(size=24) for s in range(50)})
    pairs = ((a, b) for a in vectors for b in vectors if a < b)
    (tmp_path / "list").write_text("".join(f"{int(a[:3] == b[:3])} {a} {b}\n" for a, b in pairs))
    options = ["--vectors", "vectors.npz", "--trials", "list", "--background", "others.npz", "--exp", "exp"]
    done = subprocess.run([ROOT / "recipes/embeddings/run.sh", *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "leaving out neural-plda" in done.stderr
    with (tmp_path / "exp/results.tsv").open() as file:
        eers = {row["system"]: float(row["eer"]) for row in csv.DictReader(file, delimiter="\t")}
    assert eers == dict.fromkeys(["neural-cosine", "neural-asnorm", "neural-svm", "neural-best"], 0)
