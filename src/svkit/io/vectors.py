"""Vector archives: a row per utterance or per model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.lists.labels import Labels, Runs, group_runs

BLOCK_ROWS = 4096
BLOCK_VALUES = 1 << 22


@dataclass(frozen=True)
class Vectors:
    """A vector archive's index. The matrix stays on disk until it is read."""

    archive: Archive
    labels: Labels
    no_speech: np.ndarray  # such a row is all zeros
    model2utt: np.ndarray | None
    dimension: int

    @classmethod
    def open(cls, archive: Archive) -> Self:
        labels, no_speech = archive.get(Labels), archive.read("no_speech")
        return cls(archive, labels, no_speech, archive.find("model2utt"), archive.shape("vectors")[1])

    def read(self) -> np.ndarray:
        return self.archive.read("vectors").astype(np.float64)

    def seconds(self, rows: np.ndarray | slice) -> np.ndarray | None:
        """The seconds of speech of these `rows`, if they are known."""
        return None if self.labels.seconds is None else self.labels.seconds[rows]

    def blocks(self) -> list[slice]:
        """Ranges of rows, as tasks for the parallel map."""
        step = block_rows(self.dimension)
        return [slice(start, start + step) for start in range(0, len(self.labels), step)]

    def split(self, rows: np.ndarray) -> list[tuple[slice, np.ndarray]]:
        """The blocks that hold some of the sorted `rows`, each with those rows counted from its start."""
        blocks = self.blocks()
        wanted = np.split(rows, np.searchsorted(rows, [block.start for block in blocks[1:]]))
        return [(block, own - block.start) for block, own in zip(blocks, wanted, strict=True) if len(own)]

    def copy(self, rows: np.ndarray, labels: Labels, model2utt: np.ndarray | None, writer: Writer) -> None:
        """Give `writer` an archive of the sorted `rows`, with these `labels` and any pairs of `model2utt`."""
        for block, own in self.split(rows):
            writer.append("vectors", self.archive.read("vectors", block)[own])
        write_vector_index(writer, labels, self.no_speech[rows], model2utt)

    def models(self) -> Runs:
        """Each model's rows that have speech, which may be none."""
        return group_runs(self.labels, self.model2utt).without(self.no_speech)


def block_rows(dimension: int) -> int:
    """How many vectors of this `dimension` are worked on at a time."""
    return max(1, min(BLOCK_ROWS, BLOCK_VALUES // dimension))


def write_vector_index(writer: Writer, labels: Labels, no_speech: np.ndarray, model2utt: np.ndarray | None) -> None:
    """Give `writer` everything but the matrix, which the caller puts or appends as `vectors`.

    `labels` and the mask `no_speech` have a row for each vector. `model2utt` has (model, utterance id) pairs.
    """
    writer.put("", labels)
    writer.put("no_speech", no_speech)
    writer.put("model2utt", model2utt)
