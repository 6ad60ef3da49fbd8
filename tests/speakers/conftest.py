"""A small synthetic experiment, and a bundle of it that has every kind of model."""

import shutil
import subprocess

import pytest

from svkit import api
from tests.support import ROOT

CONFIG = """
prepare-demo: {anchors: 4, background: 8, clients: 6}
train-ubm: {gaussians: 8, passes: 1}
train-clients: {gaussians: 2}
train-ivector: {rank: 5, passes: 1}
systems:
  normed: {scorer: plda, vectors: ivector, enroll-per: utterance, score-norm: s}
  gmm-s: {scorer: gmm, train-clients: {method: map}, score-norm: s, extract-features: {cepstra: 12}}
  fused: {scorer: fusion, fuse: [normed, svm-dev-vz, lr-sph, gmm-s]}
"""


@pytest.fixture(scope="session")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speakers")
    (folder / "my.yaml").write_text(CONFIG)
    options = ["--exp", "exp", "--config", "my.yaml", "--systems", "fused", "--stop-stage", "6"]
    subprocess.run([ROOT / "recipes/demo/run.sh", *options], cwd=folder, check=True, capture_output=True)
    return folder / "exp"


@pytest.fixture(scope="session")
def takes(exp):
    """The files of a client, in the data directory `enroll` or `test`."""

    def files(part, speaker):
        ids = [line.split()[0] for line in (exp / "data" / part / "wav.scp").read_text().splitlines()]
        return [exp / "data/audio" / speaker / f"{id_}.wav" for id_ in ids if id_.startswith(speaker)]

    return files


@pytest.fixture(scope="session")
def bundles(exp, tmp_path_factory):
    """Each system's bundle, far from its experiment."""
    folder = tmp_path_factory.mktemp("elsewhere")

    def bundle(system):
        if not (folder / f"{system}.h5").exists():
            api.bundle(exp / f"scores/{system}.h5", exp / "bundle.h5")
            shutil.move(exp / "bundle.h5", folder / f"{system}.h5")
        return folder / f"{system}.h5"

    return bundle


@pytest.fixture
def bundle(bundles, tmp_path):
    """A quick system's bundle, with a folder of speakers of its own."""
    return shutil.copy(bundles("gmm-s"), tmp_path / "bundle.h5")
