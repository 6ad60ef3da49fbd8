"""Who speaks in each row of an archive, and which rows make up each model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np

from svkit.errors import UserError, examples
from svkit.lists.text import other_spelling


@dataclass(frozen=True)
class Labels:
    """Arrays of text, a row each, sorted by id. An unknown gender or channel is ''."""

    ids: np.ndarray
    speakers: np.ndarray
    genders: np.ndarray
    channels: np.ndarray  # the handset or line, from `utt2channel`
    seconds: np.ndarray | None = None  # of speech; None where it is not known, as for imported vectors

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items() if values is not None})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of the `parts`, whose ids must already be in order. Seconds are kept if all have them."""
        columns = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        return cls(**{name: np.concatenate(own) for name, own in columns.items() if all(v is not None for v in own)})

    def find(self, ids: np.ndarray, what: str, where: object) -> np.ndarray:
        """The row of each id. `what` and `where` word the error, as 'models in trials' and a path."""
        rows = np.searchsorted(self.ids, ids).clip(max=len(self) - 1)
        missing = ids[self.ids[rows] != ids]
        if len(missing):
            raise UserError(
                f"{len(missing):,} of the {len(ids):,} {what} are not in {where}: {examples(missing)}. "
                f"Its ids look like {examples(self.ids, 1)}. {other_spelling(missing, self.ids)}"
                "Make the two lists agree."
            )
        return rows


@dataclass(frozen=True)
class Groups:
    """Labelled sets of rows: the models of an enrolment list, or the speakers of any list."""

    labels: Labels
    rows: tuple[np.ndarray, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, mask: np.ndarray) -> Self:
        return type(self)(self.labels[mask], tuple(compress(self.rows, mask)))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sum of each group's rows of `values`."""
        return np.array([values[rows].sum(axis=0) for rows in self.rows])


@dataclass(frozen=True)
class Runs:
    """The same as `Groups`, in two flat arrays, which suits 100,000 groups: `rows` has a run of each of the `sizes`."""

    labels: Labels
    rows: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, groups: np.ndarray) -> Self:
        """The `groups` with these numbers."""
        sizes = self.sizes[groups]
        moves = np.cumsum(self.sizes)[groups] - np.cumsum(sizes)
        return type(self)(self.labels[groups], self.rows[np.arange(sizes.sum()) + np.repeat(moves, sizes)], sizes)

    def without(self, unwanted: np.ndarray) -> Self:
        """Leave out the rows that the mask `unwanted` marks. A group may be left empty."""
        kept, owners = ~unwanted[self.rows], np.repeat(np.arange(len(self)), self.sizes)
        return type(self)(self.labels, self.rows[kept], np.bincount(owners[kept], minlength=len(self)))

    def batches(self, most: int) -> list[tuple[slice, np.ndarray]]:
        """Ranges of whole groups, each with its rows, of which there are about `most`."""
        weights, edges = np.maximum(self.sizes, 1), np.concatenate([[0], np.cumsum(self.sizes)])
        starts = np.unique((np.cumsum(weights) - weights) // most, return_index=True)[1].tolist()
        return [(slice(a, b), self.rows[edges[a] : edges[b]]) for a, b in pairwise([*starts, len(self)])]

    def groups(self) -> Groups:
        return Groups(self.labels, tuple(np.split(self.rows, np.cumsum(self.sizes)[:-1])))


def group_runs(labels: Labels, model2utt: np.ndarray | None = None) -> Runs:
    """The rows of `labels` for each model of the (model, utterance id) pairs `model2utt`; without, for each speaker."""
    if model2utt is None:
        names, rows = labels.speakers, np.arange(len(labels))
    else:
        names, rows = model2utt[:, 0], np.searchsorted(labels.ids, model2utt[:, 1])
    order = np.lexsort((rows, names))
    ids, starts, sizes = np.unique(names[order], return_index=True, return_counts=True)
    rows, first = rows[order], labels[rows[order[starts]]]
    seconds = None if labels.seconds is None else np.add.reduceat(labels.seconds[rows], starts)
    return Runs(Labels(ids, first.speakers, first.genders, first.channels, seconds), rows, sizes)


def group_rows(labels: Labels, model2utt: np.ndarray | None = None) -> Groups:
    """As `group_runs`, with an array for each group."""
    return group_runs(labels, model2utt).groups()
