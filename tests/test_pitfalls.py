"""Faults that users of other speaker-verification tools have met, where no single part's tests cover them."""

import os
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from svkit.engine.job import Job
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.stages.models import train_ubm
from svkit.training import ubm
from svkit.training.settings import UbmSettings
from tests.sounds import data_dir, speech
from tests.support import ROOT, save_features, svk, synthetic_speech


def test_the_memory_of_training_does_not_grow_with_the_frames(tmp_path):
    def peak(utterances):
        path = save_features(tmp_path / "feats.h5", synthetic_speech("s", utterances, 1, 20_000, 20))
        settings, given = UbmSettings(gaussians=4, passes=1), {"feats": [path], "ubm": tmp_path / "ubm.h5"}
        tracemalloc.start()
        try:
            train_ubm.run.execute(Job("train-ubm", threads=1, quiet=True), settings, given)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernels
    assert peak(40) < 1.2 * peak(4)


def test_the_size_of_a_block_does_not_change_the_model(tmp_path):
    features = Features.open(Archive.open(save_features(tmp_path / "feats.h5", synthetic_speech("s", 5, 3, 900))))

    def trained(frames):
        job, slices = Job("train-ubm", threads=1, quiet=True), features.slices(frames=frames)
        settings = UbmSettings(gaussians=8, passes=1)
        return ubm.finish(job, slices, ubm.start(job, slices, settings), settings).gmm

    small, large = trained(700), trained(50_000)
    np.testing.assert_allclose(small.means, large.means, atol=1e-5)
    np.testing.assert_allclose(small.variances, large.variances, rtol=1e-5)


def test_four_jobs_at_once_each_with_more_threads_than_utterances(tmp_path):
    feats = save_features(tmp_path / "feats.h5", synthetic_speech("s", 1, 2))
    models = [tmp_path / f"ubm{number}.h5" for number in range(4)]
    with ThreadPoolExecutor(len(models)) as pool:
        list(pool.map(lambda model: svk("train-ubm", feats, model, "--gaussians", 8, "--threads", 16), models))
    assert len({Archive.open(model).digest for model in models}) == 1
    assert np.isfinite(Archive.open(models[0]).get(GMM, "ubm").means).all()


def test_without_the_optional_packages_the_numbers_are_the_same_or_the_error_is_clear(tmp_path):
    data = data_dir(tmp_path / "data", {"a-1": speech(250), "b-1": speech()})  # two tasks
    for package in ("distributed", "dask_jobqueue"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    bare = os.environ | {"PYTHONPATH": str(tmp_path)}
    svk("extract-features", data, tmp_path / "full.h5")
    svk("extract-features", data, tmp_path / "bare.h5", env=bare)
    assert Archive.open(tmp_path / "full.h5").digest == Archive.open(tmp_path / "bare.h5").digest
    cluster = ["--cluster", ROOT / "conf/cluster/local.yaml"]
    assert "needs Dask" in svk("extract-features", data, tmp_path / "no.h5", *cluster, env=bare, status=2).stderr


def test_a_stage_that_fails_inside_a_pipeline_stops_the_recipe(tmp_path):
    recipe = tmp_path / "run.sh"
    recipe.write_text('source "$1/recipes/steps/common.sh"\nsvk evaluate missing missing | cat\necho "EER: "\n')
    done = subprocess.run(["bash", recipe, ROOT], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "missing" in done.stderr
