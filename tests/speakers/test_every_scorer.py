"""Each scorer, score normalisation and transform gives a bundle the scores of its recipe."""

import json
import subprocess

import pytest

from svkit.experiment.system import SCORERS
from svkit.extend import use_plugin  # noqa: F401 (importing it fills SCORERS)
from tests.speakers.test_bundles import recipe_scores
from tests.support import ROOT, svk

PLUGIN = """
from dataclasses import dataclass

import numpy as np

from svkit.extend import LINKS, TRANSFORMS, LinkKind, scorer, vector_kind


@scorer("manhattan")
def manhattan(models, tests):
    return -np.abs(models - tests).sum(axis=1)


@vector_kind("spread")
def spread(frames):
    return frames.std(axis=0)


@LINKS.add("CUBE")
class Cube(LinkKind):
    def apply(self, vectors, shift, matrix):
        return vectors**3


@TRANSFORMS.add("narrow")
@dataclass
class Narrow:
    scale: np.ndarray

    @classmethod
    def fit(cls, frames):
        return cls(frames.std(axis=0))

    def __call__(self, frames):
        return (frames / self.scale)[:, :5]
"""
SYSTEMS = {
    "plda-z": {"scorer": "plda", "vectors": "ivector", "enroll-per": "utterance", "score-norm": "z"},
    "map-t": {"scorer": "gmm", "train-clients": {"method": "map"}, "score-norm": "t"},
    "em": {"scorer": "gmm", "score-gmm": {"score": "likelihood"}},
    "weighed-z": {"scorer": "gmm-svm", "score-norm": "z"},
    "svm-s": {"scorer": "svm", "vectors": "supervector", "enroll-per": "utterance", "score-norm": "s"},
    "euclid-t": {
        "scorer": "distance",
        "vectors": "anchor",
        "score-distance": {"metric": "euclidean"},
        "score-norm": "t",
    },
    "corrected": {
        "scorer": "distance",
        "vectors": "anchor",
        "enroll-per": "utterance",
        "score-distance": {"metric": "corrected"},
    },
    "sequence-s": {"scorer": "sequence-svm", "train-sequence-svm": {"operator": "argument"}, "score-norm": "s"},
    "transformed": {
        "scorer": "distance",
        "vectors": "supervector",
        "train-feature-map": {"enabled": True, "gaussians": 2, "clusters": 2},
        "train-hlda": {"enabled": True, "gaussians": 4, "dimension": 8},
        "transform-features": {"normalize": "heq"},
    },
    "plugin-s": {
        "scorer": "manhattan",
        "vectors": "spread",
        "score-norm": "s",
        "estimate-norm": {"chain": "SHIFT,E,CUBE"},
        "train-transform": {"name": "narrow"},
    },
}
CONFIG = {
    "prepare-demo": {"anchors": 4, "background": 5, "clients": 6},
    "extract-features": {"cepstra": 6, "deltas": 1},
    "train-ubm": {"gaussians": 4, "passes": 1},
    "train-clients": {"gaussians": 2},
    "train-ivector": {"rank": 4, "passes": 1},
    "systems": SYSTEMS | {"all": {"scorer": "fusion", "fuse": list(SYSTEMS)}},
}


def test_no_shipped_scorer_is_left_out():
    shipped = {name for name, wire in SCORERS.items() if wire.__module__.startswith("svkit.experiment")}
    assert shipped <= {system["scorer"] for system in CONFIG["systems"].values()}


@pytest.mark.slow
def test_every_trial_of_every_scorer(tmp_path):
    def run(*words, **options):
        return svk("--plugin", "mine.py", *words, cwd=tmp_path, **options)

    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "my.yaml").write_text(json.dumps(CONFIG))
    options = ["--exp", "exp", "--plugin", "mine.py", "--config", "my.yaml", "--systems", "all", "--stop-stage", "6"]
    subprocess.run([ROOT / "recipes/demo/run.sh", *options], cwd=tmp_path, check=True, capture_output=True)
    run("bundle", "exp/scores/all.h5", "all.h5", "--without-audio")
    run("enroll", "all.h5", "--folder", "exp/data/enroll", "--insist")
    verdicts = json.loads(run("verify", "all.h5", "exp/data/test", "--json", "--threshold", -1e6).stdout)
    ours = {(verdict["speaker"], verdict["recording"]): verdict["scores"] for verdict in verdicts}
    for system in SYSTEMS:
        expected = recipe_scores(tmp_path / f"exp/scores/{system}.h5")
        assert [ours[trial][system] for trial in expected] == pytest.approx(list(expected.values()), abs=1e-3), system

    (tmp_path / "mine.py").write_text(PLUGIN.replace("vectors**3", "vectors**5"))
    assert "The plugin 'mine' has been edited" in run("verify", "all.h5", "exp/data/test", status=2).stderr
