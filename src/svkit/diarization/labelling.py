"""Which voice each cell of a recording has.

The cells' own vectors are quick but noisy. They are split into too many groups, and the groups that are surely one
voice are joined. If several are left, a judge hears each group as a whole, and says which are one voice after all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svkit.backend.norm import unit_length
from svkit.diarization.cells import Cells
from svkit.diarization.clustering import best_path, join, likeness, renumbered, split, sums

GROUP_SECONDS, USUAL_GROUPS = 2.0, 16  # the first groups are this long, until their number grows with a square root
CHANGE, CHANGE_AT_PAUSE = 0.1, 0.045  # what a change of voice costs, in cosine × seconds
OTHER_CHANNEL = 0.2  # what it costs a cell, in cosine, to join a voice that is not on its channel
NOISE_SECONDS = 1.0  # for `likeness`; neighbouring cells are heard together, which makes their sum steadier
ROUNDS = 3
RUNS, RUN = 6, 10  # of cells, in a sample


@dataclass(frozen=True)
class Evidence:
    """What a system hears in a recording."""

    cells: Cells
    vectors: np.ndarray  # a row for each cell
    sure: float  # the `likeness` of two groups of these from which they are one voice
    least_seconds: float  # a voice with less speech cannot be told apart
    # It gets the rows of each group's cells, and compares all pairs. Above 0 is one voice, and above 1 clearly so.
    judge: Callable[[list[np.ndarray]], np.ndarray]
    # Where there surely are several voices, one more is likely enough. Two groups then need this much to be one voice.
    among_others: float = 0.5
    doubt: float = 0.5  # up to here, a recording that is taken for one voice may well have several


def label_cells(evidence: Evidence, speakers: int | None = None) -> np.ndarray:
    """The number of each cell's voice. The number of `speakers` is found, unless it is given."""
    return label_twice(evidence, speakers)[0]


def label_twice(evidence: Evidence, speakers: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The labels of `label_cells`; and finer ones, which keep apart the groups that the judge is in doubt of."""
    cells, fewest = evidence.cells, speakers or 1
    total, seconds = cells.seconds.sum(), cells.seconds
    if len(cells) < 2 or speakers == 1 or (not speakers and total < 2 * evidence.least_seconds and _one_channel(cells)):
        return (labels := np.zeros(len(cells), int)), labels
    path = _Path(cells, unit_length(evidence.vectors) * seconds[:, None].astype(np.float32), fewest)
    count = max(2 * fewest, int(min(1 + total / GROUP_SECONDS, USUAL_GROUPS + np.sqrt(total))))
    labels = renumbered(split(path.smoothed(), count) + count * cells.channels)
    for _ in range(2):
        labels = path.refined(labels)
        amounts = sums(seconds, labels)
        alike = likeness(sums(path.vectors, labels), amounts, NOISE_SECONDS) - _apart(cells, labels)
        labels = join(alike, amounts, evidence.sure, fewest)[labels]
    verdicts: dict[bytes, np.ndarray] = {}

    def judged(labels: np.ndarray, least: float) -> np.ndarray:
        for _ in range(ROUNDS):
            labels = path.without_brief(labels, evidence.least_seconds)
            if labels.max() < fewest:
                break
            if (key := labels.tobytes()) not in verdicts:
                verdicts[key] = evidence.judge([np.flatnonzero(labels == label) for label in range(labels.max() + 1)])
            joined = join(verdicts[key] - _apart(cells, labels), sums(seconds, labels), least, fewest)
            if joined.max() + 1 == len(joined):
                break
            labels = path.refined(joined[labels])
        return path.without_brief(labels, evidence.least_seconds)

    finer = judged(labels, 1)  # the clear cases go first, so that the others are judged with all their speech
    if speakers:
        return (labels := judged(finer, -np.inf)), labels
    if (likely := judged(finer, evidence.among_others)).any() and judged(likely, 0).any():
        return likely, finer
    labels = np.zeros(len(cells), int)
    return labels, finer if evidence.doubt and judged(finer, evidence.doubt).any() else labels


def sample_of(rows: np.ndarray, runs: int = RUNS) -> np.ndarray:
    """Some of a group's `rows`, in so many `runs` from all its parts. By default, as many as a judge needs."""
    if len(rows) <= runs * RUN:
        return rows
    return rows[(np.linspace(0, len(rows) - RUN, runs).astype(int)[:, None] + np.arange(RUN)).ravel()]


@dataclass(frozen=True)
class _Path:
    """Follows the voices through the cells, and never leaves fewer than the `fewest`."""

    cells: Cells
    vectors: np.ndarray  # as long as their cells, so that a sum weighs them
    fewest: int

    def smoothed(self) -> np.ndarray:
        """Each cell together with its neighbours in the phrase."""
        windows, follows = self.vectors.copy(), np.flatnonzero(self.cells.follows)
        windows[follows] += self.vectors[follows - 1]
        windows[follows - 1] += self.vectors[follows]
        return unit_length(windows)

    def refined(self, labels: np.ndarray, dropped: np.ndarray | bool = False) -> np.ndarray:
        """Each cell goes to the group with the nearest mean, unless that takes too many changes."""
        if not labels.any():
            return labels
        scores = self.vectors @ unit_length(sums(self.vectors, labels)).T
        if not _one_channel(self.cells):
            foreign = 1 - _channel_shares(self.cells, labels).T[renumbered(self.cells.channels)]
            scores -= OTHER_CHANNEL * self.cells.seconds[:, None] * foreign
        path = best_path(np.where(dropped, -np.inf, scores), np.where(self.cells.follows, CHANGE, CHANGE_AT_PAUSE))
        return found if (found := renumbered(path)).max() + 1 >= self.fewest else labels

    def without_brief(self, labels: np.ndarray, least: float) -> np.ndarray:
        """Groups with less than the `least` seconds give their cells to the others, the briefest first."""
        for _ in range(labels.max() + 1 - self.fewest):
            amounts = sums(self.cells.seconds, labels)
            alone = (_apart(self.cells, labels) < 0.5).sum(axis=1) == 1  # on its channel
            if not (brief := (amounts < least) & ~alone).any():
                break
            labels = self.refined(labels, np.arange(len(amounts)) == np.where(brief, amounts, np.inf).argmin())
        return labels


def _one_channel(cells: Cells) -> bool:
    return bool(cells.channels[0] == cells.channels[-1])


def _channel_shares(cells: Cells, labels: np.ndarray) -> np.ndarray:
    """Groups × channels, with rows of length 1."""
    channels = renumbered(cells.channels)
    return unit_length(sums(channels[:, None] == np.arange(channels.max() + 1), labels))


def _apart(cells: Cells, labels: np.ndarray) -> np.ndarray:
    """For each two groups: 0 if they are on the same channel, and 1 if they have none in common."""
    shares = _channel_shares(cells, labels)
    return np.asarray(1 - shares @ shares.T)
