"""The pages on sweeps and on Python run as they are written, on a smaller copy of the demo's corpus."""

import os
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import soundfile

import svkit
from tests.support import ROOT, svk

TINY = """extends: default.yaml
prepare-demo: {anchors: 6, background: 4, clients: 10}
train-ubm: {gaussians: 8}
train-ivector: {rank: 4}
report: {resamples: 100}
"""


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def shell(folder, script):
    environment = os.environ | {"PATH": f"{ROOT / 'bin'}:{os.environ['PATH']}"}
    script = script.replace("recipes/demo/run.sh", f"'{ROOT}/recipes/demo/run.sh'")
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "demo.yaml").write_text(TINY)  # it is found before the shipped one
    shell(folder, "recipes/demo/run.sh --config demo.yaml --systems dm-vze,svm-dev-vze,gmm-ubm,ivector-plda")
    return folder


@pytest.fixture
def load(folder):
    return lambda name: svkit.load(folder / "exp/demo" / name)


@pytest.mark.slow
def test_the_sweep_leads_to_one_table_one_figure_and_three_speakers(folder):
    (config,), (run, blame, *_) = blocks("sweeps.md", "yaml"), blocks("sweeps.md", "sh")
    (folder / "sweep.yaml").write_text(config)
    table = shell(folder, f"{run.rstrip()} --reuse exp/demo")
    assert table.split()[:3] == ["system", "train-ubm.gaussians", "extract-features.type"]
    assert len(table.splitlines()) < 15

    runs, keys = svkit.load(folder / "exp/sweep"), ["system", "train-ubm.gaussians", "extract-features.type"]
    assert [runs[key].n_unique() for key in (*keys, "seed", "run")] == [3, 3, 2, 3, 54]
    means = runs.group_by(keys).agg(pl.col("dev_eer", "dev_min_dcf", "eval_eer").mean(), sd=pl.col("eval_eer").std())
    *names, dev, _, on_eval, spread = means.sort("dev_eer", "dev_min_dcf").row(0)
    assert table.splitlines()[1].split()[:6] == [*map(str, names), *(f"{x:.2f}" for x in (dev, on_eval, spread))]
    assert len(pl.read_csv(folder / "exp/sweep/sweep.tsv", separator="\t")) == 18
    assert all(f"<!-- {key} -->" in (folder / "exp/sweep/sweep.svg").read_text() for key in keys[1:])

    run = runs.row(0, named=True)
    trials = (
        svkit.load(folder / f"exp/sweep/scores/{run['run']}.h5").to_frame().filter(model_group="dev", test_group="dev")
    )
    assert svkit.evaluate(trials["score"], trials["target"])["eer"] == run["dev_eer"]
    assert len(re.findall(r"^client\d+ ", shell(folder, blame), re.M)) == 3


def test_the_python_page(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    first, *others = blocks("python.md", "python")
    assert len(first.splitlines()) < 20
    names = {}
    exec(first, names)
    theirs, mine = map(float, re.findall(r"[\d.]+$", capsys.readouterr().out, re.M))
    assert theirs == pytest.approx(svkit.load("exp/demo").filter(system="dm-vze")["eer"].item(), abs=0.01)
    assert 0 <= mine < 50
    assert all((folder / name).read_bytes().startswith(b"\x89PNG") for name in ("map.png", "det.png"))
    exec("".join(others), names)
    assert names["results"]["system"].to_list() == ["gmm-ubm"]


def test_loaded_models_give_the_scores_of_their_stages(load):
    scores = load("scores/svm-dev-vze.h5")
    model, test = scores.to_frame().row(11)[:2]
    svms, vectors = scores.archive.parents("svms")[0], scores.archive.parents("test")[0]
    svms, vectors = load(svms.path), load(vectors.path)
    assert svms.score_trials(vectors[[test]])[list(svms.classes_).index(model)] == pytest.approx(
        scores[model, test], abs=1e-4
    )

    scores = load("scores/ivector-plda.h5")
    plda, enroll, tests = (load(scores.archive.parents(name)[0].path) for name in ("plda", "enroll", "test"))
    own, bare = (
        plda.norm(enroll.matrix[enroll.speakers == model]),
        svkit.PLDA.fitted(plda.mean, plda.basis, plda.between),
    )
    expected = bare.score_trials(own.mean(axis=0, keepdims=True), plda.norm(tests[[test]]), len(own))
    assert expected.item() == pytest.approx(scores[model, test], abs=1e-3)
    assert plda.score_trials(enroll, tests).shape == (len(enroll), len(tests))

    scores, frames = load("scores/gmm-ubm.h5"), load("features/test.h5")[test]
    client = load(scores.archive.parents("clients")[0].path)[model]
    assert client.score(frames) - load("models/ubm.h5").score(frames) == pytest.approx(scores[model, test], abs=0.02)


def test_the_front_end_gives_the_frames_of_the_archive(folder, load):
    features = load("features/test.h5")
    id_ = features.ids[3]
    path = next(folder.glob(f"exp/demo/data/audio/*/{id_}.wav"))
    for front_end in (svkit.FrontEnd(folder / "exp/demo/config.yaml"), features.front_end):
        assert np.array_equal(front_end(*soundfile.read(path)), features[id_])
    assert np.array_equal(features.front_end(path), features[id_])
    svk("select-cohort", features.archive.path, folder / "cohort.h5")
    assert np.array_equal(svkit.load(folder / "cohort.h5").front_end(path), features[id_])
    assert features.front_end(np.zeros(8000), 8000).shape == (0, features[id_].shape[1])
    assert len(features[features.ids]) == len(features.frames)


def test_archives_are_mappings_that_name_what_they_lack(folder, load):
    vectors, scores = load("vectors/anchor/test.h5"), load("scores/dm-vze.h5")
    assert np.array_equal(np.stack([*vectors.values()]), np.asarray(vectors))
    assert "nobody" not in vectors
    assert vectors.get("nobody") is None
    with pytest.raises(KeyError, match="It spells 'CLIENT02-S4-1' as"):
        vectors["CLIENT02-S4-1"]
    for trial in [("client01", "nobody"), ("zzz", "zzz"), "client01"]:
        with pytest.raises(svkit.UserError, match="trial"):
            scores[trial]
    frame = scores.to_frame(folder / "exp/demo/data/trials")
    assert frame.equals(scores.to_frame())
    assert all(scores[model, test] == score for model, test, score in frame[::37, :3].rows())
    assert scores.evaluate()["hter"] == load(".").filter(system="dm-vze")["hter"].item()
    other = load("models/anchors.h5")
    assert all(isinstance(array, np.ndarray) for array in other.values())
    assert "ids" in other


def test_importing_svkit_imports_nothing_else():
    code = "import sys; before = set(sys.modules); import svkit; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} <= {"svkit", "importlib", "warnings"}
    assert sorted(svkit.__all__) == sorted(svkit._MODULES)
    assert all(getattr(svkit, name).__doc__ for name in svkit.__all__)
