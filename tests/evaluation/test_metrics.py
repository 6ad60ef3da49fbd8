import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr as llreval_cllr
from llreval.cllr import min_cllr as llreval_min_cllr
from llreval.pav_rocch import PAV, ROCCH

from svkit.errors import UserError
from svkit.evaluation import metrics
from svkit.evaluation.costs import EQUAL_COSTS, PRESETS, Costs, parse_costs
from svkit.evaluation.results import measure
from svkit.evaluation.roc import roc
from svkit.evaluation.thresholds import fit_threshold, held_out_decisions
from svkit.evaluation.trials import Scored

SRE06 = PRESETS["sre06"]
tied_scores = st.lists(st.integers(-4, 4).map(float) | st.just(-np.inf), min_size=1, max_size=25).map(np.array)


def scored(targets, nontargets):
    return Scored(np.array([*targets, *nontargets], float), np.arange(len(targets) + len(nontargets)) < len(targets))


@pytest.mark.parametrize(
    ("targets", "nontargets", "kaldi", "interpolated", "hull", "min_dcf"),
    [
        ([3, 4], [1, 2], 0, 0, 0, 0),
        ([2, 4], [1, 3], 1 / 2, 1 / 2, 1 / 4, 1 / 2),
        ([2, 4, 6], [0, 1, 3, 5], 1 / 3, 1 / 3, 2 / 7, 2 / 3),
        ([1, 2, 2, 3], [0, 1, 2, 2], 1 / 2, 3 / 8, 3 / 8, 3 / 4),
        ([0, 0, 0, 0], [0, 0, 0, 0], 3 / 4, 1 / 2, 1 / 2, 1),
        ([1, 2], [3, 4], 1 / 2, 1, 1 / 2, 1),
        ([0], [1], 0, 1, 1 / 2, 1),
    ],
)
def test_known_values(targets, nontargets, kaldi, interpolated, hull, min_dcf):
    curve = roc(targets, nontargets)
    found = (
        metrics.kaldi_eer(targets, nontargets),
        metrics.interpolated_eer(curve),
        metrics.eer(curve),
        metrics.min_dcf(curve, SRE06),
    )
    assert found == pytest.approx((kaldi, interpolated, hull, min_dcf), abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_llreval_on_scores_with_ties(seed):
    rng = np.random.default_rng(seed)
    targets, nontargets = (rng.normal(mean, 2, rng.integers(5, 3000)).round(seed % 3) for mean in (2, -1))
    trials = scored(targets, nontargets)
    pav = PAV(trials.scores, trials.is_target.astype(int))
    hull, row = ROCCH(pav), measure("system", trials, SRE06)
    # llreval's own EER() is a numerical search, good to 1e-5; its hull is exact.
    p_miss, p_fa = hull.Pmiss_Pfa()
    assert row.eer / 100 == pytest.approx(np.interp(0, p_miss - p_fa, p_miss), abs=1e-9)
    assert row.eer / 100 == pytest.approx(hull.EER(), abs=1e-5)
    prior = 1 / (1 + np.exp(SRE06.bayes_threshold))
    assert row.min_dcf == pytest.approx(hull.Bayes_error_rate(-SRE06.bayes_threshold) / prior, abs=1e-9)
    assert row.min_hter / 100 == pytest.approx(hull.Bayes_error_rate(0.0), abs=1e-9)
    assert row.cllr == pytest.approx(llreval_cllr(targets, nontargets), abs=1e-9)
    assert row.min_cllr == pytest.approx(llreval_min_cllr(pav), abs=1e-9)


@given(tied_scores, tied_scores)
def test_agrees_with_trying_every_threshold(targets, nontargets):
    thresholds = [-np.inf, *range(-4, 6)]
    points = np.array([((targets < t).mean(), (nontargets >= t).mean()) for t in thresholds])
    crossings = [
        (miss_b * fa_a - miss_a * fa_b) / (fa_a - miss_a + miss_b - fa_b)
        for miss_a, fa_a in points
        for miss_b, fa_b in points
        if miss_a <= fa_a and miss_b > fa_b
    ]
    trials = scored(targets, nontargets)
    row, curve = measure("system", trials, SRE06), trials.curve
    assert row.eer / 100 == pytest.approx(min(crossings))
    assert metrics.eer(curve) == pytest.approx(min(crossings))
    assert row.min_dcf == pytest.approx(SRE06.dcf(*points.T).min())
    assert row.min_dcf == pytest.approx(
        SRE06.dcf(row.min_dcf_misses / len(targets), row.min_dcf_false_alarms / len(nontargets))
    )
    assert row.min_hter == pytest.approx(50 * points.sum(axis=1).min())
    gap = abs(row.eer_misses / len(targets) - row.eer_false_alarms / len(nontargets))
    assert gap == pytest.approx(np.abs(points[:, 0] - points[:, 1]).min())
    assert row.min_cllr <= row.cllr + 1e-12
    for point, threshold in enumerate(curve.thresholds):
        assert metrics.errors_at(targets, nontargets, threshold) == (curve.misses[point], curve.false_alarms[point])


def test_cllr_of_no_information_is_one_and_does_not_overflow():
    assert metrics.cllr([0, 0], [0]) == pytest.approx(1)
    assert metrics.cllr([800], [800]) == pytest.approx(400 / np.log(2))


def test_trials_without_speech_rank_lowest_and_count_as_no_evidence():
    row = measure("system", scored([50, 50, 50, -np.inf], [-50, -np.inf]), SRE06)
    assert (row.no_speech_targets, row.no_speech_nontargets, row.min_dcf_misses, row.act_dcf_misses) == (1, 1, 1, 1)
    assert row.cllr == pytest.approx((1 / 4 + 1 / 2) / 2)
    assert row.min_cllr == pytest.approx(row.cllr)


def test_actual_dcf_is_at_the_bayes_threshold():
    assert SRE06.bayes_threshold == pytest.approx(np.log(9.9))
    row = measure("system", scored([2.2, 2.4], [0, 0, 0, 2.3]), SRE06)
    assert row.act_dcf_raw == pytest.approx(0.1 / 2 + 0.99 / 4)
    assert row.act_dcf == pytest.approx(10 * row.act_dcf_raw)


def test_costs_are_a_preset_or_three_numbers():
    assert parse_costs("SRE10") == parse_costs("1, 1, 1e-3") == Costs(1, 1, 0.001)
    for text in ("nist", "1,1", "1,1,1", "-1,1,0.5", "nan,1,0.5", "inf,1,0.5"):
        with pytest.raises(UserError, match="C_MISS,C_FA,P_TARGET"):
            parse_costs(text)


def test_threshold_lies_midway_and_ignores_trials_without_speech():
    assert fit_threshold(scored([3, 5, -np.inf, -np.inf], [0, 1]), EQUAL_COSTS) == 2
    assert fit_threshold(scored([-np.inf], [0, 1]), EQUAL_COSTS) is None
    assert fit_threshold(scored([0], [1]), SRE06) > 1


def test_held_out_threshold_comes_from_the_other_group_alone():
    trials, groups = scored([1, 101], [0, 100]), np.array([0, 1, 0, 1])
    accepted = held_out_decisions(trials, groups, groups)
    row = measure("system", Scored(trials.scores, trials.is_target, accepted=accepted)[groups == 1], SRE06)
    assert (row.hter, row.eer, row.min_hter) == (50, 0, 0)


def test_trials_across_groups_are_decided_but_set_no_threshold():
    trials = scored([10, 10], [0, 0, 6, 6, 7, 7])
    models, tests = np.array([0, 1] * 4), np.array([0, 1, 0, 1, 1, 0, 1, 0])
    assert held_out_decisions(trials, models, tests).tolist() == [True, True, False, False, *[True] * 4]
    assert held_out_decisions(trials, np.zeros(8, int), tests) is None
