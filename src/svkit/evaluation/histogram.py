"""How target and non-target scores are spread."""

from dataclasses import dataclass

import numpy as np

from svkit.evaluation.trials import Scored

BINS = 50
TAIL = 0.001  # of each class at each end, so that one wild score cannot flatten the picture


@dataclass(frozen=True)
class Histogram:
    """The share of each class's trials with speech in each bin."""

    edges: np.ndarray
    nontargets: np.ndarray
    targets: np.ndarray


def histogram(trials: Scored) -> Histogram:
    """The scores of the `trials`, in bins that both classes share."""
    classes = [scores[scores > -np.inf] for scores in (trials.nontargets, trials.targets)]
    ends = [end for scores in classes if len(scores) for end in np.quantile(scores, [TAIL, 1 - TAIL])] or [0]
    margin = max(np.ptp(ends) / 20, np.abs(ends).max() * 1e-9) or 1
    edges = np.linspace(min(ends) - margin, max(ends) + margin, BINS + 1)
    return Histogram(edges, *(np.diff(np.searchsorted(scores, edges)) / max(len(scores), 1) for scores in classes))
