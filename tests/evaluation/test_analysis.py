import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from svkit.errors import UserError
from svkit.evaluation import metrics
from svkit.evaluation.bayes import LOG_ODDS, bayes_errors
from svkit.evaluation.costs import PRESETS, Costs, parse_costs
from svkit.evaluation.maps import map_points
from svkit.evaluation.mistakes import Mistakes, by_speaker, confused_pairs
from svkit.evaluation.primary import primary_costs
from svkit.evaluation.results import measure, primary_columns
from svkit.evaluation.roc import roc
from svkit.evaluation.trials import Scored
from svkit.report.axes import DetAxes, parse_range
from svkit.report.ordering import durations, natural_key
from svkit.report.plots.det import det_figure, probit

NAMES = np.array(list("abcdef"))
seeded = settings(max_examples=20, deadline=None, derandomize=True)


def random_trials(seed):
    """With ties and a trial without speech. The last partition has no non-targets, as with NIST's same number."""
    rng = np.random.default_rng(seed)
    speakers = rng.integers(len(NAMES), size=(2, 150)).astype(np.int32)
    is_target = speakers[0] == speakers[1]
    scores = np.append(-np.inf, (3 * rng.normal(size=149) + 5 * is_target[1:]).round())
    return Scored(scores, is_target, speakers, partitions=rng.integers(3 + is_target))


@seeded
@given(st.integers(0, 1000), st.sampled_from(["sre16", "sre21", "voxsrc"]))
def test_the_primary_cost_is_the_plans_formula(seed, preset):
    trials, costs = random_trials(seed), PRESETS[preset]

    def cost(beta, threshold):
        rates = {True: [], False: []}
        for partition in range(4):
            for is_target, found in rates.items():
                own = trials.scores[(trials.partitions == partition) & (trials.is_target == is_target)]
                found += [np.mean((own >= threshold) != is_target)] if len(own) else []
        return np.mean(rates[True]) + beta * np.mean(rates[False])

    betas = {"sre16": (99, 199), "sre21": (99, 19), "voxsrc": (19,)}[preset]
    lowest = np.mean([min(cost(beta, threshold) for threshold in [*set(trials.scores), np.inf]) for beta in betas])
    actual = np.mean([cost(beta, math.log(beta)) for beta in betas])
    assert primary_costs(trials, costs)[:2] == pytest.approx((lowest, actual))


def test_without_partitions_the_primary_cost_is_the_mean_of_two_dcfs():
    trials = Scored(*(getattr(random_trials(1), name) for name in ("scores", "is_target")))
    rows = [measure("", trials, Costs(1, 1, prior)) for prior in (0.01, 0.005)]
    expected = {f"{kind}_cprimary": np.mean([getattr(row, f"{kind}_dcf") for row in rows]) for kind in ("min", "act")}
    assert primary_columns(trials, parse_costs("1,1,0.01,0.005")) == pytest.approx(expected)
    assert primary_costs(trials, PRESETS["sre16"])[2] == pytest.approx(100 * metrics.interpolated_eer(trials.curve))
    assert not primary_columns(trials, PRESETS["sre06"])
    assert all(parse_costs(costs.text) == costs for costs in PRESETS.values())


@seeded
@given(st.integers(0, 1000))
def test_the_blame_is_that_of_a_plain_loop(seed):
    trials = random_trials(seed)
    mistakes, result = Mistakes.of(trials), measure("", trials, PRESETS["sre06"])
    blame, pairs = Counter(), Counter()
    for model, test in NAMES[trials.speakers[:, mistakes.rows].T].tolist():
        for speaker in (model, test):
            blame[speaker] += 0.5 / (result.targets if model == test else result.nontargets)
        pairs[min(model, test), max(model, test)] += model != test
    rows = by_speaker(mistakes, trials, NAMES, 99)
    assert {r["speaker"]: r["share"] for r in rows} == pytest.approx(
        {s: 100 * b / blame.total() for s, b in blame.items()}
    )
    assert [row["share"] for row in rows] == sorted((row["share"] for row in rows), reverse=True)
    assert sum(row["misses"] for row in rows) == result.eer_misses
    assert sum(row["false_alarms_as_test"] for row in rows) == result.eer_false_alarms
    found = confused_pairs(mistakes, trials, NAMES, 99)
    assert {(row["speaker"], row["other"]): row["false_alarms"] for row in found} == +pairs
    for among, sign in ((trials.is_target, 1), (~trials.is_target, -1)):
        worst = sign * trials.scores[mistakes.rows[mistakes.worst(trials.is_target, sign > 0, 3)]]
        assert worst.tolist() == np.sort(sign * trials.scores[among])[: len(worst)].tolist()


