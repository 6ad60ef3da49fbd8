"""Score normalisation with every scorer. S-norm makes both cohorts' scores, so it stands for Z- and T-norm too."""

import subprocess

import numpy as np
import pytest

from svkit.engine.config import SCORERS
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.support import ROOT

SYSTEMS = {scorer: (scorer, "s") for scorer in SCORERS if scorer != "fusion"} | {"t": ("svm", "t"), "z": ("gmm", "z")}
CONFIG = """
prepare-demo: {anchors: 2, background: 8, clients: 4}
train-ubm: {gaussians: 4, passes: 1}
train-clients: {gaussians: 2}
estimate-norm: {chain: [SHIFT, E]}
systems:
""" + "".join(
    f"  {name}: {{scorer: {scorer}, score-norm: {kind}, vectors: supervector}}\n"
    for name, (scorer, kind) in SYSTEMS.items()
)


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("score-norm")
    (folder / "my.yaml").write_text(CONFIG)
    options = ["--exp", "exp", "--config", "my.yaml", "--systems", ",".join(SYSTEMS), "--stop-stage", "6"]
    subprocess.run([ROOT / "recipes/demo/run.sh", *options], cwd=folder, check=True, capture_output=True)
    return folder / "exp"


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_scorer_is_standardised_by_its_own_cohort_scores(exp, system):
    raw, sides = Archive.open(exp / f"score-norm/{system}/raw.h5").get(Scores), []
    for side in SYSTEMS[system][1].replace("s", "zt"):
        cohort = Archive.open(exp / f"score-norm/{system}/{side}.h5").get(Scores)
        table = cohort.scores.reshape(len(cohort.models.ids), -1)
        rows = table[raw.model_index] if side == "z" else table.T[raw.test_index]
        sides.append((raw.scores - rows.mean(axis=1)) / rows.std(axis=1))
    np.testing.assert_allclose(Archive.open(exp / f"scores/{system}.h5").read("scores"), np.mean(sides, 0), atol=1e-4)


@pytest.mark.parametrize(
    ("system", "trained"), [("svm", "enroll-svms"), ("sequence-svm", "enroll-svms"), ("gmm-svm", "weights")]
)
def test_the_cohort_is_held_out_of_an_svms_negatives(exp, system, trained):
    (negatives,) = Archive.open(exp / f"models/{system}/{trained}.h5").parents("background")
    cohort = set(Archive.open(exp / f"score-norm/{system}/z.h5").get(Scores).tests.speakers)
    others = set(negatives.read("speakers"))
    assert (len(cohort), len(others), len(cohort | others)) == (3, 5, 8)
