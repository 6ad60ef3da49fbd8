"""What the studies of the two papers share: a recipe's features in memory, and EERs on its trials."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.evaluation.bootstrap import interval, resample
from svkit.evaluation.costs import EQUAL_COSTS
from svkit.evaluation.metrics import eer
from svkit.evaluation.trials import Scored
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.scores import plan_trials

RESAMPLES = 1000


def features(exp, name):
    return Features.open(Archive.open(Path(exp, "features", f"{name}.h5"), "features"))


def utterances(archive):
    """Each utterance's frames. All must have some."""
    assert archive.frame_counts.all(), f"{archive.archive.path} has utterances without speech"
    return archive.select(np.arange(len(archive.labels))).utterances()


def joined(frames):
    """A list of utterances as frames and offsets."""
    return np.concatenate(frames), np.cumsum([0, *map(len, frames)])


@dataclass(frozen=True)
class Key:
    """Trials, sorted by model and then by test."""

    models: np.ndarray  # each trial's row among the enrolled models
    tests: np.ndarray  # and among the test utterances
    speakers: np.ndarray  # 2 × trials, as numbers

    @classmethod
    def read(cls, exp, trials, group=None):
        """All the trials, or those whose two speakers are both in the group."""
        enroll, test = features(exp, "enroll"), features(exp, "test")
        plan = plan_trials(Path(trials), enroll.models().labels, test.labels, (exp, exp))
        sides = (plan.blank.models, plan.blank.model_index), (plan.blank.tests, plan.blank.test_index)
        speakers = np.unique([side.speakers[rows] for side, rows in sides], return_inverse=True)[1].reshape(2, -1)
        kept = np.all([side.groups[rows] == group for side, rows in sides], axis=0) if group else slice(None)
        return cls(plan.model_rows[kept], plan.test_rows[kept], speakers[:, kept])

    @property
    def is_target(self):
        return self.speakers[0] == self.speakers[1]

    def eer(self, scores):
        return 100 * float(eer(Scored(scores, self.is_target).curve))

    def resampled(self, scores):
        """The EER under each draw of the speakers. All systems share the draws, so differences are paired."""
        return 100 * resample(Scored(scores, self.is_target, self.speakers), EQUAL_COSTS, RESAMPLES, 0).eer


def with_interval(difference, resampled):
    low, high = interval(resampled)
    return f"{difference:+z.1f} ({low:+z.1f} to {high:+z.1f})".replace("-", "−")


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
