"""What a speaker network hears in a recording. One pass gives the vector of the whole, and that of each cell."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import starmap
from typing import Self

import numpy as np

from svkit.diarization.cells import Cells
from svkit.diarization.clustering import likeness
from svkit.diarization.labelling import Evidence, sample_of
from svkit.frontend.band import is_narrow
from svkit.frontend.speech import FRAMES_A_SECOND
from svkit.networks.embedder import Embedder, SpokenFrames
from svkit.networks.front_ends import RATE
from svkit.networks.network import Network
from svkit.networks.pieces import pieces
from svkit.speakers.calibration import Speech
from svkit.speakers.calibration_shipped import ShippedCalibration
from svkit.threads import spread

# The likeness from which two groups are one voice, in wideband and by telephone. It is about 1 for one voice. The
# default network's vectors first lose what strangers of their kind share; in other networks' that is still there.
# Each comes with its noise for `likeness`, which is more than usual since a group was chosen for being unlike the rest.
ONE_VOICE, ONE_VOICE_UNPLACED = ((0.47, 2.2), (0.68, 5.0)), ((0.54, 2.2), (0.72, 2.2))
CLEARLY = 0.2  # the further likeness that overrules two channels
AMONG_OTHERS = 0.65, 0.1  # see `Evidence`; by telephone, a change of mood parts one voice more easily
SURE, SURE_OWN, LEAST_SECONDS = 0.9, 0.8, 1.5
PLACED_CELLS = 4096  # at a time


@dataclass(frozen=True)
class Scan:
    """The cells of a recording, with the frames from which any of them can be heard again."""

    network: Network
    cells: Cells
    vectors: np.ndarray
    frames: list[np.ndarray]  # of each cell, with the pauses beside it
    vector: np.ndarray  # of all of one channel, as the embedder gives it
    length: float  # in seconds
    narrow: bool  # it has only the telephone band

    @classmethod
    def of(
        cls, embedder: Embedder, streams: Iterable[tuple[int, Iterable[np.ndarray]]], powers: np.ndarray | None
    ) -> Self:
        """The `embedder`'s scan of a recording, which is never held whole.

        The `streams` give each channel with its blocks at 16 kHz. With the `powers` of `Sides`, crosstalk is left out.
        """
        scans = [cls._of_channel(embedder, *stream) for stream in streams]
        if powers is None:
            return scans[0]
        cells = Cells.joined([scan.cells for scan in scans])
        own, frames = np.flatnonzero(~cells.is_crosstalk(powers)), [rows for scan in scans for rows in scan.frames]
        return replace(
            scans[0],
            cells=cells[own],
            vectors=np.concatenate([scan.vectors for scan in scans])[own],
            frames=[frames[row] for row in own],
            narrow=any(scan.narrow for scan in scans),
        )

    @classmethod
    def _of_channel(cls, embedder: Embedder, channel: int, blocks: Iterable[np.ndarray]) -> Self:
        network, found = embedder.network, _Collected(channel)
        spoken = spread(partial(_spoken, embedder), network.signal_pieces(blocks))
        tasks = map(found.with_spans, pieces(starmap(found.add, spoken), network.family.piece_frames))
        total, vectors = np.zeros(network.dimension), [np.zeros((0, network.dimension), np.float32)]
        for length, (whole, own) in spread(lambda task: (len(task[0]), network.embed_spans(*task)), tasks):
            total += length * whole.astype(float)
            vectors.append(own)
        vector = (total / max(1, sum(map(len, found.frames)))).astype(np.float32)
        cells, seconds = Cells.joined(found.cells), found.length / FRAMES_A_SECOND
        return cls(
            network, cells, np.concatenate(vectors), found.frames, vector, seconds, 2 * found.narrow > len(cells)
        )

    def embed(self, rows: np.ndarray) -> np.ndarray:
        """The vector of these `rows` of the cells, heard without the others."""
        return self.network.embed_frames(self.frames[row].astype(np.float32) for row in rows)[0]

    def evidence(self) -> Evidence:
        """In wideband, what the judge doubts is more often one person in two moods than two people."""
        vectors, sure, narrow = self.vectors, SURE, self.narrow
        if narrow and _shipped().fits(self.network):  # a poor line makes all its voices so alike that they seem one
            parts = np.array_split(np.arange(len(vectors)), 1 + len(vectors) // PLACED_CELLS)
            vectors, sure = (
                np.concatenate([self._own(vectors[rows], self.cells[rows].seconds) for rows in parts]),
                SURE_OWN,
            )
        return Evidence(
            self.cells, vectors, sure, LEAST_SECONDS, self._judge, AMONG_OTHERS[narrow], doubt=float(narrow)
        )

    def _own(self, vectors: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """The default network's `vectors`, without what strangers of their kind share."""
        speech = Speech(seconds, np.ones(len(seconds), int), np.full(len(seconds), self.narrow))
        return _shipped().place(vectors, speech).own

    def _judge(self, groups: list[np.ndarray]) -> np.ndarray:
        samples, limits = list(map(sample_of, groups)), ONE_VOICE_UNPLACED
        seconds = np.array([self.cells.seconds[rows].sum() for rows in samples])
        vectors = np.array(list(spread(self.embed, samples)))
        if _shipped().fits(self.network):
            vectors, limits = self._own(vectors, seconds), ONE_VOICE
        least, noise = limits[self.narrow]
        return (likeness(vectors, seconds, noise) - least) / CLEARLY


_shipped = cache(ShippedCalibration.read)


@dataclass
class _Collected:
    """The cells of one channel. Its signal comes in pieces, and the network takes the spoken frames in others."""

    channel: int
    cells: list[Cells] = field(default_factory=list)
    frames: list[np.ndarray] = field(default_factory=list)
    length: int = 0  # of the signal so far, in 10 ms
    narrow: int = 0  # cells that have only the telephone band
    waiting: int = 0  # frames that the network has not had yet
    spans: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))  # of the cells among those

    def add(self, spoken: SpokenFrames, narrow: bool) -> np.ndarray:
        """Take in the next piece of the signal, and give its frames."""
        if len(cells := Cells.cut(spoken.speech, spoken.powers, self.channel)):
            rows, count = (
                np.searchsorted(spoken.times, np.column_stack([cells.starts, cells.stops])),
                len(spoken.frames),
            )
            self.spans = np.r_[self.spans, self.waiting + np.minimum(rows, [count - 1, count])]
            self.frames += np.split(spoken.frames.astype(np.float16), (rows[:-1, 1] + rows[1:, 0]) // 2)
            self.cells.append(replace(cells, starts=cells.starts + self.length, stops=cells.stops + self.length))
            self.waiting += count
            self.narrow += narrow * len(cells)
        self.length += len(spoken.speech)
        return spoken.frames

    def with_spans(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's next piece of `frames`, and the spans of the cells that start in it."""
        starts_here = self.spans[:, 0] < len(frames)
        own, self.spans = self.spans[starts_here], self.spans[~starts_here] - len(frames)
        self.waiting -= len(frames)
        return frames, own


def _spoken(embedder: Embedder, signal: np.ndarray) -> tuple[SpokenFrames, bool]:
    return embedder.spoken(signal), is_narrow(signal, RATE)
