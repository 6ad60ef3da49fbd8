"""Archives of every released format go on working. A bundle and its speaker hold all the kinds but scores."""

import json
import shutil
from pathlib import Path

import pytest

from svkit import api
from svkit.io.archive import FORMAT_VERSION
from tests.support import svk


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path_factory):
    return shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path_factory.mktemp("old") / "copy")


def test_a_stored_bundle_gives_its_verdict(stored):
    (expected,) = json.loads((stored / "verdict.json").read_text())
    verdict = api.verify(stored / "bundle.h5", stored / "take.flac", "client01")
    assert verdict.scores == pytest.approx(expected["scores"], abs=1e-3)
    assert verdict.llr == pytest.approx(expected["llr"], abs=1e-3)


def test_a_stored_bundle_enrols_new_speakers(stored, tmp_path):
    api.enroll(stored / "bundle.h5", "new", stored / "take.flac", speakers=tmp_path)
    verdict = api.verify(stored / "bundle.h5", stored / "take.flac", "new", speakers=tmp_path)
    assert verdict.scores["lr-sph"] == pytest.approx(1, abs=1e-3)  # the only positive lies on the margin


def test_stored_speakers_are_ranked_with_new_ones_and_cannot_be_added_to(stored):
    (expected,), recognizer = json.loads((stored / "verdict.json").read_text()), api.Recognizer(stored / "bundle.h5")
    recognizer.enroll("new", stored / "take.flac")
    assert {v.speaker: v.llr for v in recognizer.rank(stored / "take.flac")}["client01"] == pytest.approx(
        expected["llr"], abs=1e-3
    )
    with pytest.raises(api.UserError, match="kept nothing to add to"):
        recognizer.enroll("client01", stored / "take.flac", add=True)


def test_stored_scores_are_whole(stored, tmp_path):
    svk("export", stored / "scores.h5", tmp_path / "scores.txt")
    assert (tmp_path / "scores.txt").read_text() == (stored / "scores.txt").read_text()


def test_a_bundle_and_a_speaker_of_the_second_release_keep_their_scores(tmp_path):
    stored = shutil.copytree(Path(__file__).with_name("format-1-release-0.2"), tmp_path / "copy")
    (expected,), audio = (
        json.loads((stored / "verdict.json").read_text()),
        Path(__file__).with_name("format-1") / "take.flac",
    )
    recognizer = api.Recognizer(stored / "bundle.h5")
    assert recognizer.verify(audio, "client01").scores == pytest.approx(expected["scores"], abs=1e-3)
    assert recognizer.enroll("client01", audio, add=True, insist=True).earlier == 2
    assert recognizer.verify(audio, "client01").scores["lr-sph"] >= 0.999  # it is a positive now
