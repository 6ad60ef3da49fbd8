"""Whatever has run in a folder before, a system gets the scores of a clean run, or the run stops and says why."""

import json
import random
import shutil

import numpy as np
import pytest

from svkit.errors import UserError
from svkit.experiment.plan import Options, Plan
from svkit.experiment.run import Runner
from svkit.io.archive import Archive

SCORERS = {
    "gmm": {"train-clients": {"method": ["em", "map"]}},
    "distance": {"estimate-norm": {"chain": ["none", "VZ,E"]}, "vectors": ["anchor", "supervector"]},
    "svm": {"estimate-norm": {"chain": ["SHIFT", "E"]}, "train-svm": {"c": [0.01, 1]}, "score-norm": ["none", "z"]},
}
ANY = {"train-ubm": {"gaussians": [2, 4]}, "transform-features": {"normalize": ["none", "mean-variance"]}}


def some(rng, choices):
    chosen = {key: value for key, value in choices.items() if rng.random() < 0.5}
    return {key: some(rng, value) if isinstance(value, dict) else rng.choice(value) for key, value in chosen.items()}


def random_system(rng):
    scorer = rng.choice(list(SCORERS))
    system = {"scorer": scorer, **some(rng, SCORERS[scorer] | ANY)}
    return system | ({"select-cohort": {"share": rng.choice([0.4, 0.6])}} if system.get("score-norm") == "z" else {})


def scores(exp, corpus, config, systems, first=0, threads=1):
    config = config | {"train-clients": {"gaussians": 2}, "estimate-norm": {"chain": "SHIFT"}}
    exp.with_suffix(".yaml").write_text(json.dumps(config))
    plan = Plan.new(exp, corpus, exp.with_suffix(".yaml"), ",".join(systems)).save()
    Runner(plan, Options(first, 6, threads)).run()
    return {name: Archive.open(exp / f"scores/{name}.h5").read("scores") for name in systems}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_configs_orders_and_stages(corpus, tmp_path, seed):
    rng, data, finished, stopped = random.Random(seed), shutil.copytree(corpus, tmp_path / "data"), 0, 0
    config = {"train-ubm": {"gaussians": 4, "passes": 1}, "systems": {name: random_system(rng) for name in "abc"}}
    for turn in range(8):
        systems, first = rng.sample("abc", rng.randint(2, 3)), rng.choice([0, rng.randint(1, 6)]) if turn else 0
        try:
            got = scores(tmp_path / "exp", data, config, systems, first, threads=rng.randint(1, 3))
        except UserError as error:
            assert first > 1
            assert "Start at --stage" in str(error) or "no such file" in str(error)  # noqa: PT017
            stopped += 1
        else:
            for name in systems:
                alone = scores(tmp_path / f"clean-{turn}-{name}", data, config, [name])
                np.testing.assert_array_equal(got[name], alone[name])
            finished += 1

        change = rng.choice(["system", "system", "section", "list", "delete"])
        if change == "system":
            config["systems"][rng.choice("abc")] = random_system(rng)
        elif change == "section":
            config["train-ubm"]["seed"] = turn
        elif change == "list":
            (data / "background/spk2utt").unlink(missing_ok=True)
            rows = [line.split() for line in (data / "background/utt2spk").read_text().splitlines()]
            rows[turn][1] = rows[-1][1]
            (data / "background/utt2spk").write_text("".join(f"{name} {speaker}\n" for name, speaker in rows))
        else:
            rng.choice(sorted((tmp_path / "exp").rglob("*.h5"))).unlink()
    assert finished >= 3


def test_skipped_archives_and_audio_may_be_gone_but_not_changed(corpus, tmp_path):
    data, exp = shutil.copytree(corpus, tmp_path / "data"), tmp_path / "exp"
    for listing in data.glob("*/wav.scp"):
        listing.write_text(listing.read_text().replace(str(corpus), str(data)))
    config = {"train-ubm": {"gaussians": 2, "passes": 1}, "systems": {"a": {"scorer": "distance"}}}
    before = scores(exp, data, config, ["a"])
    for folder in (data / "audio", exp / "features", exp / "scores"):
        shutil.rmtree(folder)
    np.testing.assert_array_equal(scores(exp, data, config, ["a"], first=5)["a"], before["a"])

    with pytest.raises(UserError, match=r"type changed from mfcc to plp\. Start at --stage 1"):
        scores(exp, data, config | {"extract-features": {"type": "plp"}}, ["a"], first=5)
    (data / "test/utt2channel").write_text((data / "test/utt2spk").read_text())
    with pytest.raises(UserError, match=r"test\.h5 is out of date: DATA changed"):
        scores(exp, data, config, ["a"], first=5)
