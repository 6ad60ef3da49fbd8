"""What `svk run` does with archives and audio that something else has changed."""

import os
import re
import shutil
from threading import Event

import h5py
import numpy as np
import pytest
import soundfile

from svkit.engine.catalogue import load_stage
from svkit.engine.command import Command
from svkit.engine.job import Job
from svkit.engine.stage import Stage
from svkit.errors import UserError
from svkit.experiment import schedule
from svkit.experiment.plan import Options, Plan
from svkit.experiment.run import Runner
from svkit.io.archive import Archive


def run(corpus, exp, *assignments, systems="dm-vz", last=6, **options):
    plan = Plan.new(exp, corpus, None, systems, ["train-ubm.gaussians=4", "train-ubm.passes=1", *assignments]).save()
    Runner(plan, Options(last=last, threads=1, **options)).run()
    return {str(path.relative_to(exp)): Archive.open(path).digest for path in exp.rglob("*.h5")}


@pytest.fixture(scope="module")
def first(corpus, tmp_path_factory):
    exp = tmp_path_factory.mktemp("first")
    return exp, run(corpus, exp)


@pytest.fixture
def exp(first, tmp_path):
    return shutil.copytree(first[0], tmp_path / "exp")


def changed(before, after):
    return sorted(name for name in before if before[name] != after[name])


def test_an_edit_in_place_is_kept_and_what_follows_is_redone(corpus, first, tmp_path):
    exp = tmp_path / "reusing"
    run(corpus, exp, reuse=first[0])
    with h5py.File(exp / "features/test.h5", "r+") as file:
        file["frames"][...] *= 0.5
    assert changed(first[1], run(corpus, exp)) == ["features/test.h5", "scores/dm-vz.h5", "vectors/anchor/test.h5"]
    assert not Archive.open(first[0] / "features/test.h5").edited
    with pytest.raises(UserError, match=r"test\.h5 is out of date: type changed .* It has been edited"):
        run(corpus, exp, "extract-features.type=plp", last=1)


def test_an_archive_of_the_users_is_used_even_with_the_configs_settings(corpus, first, exp, capsys):
    given = {"feats": [exp / "features/anchors.h5"], "ubm": exp / "models/ubm.h5"}
    Command(load_stage("train-ubm"), {"gaussians": 4, "passes": 1}, given).execute(Job("train-ubm"))
    own = Archive.open(given["ubm"]).digest
    after = run(corpus, exp)
    assert after["models/ubm.h5"] == own
    assert "scores/dm-vz.h5" in changed(first[1], after)
    assert "ubm.h5 is used as it is. A run would differ: FEATS changed" in capsys.readouterr().err


def test_archives_that_no_run_has_recorded_are_ours_if_they_fit(corpus, first, exp):
    shutil.rmtree(exp / "state")
    assert run(corpus, exp) == first[1]
    assert "models/ubm.h5" in changed(first[1], run(corpus, exp, "train-ubm.seed=1", last=2))


def test_damaged_archives_are_made_again(corpus, first, exp):
    os.truncate(exp / "features/test.h5", 5000)
    os.truncate(exp / "models/ubm.h5", 0)
    (exp / "scores/dm-vz.h5").write_text("garbled")
    with (exp / "features/enroll.h5").open("r+b") as file:
        file.seek(os.fstat(file.fileno()).st_size // 2)
        file.write(b"garbled")
    assert run(corpus, exp) == first[1]


@pytest.fixture
def audio(corpus, tmp_path):
    """A corpus whose files may be changed."""
    data = shutil.copytree(corpus, tmp_path / "data")
    for listing in data.glob("*/wav.scp"):
        listing.write_text(listing.read_text().replace(str(corpus), str(data)))
    return data


def test_the_verdict_on_the_band_follows_the_audio(audio, tmp_path):
    def rates():
        plan = Plan.new(tmp_path / "exp", audio, None, "best-gmm").save()
        return {node.settings.get("sample-rate") for node in plan.design().graph.nodes.values()} - {None}

    assert rates() == {8000}
    for path in audio.rglob("*.wav"):
        soundfile.write(path, np.random.default_rng(0).uniform(-0.1, 0.1, 8000), 16000)
    assert rates() == {16000}
    shutil.rmtree(audio / "audio")
    assert rates() == {16000}


def test_a_silent_utterance_is_named_once(audio, tmp_path, capsys):
    name, path = (audio / "background/wav.scp").read_text().splitlines()[0].split(maxsplit=1)
    soundfile.write(path, np.zeros(8000), 8000)
    run(audio, tmp_path / "exp", systems="dm-vz,dm-vze,svm-dev-vz")
    assert len(re.findall(f"warning: .*{name}", capsys.readouterr().err)) == 1


def test_one_failure_of_runs_that_share_work_is_told_once(corpus, tmp_path):
    (tmp_path / "scores/gmm.h5").mkdir(parents=True)
    with pytest.raises(UserError) as raised:
        run(corpus, tmp_path, "train-clients.gaussians=2", systems="gmm-lr,gmm")
    assert str(raised.value).count("failed") == 1


def test_what_a_killed_run_finished_is_not_taken_for_the_users(corpus, first, exp, monkeypatch):
    plan = Plan.new(exp, corpus, None, "dm-vz", ["train-ubm.gaussians=2", "train-ubm.passes=1"]).save()
    monkeypatch.setattr(plan.folder, "save", lambda: None)  # as after `kill -9`
    Runner(plan, Options(last=2, threads=1)).run()
    assert run(corpus, exp, last=2) == first[1]


def test_what_ended_beside_a_failure_is_not_taken_for_the_users(corpus, first, exp, monkeypatch):
    make, written = Stage.make, Event()

    def make_or_fail(stage, calls):
        if calls[0][2]["feats"].name == "anchors.h5":
            assert written.wait(60)
            raise UserError("it failed")
        make(stage, calls)
        written.set()
        assert calls[0][0].console.display.stopping.wait(60)

    plan = Plan.new(exp, corpus, None, "dm-vz", ["extract-features.deltas=1"]).save()
    with monkeypatch.context() as patch:
        patch.setattr(schedule, "_take_batch", lambda waiting, _: [waiting.popitem()[0]] if waiting else [])
        patch.setattr(Stage, "make", make_or_fail)
        with pytest.raises(UserError, match="it failed"):
            Runner(plan, Options(last=1, threads=4)).run()
    assert run(corpus, exp, last=1) == first[1]


def test_a_file_of_the_users_that_lacks_an_attribute_is_not_taken_for_damaged(corpus, exp):
    with h5py.File(exp / "models/ubm.h5", "r+") as file:
        del file.attrs["seconds"]
    with pytest.raises(UserError, match=r"ubm\.h5 lacks the attribute 'seconds'"):
        run(corpus, exp, last=2)
