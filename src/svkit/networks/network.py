"""A speaker network that is ready to run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from xxhash import xxh3_128

from svkit.errors import UserError, suggestion
from svkit.networks.cache import prepared
from svkit.networks.fingerprint import same_fingerprint
from svkit.networks.front_ends import RATE, STEP, NetworkFrontEnd, front_end_of
from svkit.networks.pieces import pieces
from svkit.networks.runtime import SPANS, open_session, outputs, run
from svkit.networks.sources import DEFAULT, known_front_end, read_network
from svkit.threads import spread

PRECISIONS = ("fast", "exact")
LEAST_SPAN = 12  # frames; a standard deviation needs several steps
WINDOW, WINDOW_SHIFT = 150, 100  # frames, for networks that take each span alone


@dataclass(frozen=True)
class Network:
    """Get one from `load` or `of`. Threads may share it, and it can be pickled."""

    rate: ClassVar[int] = RATE

    name: str
    digest: str  # of the file's bytes
    front_end: str  # the name of its `family`
    precision: str
    quantised: bool  # whether `fast` found an 8-bit graph for this network
    dimension: int
    fingerprint: tuple[float, ...]  # the same for every export of one network
    graph: bytes = field(repr=False)

    @classmethod
    def load(cls, source: str | Path = DEFAULT, front_end: str = "auto", precision: str = "fast") -> Self:
        """Read a network, downloading it if need be.

        Args:
            source: a known name, `OWNER/REPOSITORY:FILE` on the Hugging Face hub, or a path.
            front_end: a name in `FRONT_ENDS`, such as `wespeaker`, for a file that does not say who made it.
            precision: `exact` runs the file as it is, and `fast` runs a quicker graph with nearly the same vectors.
        """
        if front_end == "auto":
            front_end = known_front_end(source) or front_end
        return cls.of(read_network(source), str(source), front_end, precision)

    @classmethod
    def of(cls, content: bytes, name: str, front_end: str = "auto", precision: str = "fast") -> Self:
        """As `load`, from the `content` of an ONNX file. `name` is what messages call it."""
        if precision not in PRECISIONS:
            raise UserError(f"Network {name}: '{precision}' is no precision. {suggestion(precision, PRECISIONS)}")
        graph, facts = prepared(content, name, front_end, precision)
        facts["fingerprint"] = tuple(facts["fingerprint"])
        return cls(name=name, digest=xxh3_128(content).hexdigest(), precision=precision, graph=graph, **facts)

    @property
    def family(self) -> NetworkFrontEnd:
        """The front end itself."""
        return front_end_of(self.front_end)

    def matches(self, fingerprint: Sequence[float]) -> bool:
        """Whether a stored `fingerprint` is that of this network and its front end."""
        return same_fingerprint(self.fingerprint, fingerprint)

    def embed(self, signal: np.ndarray) -> np.ndarray:
        """The vector of all of a mono `signal`, at 16 kHz and in the 16-bit range. Less than a frame gives zeros."""
        return self.embed_frames(spread(self.family.frames, self.signal_pieces([signal])))[0]

    def signal_pieces(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """A signal that comes in `blocks`, in the pieces that the network takes whole."""
        return pieces(blocks, self.family.piece_frames * STEP)

    def embed_frames(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, int]:
        """The vector of one utterance, and its number of frames. A long one gives the mean of its pieces' vectors.

        Args:
            blocks: the utterance's frames from `family.frames`, in any number of parts.
        """
        total, count = np.zeros(self.dimension), 0
        for length, vector in spread(self._weighed, pieces(blocks, self.family.piece_frames)):
            total += length * vector.astype(np.float64)
            count += length
        return (total / max(count, 1)).astype(np.float32), count

    def embed_spans(self, frames: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vector of one piece of `frames`, and a vector for each of its `spans`, which are rows of (start, stop).

        The 8-bit graph pools them all from one pass. Any other gives each span the vector of a window around it.
        """
        if not self.quantised:
            shifts, window_of = np.unique(spans.sum(axis=1) // (2 * WINDOW_SHIFT), return_inverse=True)
            starts = (shifts * WINDOW_SHIFT - (WINDOW - WINDOW_SHIFT) // 2).clip(0, max(0, len(frames) - WINDOW))
            parts = [frames, *(frames[start : start + WINDOW] for start in starts)]
            vectors = np.array([run(self._session, self.family, part) for part in parts])
            return vectors[0], vectors[1:][window_of]
        starts = spans[:, 0].clip(0, max(0, len(frames) - LEAST_SPAN))
        rows = [
            (0, max(len(frames), 2 * self.family.least_frames)),
            *np.c_[starts, spans[:, 1].clip(starts + LEAST_SPAN)],
        ]
        (vectors,) = outputs(self._session, self.family, frames, **{SPANS: np.array(rows, np.int64)})
        return vectors[0], vectors[1:]

    def _weighed(self, frames: np.ndarray) -> tuple[int, np.ndarray]:
        return len(frames), run(self._session, self.family, frames)

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}


def network_digest(source: str | Path) -> str:
    """The `digest` that `Network.load(source)` would have, without the cost of preparing it."""
    return xxh3_128(read_network(source)).hexdigest()
