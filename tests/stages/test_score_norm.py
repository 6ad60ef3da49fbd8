"""Score normalisation, as a stage."""

from contextlib import chdir

import numpy as np
import pytest

from svkit.cli.command import StageCommand
from svkit.engine.catalogue import load_stage
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.scored import save_scores
from tests.support import save_features, svk, synthetic_speech

MODELS, TESTS = ["s0", "s1", "s2"], ["s0-1", "s1-1", "s1-2", "s2-1"]
# What makes each scorer's models from the set {m}, and what scores them on the set {t}.
SCORERS = {
    "distance": ("", "score-distance {m}.sv {t}.sv"),
    "svm": ("train-svm {m}.sv rest.sv {m}.svms", "score-svm {m}.svms {t}.sv"),
    "plda": ("train-plda rest.sv plda.h5", "score-plda plda.h5 {m}.sv {t}.sv"),
    "gmm": ("", "score-gmm {m}.gmms {t}.h5"),
    "gmm-svm": ("train-gmm-svm enroll.gmms enroll.h5 rest.h5 w.h5", "score-gmm --weights w.h5 {m}.gmms {t}.h5"),
    "sequence-svm": ("train-sequence-svm {m}.gmms {m}.h5 rest.h5 {m}.seq", "score-sequence-svm {m}.seq {t}.h5"),
}


def read(path):
    scores = Archive.open(path).get(Scores)
    pairs = zip(scores.models.ids[scores.model_index], scores.tests.ids[scores.test_index], strict=True)
    return dict(zip(pairs, scores.scores, strict=True))


@pytest.fixture
def cohorts(tmp_path):
    """Raw, Z and T scores. The cohorts cover more than the trials do, and each has a member without speech."""
    rng = np.random.default_rng(0)
    raw = {(model, test): rng.normal() for model in MODELS[1:] for test in TESTS[1:]}
    z = {(model, f"c{n}-1"): rng.normal(1, 2) if n else -np.inf for model in MODELS for n in range(101)}
    t = {(f"c{n}", test): rng.normal(-1, 3) if n else -np.inf for test in TESTS for n in range(41)}
    raw["s2", "s1-2"] = -np.inf
    for name, scores in {"raw": raw, "z": z, "t": t}.items():
        save_scores(tmp_path / f"{name}.h5", scores)
    return raw, z, t


@pytest.mark.parametrize(
    ("kept", "share"), [({"z": 100}, 1), ({"t": 40}, 1), ({"z": 100, "t": 40}, 1), ({"z": 30, "t": 20}, 0.3)]
)
def test_z_t_s_and_adaptive_s_norm_match_a_loop(tmp_path, cohorts, kept, share):
    raw, z, t = cohorts
    flags = [f"--{side}-scores={side}.h5" for side in kept]
    svk("normalize-scores", "raw.h5", "out.h5", "--top-share", share, *flags, cwd=tmp_path)
    normalised = read(tmp_path / "out.h5")
    for (model, test), score in raw.items():
        own = {"z": [s for (m, _), s in z.items() if m == model], "t": [s for (_, u), s in t.items() if u == test]}
        highest = [sorted(own[side])[-count:] for side, count in kept.items()]
        assert normalised[model, test] == pytest.approx(np.mean([(score - np.mean(h)) / np.std(h) for h in highest]))


def run(folder, command):
    """In this process, since starting sixty would take far longer than their work."""
    name, *arguments = command.split()
    with chdir(folder):
        StageCommand(name, load_stage(name)).main(arguments, standalone_mode=False)


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    folder, clients = tmp_path_factory.mktemp("speech"), synthetic_speech("c", 3, 4)
    save_features(folder / "background.h5", synthetic_speech("b", 10, 3))
    save_features(folder / "enroll.h5", {id_: own for id_, own in clients.items() if id_[-1] < "2"})
    save_features(folder / "test.h5", {id_: own for id_, own in clients.items() if id_[-1] >= "2"})
    run(folder, "train-ubm background.h5 ubm.h5 --gaussians 4 --passes 1")
    for part in ("cohort", "rest"):
        run(folder, f"select-cohort background.h5 {part}.h5 --part {part}")
    for part in ("cohort", "rest", "enroll", "test"):
        run(folder, f"extract-vectors ubm.h5 {part}.h5 {part}.sv")
        run(folder, f"train-clients ubm.h5 {part}.h5 {part}.gmms --gaussians 2")
    return folder


@pytest.mark.parametrize("scorer", SCORERS)
def test_every_scorer_takes_every_score_norm(speech, scorer):
    train, score = SCORERS[scorer]
    tables = []
    for name, models, tests in [("raw", "enroll", "test"), ("z", "enroll", "cohort"), ("t", "cohort", "test")]:
        for command in filter(None, [train, f"{score} all {name}.h5"]):
            run(speech, command.format(m=models, t=tests))
        scores = Archive.open(speech / f"{name}.h5").get(Scores)
        tables.append(scores.scores.reshape(len(scores.models.ids), -1))
    raw, z, t = tables
    by_z, by_t = ((raw.T - z.mean(axis=1)) / z.std(axis=1)).T, (raw - t.mean(axis=0)) / t.std(axis=0)
    for sides, expected in {"z": by_z, "t": by_t, "zt": (by_z + by_t) / 2}.items():
        run(speech, "normalize-scores raw.h5 out.h5 " + " ".join(f"--{side}-scores {side}.h5" for side in sides))
        np.testing.assert_allclose(Archive.open(speech / "out.h5").read("scores"), expected.ravel(), atol=1e-4)


def test_a_cohort_for_the_other_side_is_refused(tmp_path, cohorts):
    error = svk("normalize-scores", "raw.h5", "out.h5", "--z-scores", "t.h5", cwd=tmp_path, status=2).stderr
    assert "no cohort scores for 2 models" in error
