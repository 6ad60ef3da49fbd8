import numpy as np
import pytest

from svkit.evaluation import bootstrap, metrics
from svkit.evaluation.costs import PRESETS
from svkit.evaluation.results import differences, measure
from svkit.evaluation.roc import roc
from svkit.evaluation.trials import Scored
from tests.evaluation.simulation import coverage, simulated

COSTS = PRESETS["sre06"]


def test_resamples_equal_repeating_the_trials_of_each_drawn_speaker(monkeypatch):
    monkeypatch.setattr(bootstrap, "_widened", lambda values, _: values)
    trials = simulated(np.random.default_rng(0), 9, 7)
    trials = trials.with_scores(np.where(np.arange(len(trials.scores)) % 31, trials.scores.round(1), -np.inf))
    resampled = bootstrap.resample(trials, COSTS, 20, seed=3)
    models, tests = trials.speakers
    for index, draws in enumerate(np.random.default_rng(3).multinomial(9, np.full(9, 1 / 9), 20)):
        times = draws[models] * np.where(models == tests, 1, draws[tests])
        scores, is_target = np.repeat(trials.scores, times), np.repeat(trials.is_target, times)
        curve = roc(scores[is_target], scores[~is_target])
        assert resampled.eer[index] == pytest.approx(metrics.eer(curve))
        assert resampled.min_dcf[index] == pytest.approx(metrics.min_dcf(curve, COSTS))


def test_thinning_the_thresholds_hardly_moves_a_resample(monkeypatch):
    trials = simulated(np.random.default_rng(0), 30, 150)
    assert len(trials.curve.outer_corners().thresholds) > bootstrap.MAX_THRESHOLDS
    thinned = bootstrap.resample(trials, COSTS, 100, seed=0)
    monkeypatch.setattr(bootstrap, "MAX_THRESHOLDS", 10**6)
    exact = bootstrap.resample(trials, COSTS, 100, seed=0)
    assert np.abs(thinned.eer - exact.eer).max() < 0.05 * exact.eer.std()
    assert np.abs(thinned.min_dcf - exact.min_dcf).max() < 0.05 * exact.min_dcf.std()


def test_intervals_cover_the_truth_and_equal_systems_are_seldom_called_different():
    eer, min_dcf, different = coverage(speakers=40, experiments=200, resamples=250)
    assert 0.88 <= eer <= 0.99
    assert 0.88 <= min_dcf <= 0.99
    assert different <= 0.1


def test_pairing_finds_a_difference_that_the_two_intervals_hide():
    good = simulated(np.random.default_rng(1), 40, 10)
    runs = {}
    for name, trials in {"good": good, "worse": good.with_scores(good.scores - 0.2 * good.is_target)}.items():
        resampled = bootstrap.resample(trials, COSTS, 500, seed=0)
        runs[name] = measure(name, trials, COSTS, resampled), resampled
    assert runs["worse"][0].eer < runs["good"][0].eer_high
    assert [row["better"] for row in differences(runs["worse"], runs["good"])] == ["good", "good"]
    assert [(row["p"], row["better"]) for row in differences(runs["good"], runs["good"])] == [(1, None)] * 2


def test_too_few_speakers_give_no_interval():
    assert bootstrap.resample(simulated(np.random.default_rng(0), 4, 10), COSTS, 100, seed=0) is None


def test_the_threads_do_not_change_the_resamples():
    rng = np.random.default_rng(0)
    speakers = rng.integers(8, size=(2, 400))
    trials = Scored(rng.normal(size=400) + (speakers[0] == speakers[1]), speakers[0] == speakers[1], speakers)
    one, several = (bootstrap.resample(trials, PRESETS["sre06"], 1100, threads=threads) for threads in (1, 3))
    assert len(one.eer) == 1100
    assert np.array_equal(one.eer, several.eer)
