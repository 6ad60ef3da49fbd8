import subprocess

import pytest

from svkit.io.archive import Archive
from tests.support import ROOT

CONFIG = """
prepare-demo: {anchors: 2, background: 3, clients: 4}
augment-features: {enabled: true}
train-ubm: {gaussians: 4, passes: 1}
systems:
  normed: {scorer: svm, vectors: supervector, score-norm: z}
"""


@pytest.mark.slow
def test_the_cohort_is_held_out_of_an_svms_negatives(tmp_path):
    (tmp_path / "my.yaml").write_text(CONFIG)
    options = ["--exp", "exp", "--config", "my.yaml", "--systems", "normed", "--stop-stage", "6"]
    subprocess.run([ROOT / "recipes/demo/run.sh", *options], cwd=tmp_path, check=True, capture_output=True)
    normed = Archive.open(tmp_path / "exp/scores/normed.h5")
    cohort = set(normed.parents("z_cohort")[0].read("speakers"))
    negatives = set(normed.parents("scores")[0].parents("svms")[0].parents("background")[0].read("speakers"))
    assert (len(cohort), len(negatives), len(cohort | negatives)) == (4, 5, 9)  # three speakers, at three speeds
