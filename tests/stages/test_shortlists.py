"""Shortlists in train-ubm and in location vectors, held to the exact error rate."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from svkit.engine.job import Job
from svkit.gmm import shortlist
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.training import ubm as training
from svkit.training.settings import UbmSettings
from tests.stages.test_kernel_pipeline import error_rate, run, table
from tests.support import save_features


def speech(prefix, speakers, utterances, frames):
    """Overlapping clusters, which each speaker shifts in a few directions. About one trial in ten goes wrong."""
    language, rng = np.random.default_rng(0), np.random.default_rng([*prefix.encode()])
    phones, directions = language.normal(0, 1.2, (60, 12)), language.normal(0, 0.07, (60, 12, 10))
    voices = [phones + directions @ rng.normal(size=10) for _ in range(speakers)]
    return {
        f"{prefix}{speaker:02}-{number:02}": voice[rng.integers(60, size=frames)] + rng.normal(size=(frames, 12))
        for speaker, voice in enumerate(voices)
        for number in range(utterances)
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the shortlists' proportions at 2,048 Gaussians, for a model of 256."""
    with chdir(folder := tmp_path_factory.mktemp("shortlists")), pytest.MonkeyPatch.context() as patch:
        for name, value in {"LEAST_GAUSSIANS": 256, "CELLS": 16, "LEAST_LENGTH": 48}.items():
            patch.setattr(shortlist, name, value)
        patch.setattr(training, "LEAST_FRAMES", 0)
        clients = speech("c", 40, 14, 100)
        save_features(folder / "anchors.h5", speech("a", 40, 1, 2000))
        save_features(folder / "enroll.h5", {id_: x for id_, x in clients.items() if id_[-2:] < "06"})
        save_features(folder / "test.h5", {id_: x for id_, x in clients.items() if id_[-2:] >= "06"})
        run("train-ubm anchors.h5 ubm-short.h5 --gaussians 256 --passes 3 --threads 1")
        run("train-ubm anchors.h5 ubm-exact.h5 --gaussians 256 --passes 3 --no-shortlists")
        for name, ubm, flag in [
            ("short", "short", ""),
            ("vectors", "exact", ""),
            ("exact", "exact", "--no-shortlists"),
        ]:
            run(
                f"train-anchors ubm-{ubm}.h5 anchors.h5 anchors-{name}.h5 {flag}",
                f"extract-vectors anchors-{name}.h5 enroll.h5 enroll-{name}.h5 --per model",
                f"extract-vectors anchors-{name}.h5 test.h5 test-{name}.h5",
                f"score-distance enroll-{name}.h5 test-{name}.h5 all {name}.h5 --metric correlation",
            )
        run("train-ubm anchors.h5 ubm-threads.h5 --gaussians 256 --passes 3 --threads 3")
        run("extract-vectors anchors-short.h5 test.h5 test-threads.h5 --threads 3")
    return folder


def test_shortlists_keep_the_error_rate(folder):
    short, exact = folder / "short.h5", folder / "exact.h5"
    assert 0.02 < error_rate(exact) < 0.25
    assert error_rate(short) == pytest.approx(error_rate(exact), abs=0.01)
    assert 0.98 < np.corrcoef(table(folder / "vectors.h5").ravel(), table(exact).ravel())[0, 1] < 1 - 1e-9
    assert Archive.open(folder / "anchors-short.h5").shape("shortlists/lists") == (16, 48)
    assert Archive.open(folder / "anchors-exact.h5").find("shortlists/lists") is None


@pytest.mark.parametrize("name", ["ubm", "test"])
def test_threads_change_no_bit(folder, name):
    assert len({Archive.open(Path(folder, f"{name}-{way}.h5")).digest for way in ("short", "threads")}) == 1


def test_passes_that_share_their_shortlists_resume_to_the_same_bits(tmp_path, monkeypatch):
    for name, value in {"LEAST_GAUSSIANS": 64, "CELLS": 16, "LEAST_LENGTH": 32}.items():
        monkeypatch.setattr(shortlist, name, value)
    monkeypatch.setattr(training, "LEAST_FRAMES", 0)
    save_features(tmp_path / "feats.h5", speech("a", 10, 1, 1000))
    slices, job = Features.open(Archive.open(tmp_path / "feats.h5")).slices(), Job("train-ubm", 1, quiet=True)
    settings, saved = UbmSettings(gaussians=64, passes=6), []
    start = training.start(job, slices, settings)
    whole = training.finish(job, slices, start, settings, SimpleNamespace(save=saved.append))
    assert [state.passes for state in saved] == [0, 4, 5]
    for state in saved:
        np.testing.assert_array_equal(training.finish(job, slices, state, settings).gmm.means, whole.gmm.means)
    exact = training.finish(job, slices, start, replace(settings, shortlists=False))
    assert 0 < abs(whole.log_likelihood - exact.log_likelihood) < 0.05
