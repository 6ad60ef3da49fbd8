"""The back end that comes with the default network."""

import h5py
import numpy as np
import pytest
import soundfile

from svkit import api
from svkit.backend.calibration import Calibration
from svkit.backend.norm import unit_length
from svkit.io.writer import Provenance, create_archive
from svkit.speakers.bundles import Bundle
from svkit.speakers.calibration import Basis, BundleCalibration, Speech
from svkit.speakers.calibration_shipped import REPLACED, ShippedCalibration
from svkit.systems.system import FittedSystem
from tests.networks.small_campplus import small_campplus
from tests.sounds import speech
from tests.support import SHARED, needs_shared


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.mark.slow
def test_a_bundle_with_the_earlier_shipped_calibration_gets_this_one_and_keeps_its_speakers(tmp_path):
    (network := tmp_path / "small.onnx").write_bytes(small_campplus())
    path, system = tmp_path / "old.h5", FittedSystem.of_network(network)
    own = BundleCalibration((Calibration(np.ones(1), 100.0),), Basis("of my own", 1, 1, 0.0, np.zeros(3)))
    with create_archive(path, Provenance("bundle", "bundle", 1, {}, {}), {}) as writer:
        Bundle(system, own).write(writer)
    first, second = ((speech(4.0, seed), 8000) for seed in (0, 1))
    api.Recognizer(path).enroll("a", first, insist=True)
    assert api.verify(path, second, "a").llr > 90

    with h5py.File(path, "r+") as file:
        del file["calibration/basis/source"]
        file["calibration/basis/source"] = np.bytes_(REPLACED)
    fresh = api.Recognizer.from_network(network, tmp_path / "old.h5.speakers")
    assert api.verify(path, second, "a").llr == pytest.approx(fresh.verify(second, "a").llr)


def test_the_same_directions_give_a_smaller_ratio_as_longer_vectors():
    shipped, speech = ShippedCalibration.read(), Speech(np.full(2, 4.0), np.ones(2))
    voice = unit_length(shipped.back_end.anchors.means[:5].sum(axis=0, keepdims=True))
    placed = shipped.place(voice * [[6.5], [9.5]], speech)
    short, long = shipped.back_end.ratios(placed, placed).diagonal()
    assert short > long + 0.2


def test_no_anchor_is_one_persons_voice():
    """One person's unit vectors have a mean of a length near 0.85."""
    assert np.linalg.norm(ShippedCalibration.read().back_end.anchors.means, axis=1).max() < 0.8


@pytest.mark.slow
@needs_shared("models/campplus.onnx")
@needs_shared("corpora/sessions")
def test_raised_voices_stay_apart_and_verify_learns_as_identify_does(tmp_path):
    folders = sorted(own for own in (SHARED / "corpora/sessions/audio").iterdir() if len([*own.iterdir()]) > 8)[:12]
    first, last = (
        {own.name: (soundfile.read(sorted(own.iterdir())[end], 96_000)[0], 20_800) for own in folders}
        for end in (0, -1)
    )
    recognizer, (name, *_) = api.Recognizer.from_network(SHARED / "models/campplus.onnx", tmp_path), first
    recognizer.enroll(name, first.pop(name), insist=True)
    alone = recognizer.verify(last[name], name).llr
    assert all(recognizer.enroll_all(first, insist=True))
    ratios = {own: {v.speaker: v.llr for v in recognizer.rank(audio)} for own, audio in last.items()}
    assert alone != pytest.approx(ratios[name][name], abs=1e-3)
    assert recognizer.verify(last[name], name).llr == pytest.approx(ratios[name][name], abs=1e-3)
    assert np.mean([ratio > 1.8 for own in ratios for other, ratio in ratios[own].items() if other != own]) < 0.05
    assert np.mean([ratios[own][own] > 1.8 for own in ratios]) > 0.6
