"""A row of results. Its fields are the columns of results.tsv and the keys of `svk evaluate --json`."""

from dataclasses import dataclass

import numpy as np

from svkit.evaluation import metrics
from svkit.evaluation.bootstrap import LEVEL, Resampled, interval, p_value, rate_interval
from svkit.evaluation.costs import EQUAL_COSTS, Costs
from svkit.evaluation.false_accepts import measured_threshold
from svkit.evaluation.primary import primary_costs
from svkit.evaluation.thresholds import equal_error_threshold
from svkit.evaluation.trials import Scored

EER_RULES = ("hull", "interpolated", "kaldi")

Row = dict[str, str | int | float | None]


@dataclass
class Result:
    """Rates are in percent, and DCFs are normalised unless they are `raw`. None is what the trials cannot give."""

    system: str
    targets: int
    nontargets: int
    eer: float | None = None
    eer_low: float | None = None
    eer_high: float | None = None
    min_dcf: float | None = None
    min_dcf_low: float | None = None
    min_dcf_high: float | None = None
    min_dcf_raw: float | None = None
    act_dcf: float | None = None
    act_dcf_raw: float | None = None
    cllr: float | None = None
    min_cllr: float | None = None
    hter: float | None = None
    min_hter: float | None = None
    no_speech_targets: int = 0
    no_speech_nontargets: int = 0
    eer_misses: int | None = None
    eer_false_alarms: int | None = None
    min_dcf_misses: int | None = None
    min_dcf_false_alarms: int | None = None
    act_dcf_misses: int | None = None
    act_dcf_false_alarms: int | None = None
    hter_misses: int | None = None
    hter_false_alarms: int | None = None
    min_hter_misses: int | None = None
    min_hter_false_alarms: int | None = None


def measure(system: str, trials: Scored, costs: Costs, resampled: Resampled | None = None) -> Result:
    """Every figure of the `trials` at these `costs`, in a row named `system`. `resampled` gives the intervals."""
    targets, nontargets = trials.targets, trials.nontargets
    row = Result(system, len(targets), len(nontargets))
    row.no_speech_targets = int(np.isneginf(targets).sum())
    row.no_speech_nontargets = int(np.isneginf(nontargets).sum())
    if not trials.has_both_classes:
        return row

    hull = trials.curve.hull()
    cheapest = [metrics.cheapest_point(hull, weights) for weights in (costs, EQUAL_COSTS)]
    counts = [(int(hull.misses[point]), int(hull.false_alarms[point])) for point in cheapest]
    (row.min_dcf_misses, row.min_dcf_false_alarms), (row.min_hter_misses, row.min_hter_false_alarms) = counts
    row.eer = 100 * float(metrics.eer(hull))
    row.eer_misses, row.eer_false_alarms = metrics.errors_at(targets, nontargets, equal_error_threshold(trials))
    row.min_dcf = float(metrics.min_dcf(hull, costs))
    row.min_dcf_raw = row.min_dcf * costs.normaliser
    row.min_hter = 100 * metrics.min_hter(hull)

    row.act_dcf_misses, row.act_dcf_false_alarms = metrics.errors_at(targets, nontargets, costs.bayes_threshold)
    row.act_dcf = float(costs.dcf(row.act_dcf_misses / row.targets, row.act_dcf_false_alarms / row.nontargets))
    row.act_dcf_raw = row.act_dcf * costs.normaliser
    row.cllr, row.min_cllr = metrics.cllr(targets, nontargets), metrics.min_cllr(targets, nontargets)

    if trials.accepted is not None:
        row.hter_misses = int(np.count_nonzero(trials.is_target & ~trials.accepted))
        row.hter_false_alarms = int(np.count_nonzero(~trials.is_target & trials.accepted))
        row.hter = 50 * (row.hter_misses / row.targets + row.hter_false_alarms / row.nontargets)
    if resampled:
        row.eer_low, row.eer_high = rate_interval(100 * resampled.eer, row.eer, most=50.0)
        row.min_dcf_low, row.min_dcf_high = rate_interval(resampled.min_dcf, row.min_dcf, most=1.0)
    return row


def brief(trials: Scored, costs: Costs) -> Row:
    """Only the counts, the EER and minDCF of the `trials` at these `costs`."""
    hull = trials.curve.hull() if trials.has_both_classes else None
    return {
        "targets": len(trials.targets),
        "nontargets": len(trials.nontargets),
        "eer": None if hull is None else 100 * float(metrics.eer(hull)),
        "min_dcf": None if hull is None else float(metrics.min_dcf(hull, costs)),
    }


def differences(first: tuple[Result, Resampled], second: tuple[Result, Resampled]) -> list[Row]:
    """The paired test: a row for the EER and one for minDCF. `first` and `second` must share their resamples."""
    rows: list[Row] = []
    for metric, scale in (("eer", 100), ("min_dcf", 1)):
        values = [getattr(result, metric) for result, _ in (first, second)]
        gaps = (scale * (getattr(first[1], metric) - getattr(second[1], metric))).round(12)
        (low, high), p = interval(gaps), p_value(gaps)
        lower = (first if high + low < 0 else second)[0].system
        rows.append(
            {
                "metric": metric,
                "first": first[0].system,
                "second": second[0].system,
                "first_value": values[0],
                "second_value": values[1],
                "difference": values[0] - values[1],
                "low": low,
                "high": high,
                "p": p,
                "better": lower if p < 1 - LEVEL else None,
            }
        )
    return rows


def other_eer(trials: Scored, rule: str) -> Row:
    """The column that the EER of the `trials` by `rule`, one of EER_RULES, adds. The hull adds none."""
    if rule == "hull":
        return {}
    if not trials.has_both_classes:
        return {f"eer_{rule}": None}
    if rule == "kaldi":
        return {"eer_kaldi": 100 * metrics.kaldi_eer(trials.targets, trials.nontargets)}
    return {"eer_interpolated": 100 * metrics.interpolated_eer(trials.curve)}


def at_false_accepts(trials: Scored, rate: float | None) -> Row:
    """The columns that a `rate` of false accepts adds: its threshold on the `trials`, and the errors there."""
    if rate is None:
        return {}
    threshold = measured_threshold(trials.nontargets, rate) if trials.has_both_classes else None
    if threshold is None:
        return dict.fromkeys(("threshold", "threshold_miss_rate", "threshold_false_accept_rate"))
    misses, false_alarms = metrics.errors_at(trials.targets, trials.nontargets, threshold)
    return {
        "threshold": threshold,
        "threshold_miss_rate": 100 * misses / len(trials.targets),
        "threshold_false_accept_rate": 100 * false_alarms / len(trials.nontargets),
    }


def primary_columns(trials: Scored, costs: Costs) -> Row:
    """The columns that a second prior in `costs`, or partitions in `trials`, add."""
    if costs.second_prior is None and trials.partitions is None:
        return {}
    values = primary_costs(trials, costs) if trials.has_both_classes else (None, None, None)
    row: Row = dict(zip(("min_cprimary", "act_cprimary", "eer_equalised"), values, strict=True))
    if trials.partitions is None:
        del row["eer_equalised"]
    return row
