"""Error rates and costs, as fractions: `eer(roc(targets, nontargets))`, `cllr(targets, nontargets)`.

A score of -inf marks a trial without speech. It ranks lowest, and says nothing as a likelihood ratio.
"""

from typing import Any

import numpy as np

from svkit.evaluation.costs import EQUAL_COSTS, Costs
from svkit.evaluation.roc import Roc, roc

ROUNDING = 1e-14
BLOCK = 1 << 13  # scores whose temporaries stay in the cache


def eer(curve: Roc) -> Any:
    """Where the convex hull of the `curve` meets the diagonal: one value, or one for each resample.

    A chord across the diagonal is moved to the point furthest below it, until it is an edge of the hull.
    """
    x, y = np.atleast_2d(curve.p_fa), np.atleast_2d(curve.p_miss)
    rows = np.arange(len(x))
    a, b = np.zeros_like(rows), np.full_like(rows, -1)
    while True:
        rise, run = y[rows, b] - y[rows, a], x[rows, a] - x[rows, b]
        prior = (run / (rise + run))[:, None]
        errors = prior * y + (1 - prior) * x  # the same all along the chord, and so on the diagonal
        best = errors.argmin(axis=1)
        moved = errors[rows, best] < errors[rows, a] - ROUNDING
        if not moved.any():
            return errors[rows, a].reshape(curve.misses.shape[:-1])[()]
        above = y[rows, best] > x[rows, best]
        a, b = np.where(moved & ~above, best, a), np.where(moved & above, best, b)


def interpolated_eer(curve: Roc) -> float:
    """Where straight lines between neighbouring points of the `curve` meet the diagonal."""
    return float(np.interp(0, curve.p_miss - curve.p_fa, curve.p_miss))


def kaldi_eer(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """The share of `targets` before the first that beats the score of the same rank from the top of `nontargets`."""
    ranks = np.arange(len(targets))
    beats = np.sort(targets) > np.sort(nontargets)[::-1][ranks * len(nontargets) // len(targets)]
    beats[-1] = True
    return int(beats.argmax()) / len(targets)


def min_dcf(curve: Roc, costs: Costs) -> Any:
    """The lowest normalised DCF at these `costs` along the `curve`: one value, or one for each resample."""
    return costs.dcf(curve.p_miss, curve.p_fa).min(axis=-1)


def min_hter(curve: Roc) -> float:
    """The lowest mean of the two error rates along the `curve`."""
    return float(min_dcf(curve, EQUAL_COSTS)) / 2


def cheapest_point(curve: Roc, costs: Costs) -> int:
    """The place on the `curve` where the DCF at these `costs` is lowest."""
    return int(costs.dcf(curve.p_miss, curve.p_fa).argmin())


def errors_at(targets: np.ndarray, nontargets: np.ndarray, threshold: float) -> tuple[int, int]:
    """How many scores of `targets` are below the `threshold`, and how many of `nontargets` are not."""
    return int(np.count_nonzero(targets < threshold)), int(np.count_nonzero(nontargets >= threshold))


def cllr(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """The cost, in bits, of reading the scores of `targets` and `nontargets` as natural-log likelihood ratios."""
    return (_mean_log_loss(-np.asarray(targets, float)) + _mean_log_loss(np.asarray(nontargets, float))) / 2


def min_cllr(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """Cllr of `targets` and `nontargets` after the best monotone calibration: each edge of the hull gets its slope."""
    spoken = [scores[scores > -np.inf] for scores in map(np.asarray, (targets, nontargets))]
    silent = 2 - len(spoken[0]) / len(targets) - len(spoken[1]) / len(nontargets)  # one bit each
    if not all(map(len, spoken)):
        return silent / 2
    hull = roc(*spoken).hull()
    shares = np.stack([np.diff(hull.misses) / len(targets), -np.diff(hull.false_alarms) / len(nontargets)])
    posteriors = np.where(shares > 0, shares / shares.sum(axis=0), 1)
    return float(silent - (shares * np.log2(posteriors)).sum()) / 2


def _mean_log_loss(wrong: np.ndarray) -> float:
    """The mean of log2(1 + e^x), without overflow."""
    total = 0.0
    for block in np.split(wrong, range(BLOCK, len(wrong), BLOCK)):
        x = np.where(np.isinf(block), 0, block)
        total += (np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))).sum()
    return float(total / len(wrong) / np.log(2))
