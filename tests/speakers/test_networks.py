"""Bundles of a pretrained network, and `svk same`."""

import shutil

import pytest
import soundfile
import soxr

from svkit import api
from tests.networks.tiny import tiny_network
from tests.support import SHARED, needs_shared, svk

CAMPPLUS = SHARED / "models/campplus.onnx"


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


def test_another_network_needs_a_calibration_of_its_own(exp, takes, tmp_path):
    network, (first, second, *_) = tmp_path / "tiny.onnx", takes("enroll", "client01")
    network.write_bytes(tiny_network())
    flags = "--network", network, "--front-end", "wespeaker"
    refused = svk("same", first, second, *flags, status=2)
    assert f"svk bundle --network {network} --front-end wespeaker --calibrate-on FOLDER" in refused.stderr
    assert not refused.stdout

    for number in range(1, 7):
        shutil.copytree(exp / f"data/audio/client0{number}", tmp_path / f"people/{number}")
    assert "6 speakers" in svk("bundle", *flags, "--calibrate-on", tmp_path / "people", tmp_path / "my.h5").stderr
    network.unlink()
    recognizer = api.Recognizer(tmp_path / "my.h5")
    assert recognizer.same(first, first).scores == {"cosine": pytest.approx(1)}
    recognizer.enroll("a", first)
    assert recognizer.verify(second, "a").scores == pytest.approx(recognizer.same(first, second).scores)


@needs_shared("models/campplus.onnx")
@needs_shared("corpora/sessions")
def test_the_default_network_tells_real_speakers_apart(tmp_path):
    voices = {
        name: sorted((SHARED / "corpora/sessions/audio" / name).iterdir()) for name in ("ls1255", "ls1630", "ls116")
    }
    recognizer = api.Recognizer.from_network(CAMPPLUS, tmp_path)
    (own, *_, again), (other, *_), (stranger, *_) = voices.values()
    assert float(svk("same", own, again, "--network", CAMPPLUS).stdout.split()[0]) > 2
    samples, rate = soundfile.read(other)
    assert recognizer.same(own, (soxr.resample(samples, rate, 8000), 8000)).llr < -2

    recognizer.enroll_all({"own": own, "other": other})
    assert [answer.speaker for answer in recognizer.decide([again, stranger])] == ["own", None]

    first, second, _ = (files[:3] for files in voices.values())
    with pytest.raises(api.UserError, match="more than one person") as refusal:
        recognizer.enroll("both", first + second[:2])
    odd = str(refusal.value).partition("not match")[0]
    assert [file.name in odd for file in first + second[:2]] == [False, False, False, True, True]
