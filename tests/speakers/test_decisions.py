"""verify, identify and same, as commands and from Python."""

import json
import math
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from svkit import api
from svkit.speakers.calibration import BundleCalibration
from svkit.speakers.decisions import SURE, Threshold, default_thresholds
from tests.support import svk

LENIENT = "--threshold", 1  # six speakers calibrate these bundles, and cannot vouch for much more


@pytest.fixture
def recognizer(bundle, takes):
    recognizer = api.Recognizer(bundle)
    assert all(recognizer.enroll_all({client: takes("enroll", client) for client in ("client01", "client02")}))
    return recognizer


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_acceptance_rejection_and_error_have_their_own_statuses(recognizer, bundle, takes):
    audio = takes("enroll", "client02")[0]
    ranked = json.loads(svk("verify", bundle, audio, "--json", *LENIENT).stdout)
    assert [verdict["speaker"] for verdict in ranked] == ["client02", "client01"]
    rejected = svk("verify", bundle, audio, "--speaker", "client01", "--threshold", 1e6, status=1)
    assert rejected.stdout == f"client01\t{ranked[1]['llr']:.3f}\treject\n"
    assert "s of speech" in rejected.stderr
    assert "client01" not in svk("verify", bundle, audio, "--speaker", "client1", status=2).stderr
    assert not api.verify(bundle, audio, "client02", threshold=1e6)


def test_a_bad_file_gets_its_own_row_and_stops_nothing(recognizer, bundle, takes, tmp_path):
    calls = tmp_path / "calls"
    calls.mkdir()
    (calls / "a broken.wav").write_bytes(b"RIFF")
    shutil.copy(takes("enroll", "client02")[0], calls / "b\tknown.wav")
    soundfile.write(calls / "c silent.wav", np.zeros(16000), 8000)
    soundfile.write(calls / "d slow.wav", soundfile.read(takes("test", "client01")[0])[0][::2], 4000)
    shutil.copy(takes("test", "client05")[0], calls / "e stranger.wav")
    (calls / "notes.txt").write_text("no audio")

    table = rows(svk("identify", bundle, "calls", "gone.wav", *LENIENT, status=2, cwd=tmp_path))
    assert [row[1] for row in table] == ["error", "client02", "error", "error", "unknown", "error"]
    assert table[1][0] == "calls/b\\tknown.wav"
    assert "No speech" in table[2][2]
    assert "4000 Hz" in table[3][2]
    table = rows(svk("verify", bundle, calls, "--speaker", "client02", *LENIENT, status=2))
    assert [row[3] for row in table if row[1] != "error"] == ["accept", "reject"]
    assert len(table) == 5


def test_a_data_directory_is_identified_by_its_ids(recognizer, exp, bundle):
    entries = json.loads(svk("identify", bundle, exp / "data/test", "--json", *LENIENT).stdout)
    named = {entry["recording"]: entry["speaker"] for entry in entries if entry["speaker"] != "unknown"}
    assert named
    assert all(id_.startswith(name) for id_, name in named.items() if id_.startswith(("client01", "client02")))
    assert len(named) < len(entries) / 2  # four of the six speakers are strangers
    assert all((entry["llr"] >= entry["threshold"] > 0) == (entry["recording"] in named) for entry in entries)


@pytest.mark.parametrize("speakers", [10, 100, 1000])
@pytest.mark.parametrize("separation", [2, 4, 6])
def test_the_default_threshold_keeps_strangers_out_of_any_crowd(speakers, separation):
    """The true ratios of Gaussian scores whose two means lie so many standard deviations apart."""
    strangers = np.random.default_rng(0).normal(-(separation**2) / 2, separation, (speakers, 2000))
    assert np.mean(strangers.max(axis=0) >= default_thresholds(strangers)) < 0.05
    assert (default_thresholds(strangers[:1]) == SURE).all()
    threshold = Threshold.of(None, "1%").against(strangers[:, 0])
    assert np.mean(strangers.max(axis=0) >= threshold) < 0.015


def test_an_array_is_decided_like_its_file_and_nothing_touches_the_disk(recognizer, bundle, takes, monkeypatch):
    audio = takes("test", "client01")[0]
    expected, (floats, rate) = recognizer.verify(audio, "client01"), soundfile.read(audio)
    bundle.unlink()
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    assert recognizer.verify(floats, "client01", rate=rate) == expected
    assert recognizer.verify(soundfile.read(audio, dtype="int16"), "client01") == expected
    with pytest.raises(api.UserError, match="needs its sample rate"):
        recognizer.identify(floats)
    with pytest.raises(api.UserError, match="is a folder"):
        recognizer.identify(audio.parent)
    with pytest.raises(api.UserError, match="threshold is a number"):
        recognizer.identify(audio, threshold=math.nan)


def test_threads_may_share_a_recognizer(recognizer, takes):
    files = takes("test", "client01") + takes("test", "client02")
    with ThreadPoolExecutor(4) as pool:
        enrolling = pool.submit(recognizer.enroll, "client03", takes("enroll", "client03"))
        together = list(pool.map(lambda file: recognizer.verify(file, "client01"), files))
    assert enrolling.result()
    assert together == [recognizer.verify(file, "client01") for file in files]
    assert recognizer.identify(takes("enroll", "client03")[0], threshold=1).speaker == "client03"


def test_same_does_not_depend_on_the_order(bundle, takes):
    (first, second, *_), other = takes("enroll", "client01"), takes("enroll", "client02")[0]
    recognizer = api.Recognizer(bundle)
    assert recognizer.same(first, second).llr == pytest.approx(recognizer.same(second, first).llr, abs=1e-5)
    assert recognizer.same(first, second).llr > recognizer.same(first, other).llr
    ((ratio, word),) = rows(svk("same", first, other, "--bundle", bundle, "--threshold", 50, status=1))
    assert float(ratio) == pytest.approx(recognizer.same(first, other).llr, abs=1e-3)
    assert word == "different"


@pytest.mark.parametrize(
    ("ratio", "asked", "expected"),
    [
        (1.9, {}, (True, False)),
        (1.7, {}, (False, True)),
        (-1.7, {}, (False, True)),
        (-2.6, {}, (False, True)),
        (-2.8, {}, (False, False)),
        (0.5, {"threshold": 0}, (True, False)),
        (0.5, {"threshold": 1}, (False, False)),
        (4.7, {"false_accepts": "0.1%"}, (False, True)),
        (4.8, {"false_accepts": 0.001}, (True, False)),
    ],
)
def test_same_and_verify_accept_or_doubt_alike(bundle, takes, monkeypatch, ratio, asked, expected):
    recognizer, (first, second, *_) = api.Recognizer(bundle), takes("enroll", "client01")
    recognizer.enroll("a", first)
    monkeypatch.setattr(BundleCalibration, "ratios", lambda _, scores, *__: np.full(scores.shape[:2], ratio))
    for verdict in recognizer.same(first, second, insist=True, **asked), recognizer.verify(second, "a", **asked):
        assert (verdict.accepted, verdict.unsure) == expected


def test_the_commands_take_a_rate_of_false_accepts(recognizer, bundle, takes):
    first, second, *_ = takes("enroll", "client01")
    assert rows(svk("same", first, second, "--bundle", bundle, "--false-accepts", 1e-30, status=1))[0][1] == "unsure"
    assert rows(svk("identify", bundle, first, "--false-accepts", "0.2%"))[0][3] == "4.775"  # two share the rate
    assert "one of the two" in svk("verify", bundle, first, "--false-accepts", "1%", "--threshold", 1, status=2).stderr
