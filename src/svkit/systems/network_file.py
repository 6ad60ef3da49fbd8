"""A pretrained network, as a bundle keeps it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from xxhash import xxh3_128

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Provenance, archive_in_memory, digest_of
from svkit.networks.network import Network
from svkit.networks.sources import known_front_end, read_network


@dataclass(frozen=True, eq=False)
class NetworkFile:
    """A `network`, and the `content` of the ONNX file that a bundle keeps of it."""

    content: bytes = field(repr=False)
    network: Network

    @classmethod
    def read(cls, source: str | Path, front_end: str = "auto", precision: str = "fast") -> Self:
        """The parameters are those of `Network.load`."""
        content = read_network(source)
        if front_end == "auto":
            front_end = known_front_end(source) or front_end
        return cls(content, Network.of(content, str(source), front_end, precision))

    @classmethod
    def behind(cls, vectors: Archive) -> Self:
        """The network that made these `vectors`."""
        source, used = vectors.get(str, "network"), vectors.origin["model"]
        file = cls.read(source, used["front-end"], used["precision"])
        if file.network.digest != used["digest"]:
            raise UserError(f"The network {source} has changed since {vectors.path} was made. Run the recipe again.")
        return file

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """From its `archive` in a bundle."""
        content, choices = archive.read("onnx").tobytes(), archive.settings
        return cls(content, Network.of(content, f"in {archive.path}", choices["front-end"], choices["precision"]))

    def archive(self) -> Archive:
        made = Provenance("network", "bundle", 1, self._choices, {})
        return archive_in_memory(Path(self.network.name), made, {"onnx": np.frombuffer(self.content, np.uint8)})

    @cached_property
    def digest(self) -> str:
        """Enrolled speakers are found by this, so the formula must not change."""
        hashed = xxh3_128(b"|u1()")
        hashed.update(self.content)
        return digest_of([{"onnx": hashed.hexdigest()}, self._choices, {}])

    @property
    def _choices(self) -> dict[str, str]:
        return {"front-end": self.network.front_end, "precision": self.network.precision}
