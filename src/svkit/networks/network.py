"""A speaker network that is ready to run."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from xxhash import xxh3_128

from svkit.errors import UserError, suggestion
from svkit.frontend.fbank import Filterbank
from svkit.networks.cache import cached
from svkit.networks.fingerprint import same_fingerprint
from svkit.networks.front_ends import FRONT_ENDS, RATE
from svkit.networks.pieces import pieces
from svkit.networks.runtime import open_session, run
from svkit.networks.sources import DEFAULT, known_front_end, read_network

PRECISIONS = ("fast", "exact")
PIECE_FRAMES = 4000  # so up to a minute is taken whole
LEAST_FRAMES = 25  # the networks stride along time, and need several steps for a standard deviation


@dataclass(frozen=True)
class Network:
    """Get one from `load` or `of`. Threads may share it, and it can be pickled."""

    rate: ClassVar[int] = RATE

    name: str
    digest: str  # of the file's bytes
    front_end: str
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
            front_end: `3d-speaker` or `wespeaker`, for a file that does not say who made it.
            precision: `exact` runs the file as it is, and `fast` runs a quicker graph with nearly the same vectors.
        """
        if front_end == "auto":
            front_end = known_front_end(source) or front_end
        return cls.of(read_network(source), str(source), front_end, precision)

    @classmethod
    def of(cls, content: bytes, name: str, front_end: str = "auto", precision: str = "fast") -> Self:
        """As `load`, from the `content` of an ONNX file. `name` is what messages call it."""
        for value, choices in ((front_end, ("auto", *FRONT_ENDS)), (precision, PRECISIONS)):
            if value not in choices:
                raise UserError(f"Network {name}: '{value}' is not a choice. {suggestion(value, choices)}")

        def make() -> bytes:
            from svkit.networks.preparation import prepare

            graph, facts = prepare(content, name, front_end, precision)
            return json.dumps(facts).encode() + b"\n" + graph

        digest = xxh3_128(content).hexdigest()
        line, _, graph = cached(f"{digest} {front_end} {precision}", make).partition(b"\n")
        facts = json.loads(line)
        facts["fingerprint"] = tuple(facts["fingerprint"])
        return cls(name=name, digest=digest, precision=precision, graph=graph, **facts)

    @property
    def filterbank(self) -> Filterbank:
        return FRONT_ENDS[self.front_end]

    def matches(self, fingerprint: Sequence[float]) -> bool:
        """Whether a stored `fingerprint` is that of this network and its front end."""
        return same_fingerprint(self.fingerprint, fingerprint)

    def embed(self, signal: np.ndarray) -> np.ndarray:
        """The vector of all of a mono `signal`, at 16 kHz and in the 16-bit range. Under 25 ms gives zeros."""
        return self.embed_frames(map(self.filterbank, self.signal_pieces([signal])))[0]

    def signal_pieces(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """A signal that comes in `blocks`, in the pieces that the network takes whole."""
        return pieces(blocks, PIECE_FRAMES * self.filterbank.shift)

    def embed_frames(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, int]:
        """The vector of one utterance, and its number of frames. A long one gives the mean of its pieces' vectors.

        Args:
            blocks: the utterance's frames from `filterbank`, in any number of parts.
        """
        total, count = np.zeros(self.dimension), 0
        for frames in pieces(blocks, PIECE_FRAMES):
            repeated = np.tile(frames, (-(-LEAST_FRAMES // len(frames)), 1))
            total += len(frames) * run(self._session, repeated).astype(np.float64)
            count += len(frames)
        return (total / max(count, 1)).astype(np.float32), count

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}


def network_digest(source: str | Path) -> str:
    """The `digest` that `Network.load(source)` would have, without the cost of preparing it."""
    return xxh3_128(read_network(source)).hexdigest()
