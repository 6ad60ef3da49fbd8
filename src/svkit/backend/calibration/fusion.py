"""The weights of a fusion.

Logistic regression would learn them from the few trials near the threshold, which come from a few speakers and do not
foretell the errors of others. Fisher's discriminant learns them from all the trials.
"""

import numpy as np

from svkit.backend.calibration.labelled import Labelled
from svkit.backend.calibration.logistic import RIDGE, regress
from svkit.backend.calibration.model import Calibration

PRIOR_SPEAKERS = 3  # the belief that the systems are uncorrelated is worth so many speakers


def fuse(trials: Labelled, tie: float = 0.0) -> Calibration:
    """The discriminant's ratio, or one system's if that has a lower cost. Each system alone is kept as a spare.

    Args:
        trials: what to learn from.
        tie: as for `discriminant`. Above 0, the discriminant is always taken.
    """

    def cost(line: tuple[np.ndarray, float]) -> float:
        return float(trials.cost(trials.scores @ line[0] + line[1]).sum())

    alone = sorted((straight_line(trials, direction) for direction in np.eye(trials.scores.shape[1])), key=cost)
    if len(alone) == 1:
        return Calibration(*alone[0])
    fused = straight_line(trials, discriminant(trials, tie))
    spares = np.array([[*weights, offset] for weights, offset in alone])
    return Calibration(*(fused if tie else min(fused, alone[0], key=cost)), spares=spares)


def discriminant(trials: Labelled, tie: float = 0.0) -> np.ndarray:
    """The w that minimises wᵀS w / 2 − wᵀd, with no system counted against its own evidence.

    d is the difference between the classes' means, and S the mean of their covariances.

    Args:
        trials: what to learn from.
        tie: how firmly the standardised systems hold to equal weights. Its pull fades as trials are added.
    """
    from scipy.optimize import nnls

    scores, scale = _standardised(trials.scores, trials.cost.shares)
    targets, nontargets = scores[trials.is_target], scores[~trials.is_target]
    difference = targets.mean(axis=0) - nontargets.mean(axis=0)
    signs, identity = np.where(difference < 0, -1, 1), np.eye(len(difference))
    covariance = (np.cov(targets.T, bias=True) + np.cov(nontargets.T, bias=True)) / 2 * np.outer(signs, signs)
    covariance *= np.maximum(identity, trials.clients / (trials.clients + PRIOR_SPEAKERS))
    covariance += RIDGE * identity + tie / min(len(targets), len(nontargets)) * (identity - 1 / len(identity))
    root = np.linalg.cholesky(covariance)
    return np.asarray(nnls(root.T, np.linalg.solve(root, np.abs(difference)))[0] * signs / scale)


def straight_line(trials: Labelled, direction: np.ndarray) -> tuple[np.ndarray, float]:
    """The multiple of some weights, and the offset, that make the weighted sum a log-likelihood ratio.

    Args:
        trials: what to learn from.
        direction: a weight per system.
    """
    sums = trials.scores @ direction
    standard, scale = _standardised(sums, trials.cost.shares)
    slope, offset = regress(np.column_stack([standard, np.ones(len(sums))]), trials.cost)
    return direction * slope / scale, float(offset - trials.cost.shares @ sums * slope / scale)


def _standardised(scores: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the scale, which is infinite for a constant."""
    centre = shares @ scores
    spread = np.sqrt(shares @ (scores - centre) ** 2)
    scale = np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
    return (scores - centre) / scale, scale
