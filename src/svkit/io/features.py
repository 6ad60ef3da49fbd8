"""Feature archives: the speech frames of every utterance, end to end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.lists.labels import Groups, Labels, group_rows

# Work is cut at fixed places, so that sums do not depend on the number of threads or workers.
SLICE_FRAMES = 32_768


@dataclass(frozen=True)
class Slice:
    """A task for the parallel map: stretches of frames, each from one utterance, that a worker reads itself."""

    archive: Archive
    rows: np.ndarray  # the utterance of each stretch
    starts: np.ndarray
    stops: np.ndarray

    @property
    def offsets(self) -> np.ndarray:
        """Where each stretch starts in what `read` returns, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.stops - self.starts)])

    def __getitem__(self, stretches: slice) -> Self:
        return type(self)(self.archive, self.rows[stretches], self.starts[stretches], self.stops[stretches])

    def read(self, dataset: str = "frames") -> np.ndarray:
        """The stretches, end to end, from a `dataset` that has a row for each frame."""
        gaps = np.flatnonzero(self.starts[1:] != self.stops[:-1]) + 1
        with self.archive.file() as file:
            frames = file[dataset]
            runs = [frames[self.starts[a] : self.stops[b - 1]] for a, b in pairwise([0, *gaps, len(self.rows)])]
        return runs[0] if len(runs) == 1 else np.concatenate(runs)

    def utterances(self) -> list[np.ndarray]:
        return np.split(self.read(), self.offsets[1:-1])


@dataclass(frozen=True)
class Pools:
    """A task whose frames fall into pools, each a whole utterance or all the speech of a model."""

    slice: Slice
    offsets: np.ndarray  # where each pool starts in the frames, and where the last one ends

    def read(self) -> np.ndarray:
        return self.slice.read()


@dataclass(frozen=True)
class Features:
    """A feature archive's index. An utterance with no speech has no frames."""

    archive: Archive
    labels: Labels
    offsets: np.ndarray
    model2utt: np.ndarray | None
    dimension: int

    @classmethod
    def open(cls, archive: Archive) -> Self:
        labels, offsets = archive.get(Labels), archive.read("offsets")
        if shift_ms := archive.origin.get("front end", {}).get("shift-ms"):
            labels = replace(labels, seconds=np.diff(offsets) * shift_ms / 1000)
        return cls(archive, labels, offsets, archive.find("model2utt"), archive.shape("frames")[1])

    @property
    def frame_counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    def models(self) -> Groups:
        return group_rows(self.labels, self.model2utt)

    def speakers(self) -> Groups:
        return group_rows(self.labels)

    def select(self, rows: np.ndarray) -> Slice:
        """These utterances, whole."""
        return Slice(self.archive, rows, self.offsets[rows], self.offsets[rows + 1])

    def slices(self, rows: np.ndarray | None = None, *, frames: int = SLICE_FRAMES, whole: bool = False) -> list[Slice]:
        """The utterances (or `rows`) in order, in slices of about `frames` frames.

        A longer utterance is cut into several stretches, unless it must stay `whole`.
        """
        rows = np.arange(len(self.labels)) if rows is None else rows
        starts, stops = self.offsets[rows], self.offsets[rows + 1]
        if not whole:
            pieces = np.maximum(1, -((starts - stops) // frames))
            within = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
            rows, starts = np.repeat(rows, pieces), np.repeat(starts, pieces) + within * frames
            stops = np.minimum(np.repeat(stops, pieces), starts + frames)
        return [Slice(self.archive, rows[a:b], starts[a:b], stops[a:b]) for a, b in runs(stops - starts, frames)]

    def pools(self, groups: Groups | None = None, *, most: int = 4096) -> list[Pools]:
        """A pool per group, or else per utterance, in tasks of about one slice and at `most` so many pools."""
        rows = np.concatenate(groups.rows) if groups else np.arange(len(self.labels))
        bounds = np.cumsum([0, *map(len, groups.rows)]) if groups else np.arange(len(rows) + 1)
        offsets = self.select(rows).offsets[bounds]
        return [
            Pools(self.select(rows[bounds[a] : bounds[b]]), offsets[a : b + 1] - offsets[a])
            for a, b in ((run.start, run.stop) for run in whole_runs(np.diff(offsets), most))
        ]


def runs(sizes: np.ndarray | Sequence[int], total: int) -> Iterator[tuple[int, int]]:
    """The bounds of consecutive runs of items whose sizes add up to about `total`."""
    bins = (np.cumsum(sizes) - sizes) // total
    return pairwise([0, *(np.flatnonzero(np.diff(bins)) + 1).tolist(), len(sizes)] if len(sizes) else [])


def whole_runs(frame_counts: np.ndarray, most: int) -> list[slice]:
    """Runs of at `most` so many whole utterances with these `frame_counts`, each of about one slice's frames."""
    return [slice(*run) for run in runs(np.maximum(frame_counts, -(-SLICE_FRAMES // most)), SLICE_FRAMES)]


class FeatureWriter:
    """A feature archive that is being written."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._counts: list[np.ndarray] = []

    def add(self, frames: np.ndarray, counts: np.ndarray) -> None:
        """Append the `frames` of the next utterances, which have these `counts` of them."""
        self._writer.append("frames", frames.astype(np.float32, copy=False))
        self._counts.append(counts)

    def finish(self, labels: Labels, model2utt: np.ndarray | None) -> np.ndarray:
        """Store the utterances' `labels` and any pairs of `model2utt`; return each utterance's count of frames."""
        offsets = np.concatenate([[0], np.cumsum(np.concatenate(self._counts), dtype=np.int64)])
        self._writer.put("offsets", offsets)
        self._writer.put("", replace(labels, seconds=None))  # they follow from the offsets
        self._writer.put("model2utt", model2utt)
        return np.diff(offsets)


def write_features(
    writer: Writer,
    labels: Labels,
    model2utt: np.ndarray | None,
    batches: Iterable[tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """Stream batches of (frames, frame count of each utterance) in the order of `labels`; return the counts."""
    features = FeatureWriter(writer)
    for frames, counts in batches:
        features.add(frames, counts)
    return features.finish(labels, model2utt)
