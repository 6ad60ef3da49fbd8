"""Score normalisation and calibration, as stages."""

import numpy as np
import pytest

from svkit.backend.calibration import Calibration, fit_calibration
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from tests.scored import save_key, save_scores, synthetic_scores
from tests.support import svk

MODELS, TESTS = ["s0", "s1", "s2"], ["s0-1", "s1-1", "s1-2", "s2-1"]


def read(path):
    scores = Archive.open(path).get(Scores)
    pairs = zip(scores.models.ids[scores.model_index], scores.tests.ids[scores.test_index], strict=True)
    return dict(zip(pairs, scores.scores, strict=True))


@pytest.fixture
def cohorts(tmp_path):
    """Raw, Z and T scores. The cohorts cover more than the trials do, and each has a member without speech."""
    rng = np.random.default_rng(0)
    raw = {(model, test): rng.normal() for model in MODELS[1:] for test in TESTS[1:]}
    z = {(model, f"c{n}-1"): rng.normal(1, 2) if n else -np.inf for model in MODELS for n in range(101)}
    t = {(f"c{n}", test): rng.normal(-1, 3) if n else -np.inf for test in TESTS for n in range(41)}
    raw["s2", "s1-2"] = -np.inf
    for name, scores in {"raw": raw, "z": z, "t": t}.items():
        save_scores(tmp_path / f"{name}.h5", scores)
    return raw, z, t


@pytest.mark.parametrize(
    ("kept", "share"), [({"z": 100}, 1), ({"t": 40}, 1), ({"z": 100, "t": 40}, 1), ({"z": 30, "t": 20}, 0.3)]
)
def test_z_t_s_and_adaptive_s_norm_match_a_loop(tmp_path, cohorts, kept, share):
    raw, z, t = cohorts
    flags = [f"--{side}-scores={side}.h5" for side in kept]
    svk("normalize-scores", "raw.h5", "out.h5", "--top-share", share, *flags, cwd=tmp_path)
    normalised = read(tmp_path / "out.h5")
    for (model, test), score in raw.items():
        own = {"z": [s for (m, _), s in z.items() if m == model], "t": [s for (_, u), s in t.items() if u == test]}
        highest = [sorted(own[side])[-count:] for side, count in kept.items()]
        assert normalised[model, test] == pytest.approx(np.mean([(score - np.mean(h)) / np.std(h) for h in highest]))


def test_a_cohort_for_the_other_side_is_refused(tmp_path, cohorts):
    error = svk("normalize-scores", "raw.h5", "out.h5", "--z-scores", "t.h5", cwd=tmp_path, status=2).stderr
    assert "no cohort scores for 2 models" in error


def test_each_group_is_calibrated_on_the_other_groups_speakers_alone(tmp_path):
    systems = [synthetic_scores(seed=0), synthetic_scores(1.0, seed=1)]
    paths = [save_scores(tmp_path / f"{number}.h5", scores) for number, scores in enumerate(systems)]
    svk("calibrate", *paths, save_key(tmp_path / "trials", systems[0]), tmp_path / "out.h5")
    fused, models = read(tmp_path / "out.h5"), Archive.open(paths[0]).get(Scores).models

    columns = np.array([[scores[pair] for scores in systems] for pair in fused])
    speakers = np.array([(model, test.split("-")[0]) for model, test in fused])
    is_target, values = speakers[:, 0] == speakers[:, 1], np.array(list(fused.values()))
    for group in ("dev", "eval"):
        inside = np.isin(speakers, models.ids[models.groups == group])
        others = ~inside.any(axis=1)
        expected = fit_calibration(columns[others], is_target[others])(columns)
        np.testing.assert_allclose(values[inside[:, 0]], expected[inside[:, 0]], atol=1e-5)
    overall = Archive.open(tmp_path / "out.h5").get(Calibration, "calibration")
    np.testing.assert_allclose(overall.weights, fit_calibration(columns, is_target).weights, atol=1e-5)