def test_several_systems_rank_first_the_trial_that_all_get_wrong():
    is_target = np.arange(8) < 4
    systems = [
        Scored(np.array(scores, float), is_target) for scores in ([0, -1, 9, 9, 1, 2, 3, 4], [0, 9, 9, -1, 1, 2, 3, 4])
    ]
    mean = Mistakes.mean([Mistakes.of(trials) for trials in systems])
    worst = mean.worst(is_target, True, 3)
    assert (mean.rows[worst].tolist(), mean.weights[worst].tolist()) == ([0, 1, 3], [1, 0.5, 0.5])


def test_the_bayes_errors_are_the_dcfs_at_each_prior():
    trials = random_trials(0)
    errors = bayes_errors(trials)
    for point in (3, 57, 101, 158):
        result = measure("", trials, Costs(1, 1, 1 / (1 + math.exp(-LOG_ODDS[point]))))
        assert (errors.actual[point], errors.minimum[point]) == pytest.approx((result.act_dcf, result.min_dcf))


@pytest.mark.parametrize(
    "names",
    [
        ["2s", "5s", "10s", "120s"],
        ["snr=-10dB", "snr=-5dB", "snr=0dB", "snr=5dB", "snr=10dB"],
        ["1e-05", "0.001", "0.25", "0.5", "10"],
        ["room-2", "Room-3", "room-10"],
        durations(np.array([0, 1, 2.9, 7, 10, 100, 9000])).tolist(),
    ],
)
def test_names_sort_naturally(names):
    assert sorted(sorted(names), key=natural_key) == names


@pytest.mark.parametrize("separation", [0, 2, 4, 6.5])
def test_the_axes_follow_the_curve(separation):
    rng = np.random.default_rng(0)
    curve = roc(rng.normal(separation, 1, 50_000), rng.normal(0, 1, 50_000))
    (axes,) = det_figure({"one": curve}, PRESETS["sre06"]).axes
    for low, high in (axes.get_xlim(), axes.get_ylim()):
        assert low < probit(metrics.eer(curve)) < high < probit(metrics.eer(curve)) + 2.5


def test_the_axes_can_be_chosen():
    chosen = DetAxes(parse_range("0.3, 15%", "x"), (1, 50), "FAR", "FRR")
    (axes,) = det_figure({"one": roc([2, 4], [1, 3])}, PRESETS["sre06"], chosen=chosen).axes
    assert axes.get_xlim() == pytest.approx(probit([0.003, 0.15]))
    assert [label.get_text() for label in axes.get_yticklabels()] == ["1", "2", "5", "10", "20", "40", "50"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("FAR", "FRR")
    for text in ("40,1", "0,40", "5", "a,b", "nan,1"):
        with pytest.raises(UserError, match="x-range: expected two percentages"):
            parse_range(text, "x-range")


@pytest.mark.parametrize("shape", [(30, 7), (7, 30)])
def test_the_map_is_scikit_learns_pca(shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    assert np.abs(map_points(vectors, "pca")) == pytest.approx(np.abs(PCA(2).fit_transform(vectors)))


@pytest.mark.parametrize("make", [lambda: roc([], [1]), lambda: roc([1], [2, np.nan]), lambda: Costs(1, 1, 1.5)])
def test_wrong_values_are_refused(make):
    with pytest.raises(UserError):
        make()


def test_a_thinned_curve_keeps_its_hull():
    rng = np.random.default_rng(0)
    curve = roc(rng.normal(1, 1, 30_000), rng.normal(0, 1, 50_000))
    assert len(curve.thinned().thresholds) < len(curve.thresholds) / 10
    assert curve.thinned().hull().same_as(curve.hull())
