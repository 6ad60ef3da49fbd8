"""bundle, enroll and verify, on a small synthetic experiment."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from svkit import api
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.support import ROOT, svk

CONFIG = """
prepare-demo: {anchors: 4, background: 8, clients: 6}
train-ubm: {gaussians: 8, passes: 1}
train-clients: {gaussians: 2}
train-ivector: {rank: 5, passes: 1}
systems:
  normed: {scorer: plda, vectors: ivector, enroll-per: utterance, score-norm: s}
  fused: {scorer: fusion, fuse: [normed, svm-dev-vz, lr-sph]}
"""


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speakers")
    (folder / "my.yaml").write_text(CONFIG)
    options = ["--exp", "exp", "--config", "my.yaml", "--systems", "fused", "--stop-stage", "6"]
    subprocess.run([ROOT / "recipes/demo/run.sh", *options], cwd=folder, check=True, capture_output=True)
    return folder / "exp"


def recordings(exp, part, speaker):
    lines = (line.split() for line in (exp / "data" / part / "wav.scp").read_text().splitlines())
    return {id_: exp / "data/audio" / speaker / f"{id_}.wav" for id_, *_ in lines if id_.startswith(speaker)}


@pytest.fixture(scope="module")
def bundle(exp, tmp_path_factory):
    """Far from its experiment, with two speakers."""
    svk("bundle", exp / "scores/fused.h5", exp / "bundle.h5")
    path = shutil.move(exp / "bundle.h5", tmp_path_factory.mktemp("elsewhere") / "fused.h5")
    svk("enroll", path, "client01", *recordings(exp, "enroll", "client01").values())
    api.enroll(path, "Zoë/../O'Neill", recordings(exp, "enroll", "client02").values())
    return path


def test_verify_gives_the_recipes_scores(exp, bundle):
    id_, audio = recordings(exp, "test", "client01").popitem()
    verdict = api.verify(bundle, audio, "client01")
    assert list(verdict.scores) == ["normed", "svm-dev-vz", "lr-sph"]
    for system, score in verdict.scores.items():
        scores = Archive.open(exp / f"scores/{system}.h5").get(Scores)
        trial = (scores.models.ids[scores.model_index] == "client01") & (scores.tests.ids[scores.test_index] == id_)
        assert score == pytest.approx(scores.scores[trial].item(), abs=1e-4)
    fit = Archive.open(exp / "scores/fused.h5")
    weighted = fit.read("calibration/weights") @ list(verdict.scores.values()) + fit.read("calibration/offset")
    assert verdict.llr == pytest.approx(weighted)


def test_acceptance_rejection_and_error_have_their_own_statuses(exp, bundle):
    audio = recordings(exp, "enroll", "client02").popitem()[1]
    ranked = json.loads(svk("verify", bundle, audio, "--json").stdout)
    assert [verdict["speaker"] for verdict in ranked] == ["Zoë/../O'Neill", "client01"]
    rejected = svk("verify", bundle, audio, "--speaker", "client01", "--threshold", 1e6, status=1).stdout
    assert rejected == f"client01\t{ranked[1]['llr']:.3f}\treject\n"
    assert "Did you mean 'client01'" in svk("verify", bundle, audio, "--speaker", "client1", status=2).stderr
    assert not api.verify(bundle, audio, "client01", threshold=1e6)


def test_silence_is_an_error_and_no_decision(bundle, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 8000)
    with pytest.raises(api.UserError, match="No speech was found"):
        api.rank(bundle, tmp_path / "silence.wav")


def test_an_enrolled_speaker_is_replaced_only_on_request(exp, bundle, tmp_path):
    first, second = list(recordings(exp, "enroll", "client03").values())[:2]
    api.enroll(bundle, "a", first, speakers=tmp_path)
    with pytest.raises(api.UserError, match="enrolled already"):
        api.enroll(bundle, "a", second, speakers=tmp_path)
    before = api.verify(bundle, second, "a", speakers=tmp_path).llr
    api.enroll(bundle, "a", second, speakers=tmp_path, replace=True)
    assert api.verify(bundle, second, "a", speakers=tmp_path).llr > before


def test_a_bundle_holds_no_client_and_refuses_another_bundles_speakers(exp, bundle, tmp_path):
    assert b"client01" not in bundle.read_bytes()
    api.bundle(exp / "scores/svm-dev-vz.h5", tmp_path / "other.h5")
    audio = recordings(exp, "test", "client01").popitem()[1]
    with pytest.raises(api.UserError, match="enrolled with another bundle"):
        api.rank(tmp_path / "other.h5", audio, speakers=f"{bundle}.speakers")
