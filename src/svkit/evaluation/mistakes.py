"""Which trials a system gets wrong at the threshold of its EER, and which speakers are behind them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.evaluation.results import Row
from svkit.evaluation.thresholds import equal_error_threshold
from svkit.evaluation.trials import Scored


@dataclass(frozen=True)
class Mistakes:
    """A row per trial that one system, or any of several, decides wrongly."""

    rows: np.ndarray  # in the key
    weights: np.ndarray  # the share of the systems that get it wrong
    severity: np.ndarray  # the share of the other class's trials that rank on its wrong side; 0 where it is right
    scores: np.ndarray | None  # None for several systems, whose scales differ

    @classmethod
    def of(cls, trials: Scored) -> Self:
        """The misses and false alarms among `trials`, which need both classes."""
        rows = np.flatnonzero((trials.scores >= equal_error_threshold(trials)) != trials.is_target)
        scores = trials.scores[rows]
        nontargets_above = 1 - np.searchsorted(trials.nontargets, scores) / len(trials.nontargets)
        targets_below = np.searchsorted(trials.targets, scores, side="right") / len(trials.targets)
        return cls(rows, np.ones(len(rows)), np.where(trials.is_target[rows], nontargets_above, targets_below), scores)

    @classmethod
    def mean(cls, systems: Sequence[Self]) -> Self:
        """The mean over `systems` that share their key."""
        if len(systems) == 1:
            return systems[0]
        weights, severity = np.zeros((2, 1 + max(system.rows.max(initial=0) for system in systems)))
        for system in systems:
            weights[system.rows] += system.weights
            severity[system.rows] += system.severity
        rows = np.flatnonzero(weights)
        return cls(rows, weights[rows] / len(systems), severity[rows] / len(systems), None)

    def worst(self, is_target: np.ndarray, misses: bool, top: int) -> np.ndarray:
        """The places here of the `top` worst `misses`, or else false alarms. `is_target` is that of the key."""
        places = np.flatnonzero(is_target[self.rows] == misses)
        ties = -self.weights if self.scores is None else self.scores if misses else -self.scores
        return places[np.lexsort((ties[places], -self.severity[places]))[:top]]


def by_speaker(mistakes: Mistakes, trials: Scored, names: np.ndarray, top: int) -> list[Row]:
    """The speakers with the largest share of the errors.

    Misses and false alarms count as they do in the EER: each by its share of its own class. A false alarm is
    divided between its two speakers, so that the shares of all speakers add up to 100.

    Args:
        mistakes: Made on these trials.
        trials: With their speakers.
        names: The name of each speaker's number.
        top: How many rows to give at most.
    """
    assert trials.speakers is not None
    (models, tests), missed = trials.speakers[:, mistakes.rows], trials.is_target[mistakes.rows]
    misses, as_model, as_test = (
        np.bincount(speakers, mistakes.weights * kind, len(names))
        for speakers, kind in ((models, missed), (models, ~missed), (tests, ~missed))
    )
    targets = np.bincount(trials.speakers[0, trials.is_target], minlength=len(names))
    blame = misses / targets.sum() + (as_model + as_test) / 2 / (len(trials.is_target) - targets.sum())
    return [
        {
            "speaker": str(names[i]),
            "share": float(100 * blame[i] / blame.sum()),
            "misses": float(misses[i]),
            "targets": int(targets[i]),
            "false_alarms_as_model": float(as_model[i]),
            "false_alarms_as_test": float(as_test[i]),
        }
        for i in _largest(blame, top)
    ]


def confused_pairs(mistakes: Mistakes, trials: Scored, names: np.ndarray, top: int) -> list[Row]:
    """The pairs of speakers with the most false alarms, in either direction. The arguments are as in `by_speaker`."""
    assert trials.speakers is not None
    codes = np.minimum(*trials.speakers).astype(np.int64) * len(names) + np.maximum(*trials.speakers)
    accepted = ~trials.is_target[mistakes.rows]
    pairs, pair_of = np.unique(codes[mistakes.rows[accepted]], return_inverse=True)
    counts = np.bincount(pair_of, mistakes.weights[accepted])
    codes = codes[~trials.is_target]
    return [
        {
            "speaker": str(names[pairs[i] // len(names)]),
            "other": str(names[pairs[i] % len(names)]),
            "false_alarms": float(counts[i]),
            "nontargets": int(np.count_nonzero(codes == pairs[i])),
        }
        for i in _largest(counts, top)
    ]


def _largest(values: np.ndarray, top: int) -> np.ndarray:
    order = np.argsort(-values, kind="stable")[:top]
    return order[values[order] > 0]
