"""`best` and the baselines as they are shipped, on a slice of real speech."""

import numpy as np
import pytest
import soundfile
import soxr

import svkit
from svkit.experiment.plan import Plan
from svkit.lists.datadir import read_data_dir
from svkit.lists.text import write_rows
from tests.sounds import copy_lists, data_dir
from tests.support import SHARED, needs_shared

# EERs in percent. Each bound is about two of the 96 target trials above what the slice gives.
MOST = {"best": 3.0, "gmm-ubm": 3.5, "supervector-nap": 4.5, "ivector-cosine": 9.0, "ivector-plda": 9.0}


@needs_shared("corpora/open-8k")
@pytest.mark.slow
def test_the_error_rates_on_real_speech(tmp_path):
    corpus, kept = SHARED / "corpora/open-8k", {}
    for name, step, count in [("background", 2, 8), ("enroll", 4, 5), ("test", 4, 6)]:
        speakers = list(read_data_dir(corpus / "protocol" / name, corpus).speakers().values())[::step]
        kept[name] = [utterance for own in speakers for utterance in own[:count]]
        copy_lists(kept[name], tmp_path / name)
    clients = sorted({u.speaker for u in kept["enroll"]})
    trials = [(own, u.id, "target" if own == u.speaker else "nontarget") for own in clients for u in kept["test"]]
    write_rows(tmp_path / "trials", trials)
    write_rows(tmp_path / "spk2group", [(own, ("dev", "eval")[row % 2]) for row, own in enumerate(clients)])

    results = svkit.run_experiment(tmp_path, tmp_path / "exp", systems="best,ivector", threads=1)
    found = dict(results.select("system", "eer").rows())
    assert found.keys() == MOST.keys()
    assert all(found[name] <= most for name, most in MOST.items()), found


def noise_corpus(folder, source_rate, rate, exception=None):
    for name in ("background", "enroll", "test"):
        (folder / name).mkdir()
        sources = {}
        for row in range(40 if name == "test" else 2):
            own = exception if exception and (name, row) == ("test", 1) else rate
            noise = np.random.default_rng(row).normal(0, 0.1, source_rate // 4)
            sources[f"{name}-{row:02}"] = path = folder / name / f"{row}.wav"
            soundfile.write(path, soxr.resample(noise, source_rate, own), own)
        data_dir(folder / name, sources)
    (folder / "trials").touch()


def planned_rates(plan):
    nodes = plan.design().graph.nodes.values()
    return {node.settings["sample-rate"] for node in nodes if node.stage.name == "extract-features"}


@pytest.mark.parametrize(
    ("corpus", "rate"),
    [
        ((16000, 16000), 16000),
        ((44100, 44100), 16000),
        ((8000, 8000), 8000),
        ((8000, 16000), 8000),
        ((16000, 16000, 8000), 8000),
    ],
)
def test_best_takes_the_wide_band_only_if_all_the_audio_has_it_and_remembers(tmp_path, corpus, rate):
    noise_corpus(tmp_path, *corpus)
    plan = Plan.new(tmp_path / "exp", tmp_path, systems="best").save()
    assert planned_rates(plan) == {rate}
    assert planned_rates(Plan.new(tmp_path / "exp", tmp_path, systems="gmm-ubm")) == {8000}
    for path in tmp_path.glob("*/*.wav"):
        path.unlink()
    assert planned_rates(plan) == {rate}
