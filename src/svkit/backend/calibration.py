"""Calibration and fusion: the weighted sum of scores that is a log-likelihood ratio, by logistic regression."""

from dataclasses import dataclass

import numpy as np

PRIOR = 0.5
TIE = 100.0
RIDGE = 1e-6  # settles the weights of constant or repeated scores
MAX_STEPS = 200
TOLERANCE = 1e-14


@dataclass(frozen=True)
class Calibration:
    weights: np.ndarray  # one per system
    offset: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """From trials × systems."""
        return scores @ self.weights + self.offset


def fit_calibration(scores: np.ndarray, is_target: np.ndarray, prior: float = PRIOR, tie: float = TIE) -> Calibration:
    """Minimise the cross-entropy at the target `prior`, on trials × systems of finite scores and of both classes.

    Each class counts one more trial of the other (Platt's labels), so separable scores give finite weights. `tie` is
    the precision of a prior belief that standardised systems deserve equal weights; it fades as trials are added.
    """
    targets, nontargets = int(is_target.sum()), int((~is_target).sum())
    rarer, systems = min(targets, nontargets), scores.shape[1]
    shares = np.where(is_target, prior / targets, (1 - prior) / nontargets)
    labels = np.where(is_target, (targets + 1) / (targets + 2), 1 / (nontargets + 2))

    centre = shares @ scores
    spread = np.sqrt(shares @ (scores - centre) ** 2)
    scale = np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
    design = np.column_stack([(scores - centre) / scale, np.ones(len(scores))])
    penalty = RIDGE * np.eye(systems + 1)
    penalty[:-1, :-1] += tie / (2 * rarer) * (np.eye(systems) - 1 / systems)

    solution = _newton(design, labels, shares, penalty)
    weights = solution[:-1] / scale
    return Calibration(weights, float(solution[-1] - weights @ centre - np.log(prior / (1 - prior))))


def _newton(design: np.ndarray, labels: np.ndarray, shares: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """The minimum of Σ share × cross-entropy + wᵀ penalty w / 2. A step is halved until it descends."""

    def loss(weights: np.ndarray) -> float:
        odds = design @ weights
        return float(shares @ (np.logaddexp(0, odds) - labels * odds) + weights @ penalty @ weights / 2)

    weights = np.zeros(design.shape[1])
    for _ in range(MAX_STEPS):
        posteriors = (1 + np.tanh(design @ weights / 2)) / 2
        gradient = (shares * (posteriors - labels)) @ design + penalty @ weights
        hessian = (design.T * (shares * posteriors * (1 - posteriors))) @ design + penalty
        step, current = np.linalg.solve(hessian, gradient), loss(weights)
        if gradient @ step < TOLERANCE:
            break
        while loss(weights - step) > current:
            step /= 2
        weights -= step
    return weights
