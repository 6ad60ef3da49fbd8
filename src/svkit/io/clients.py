"""Client archives: a mixture per model, with the world model.

MAP clients differ from the world model in `means` alone, models × G × D. EM clients may differ in size, so their
`weights`, `means` and `variances` lie end to end, with `offsets`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.features import Slice
from svkit.io.writer import Writer
from svkit.lists.labels import Labels

PARAMETERS = ("weights", "means", "variances")


@dataclass(frozen=True)
class Clients:
    """A client archive's index. The models stay on disk until they are read."""

    archive: Archive
    labels: Labels
    no_speech: np.ndarray
    world: GMM
    offsets: np.ndarray | None  # of EM clients

    @classmethod
    def open(cls, archive: Archive, world: GMM | None = None) -> Self:
        """The `world` model is the archive's own, unless it is known already."""
        labels, world = archive.get(Labels), world or archive.get(GMM, "ubm")
        return cls(archive, labels, archive.read("no_speech"), world, archive.find("offsets"))

    @property
    def adapted(self) -> bool:
        return self.offsets is None

    def adapted_means(self, rows: np.ndarray) -> np.ndarray:
        """The means of the MAP clients in these `rows`, clients × G × D."""
        return Slice(self.archive, rows, rows, rows + 1).read("means")

    def models(self, rows: np.ndarray) -> list[GMM]:
        """The mixtures of the clients in these `rows`."""
        if self.offsets is None:
            return [self.world.with_means(means.astype(np.float64)) for means in self.adapted_means(rows)]
        stretches = Slice(self.archive, rows, self.offsets[rows], self.offsets[rows + 1])
        parts = (np.split(stretches.read(name), stretches.offsets[1:-1]) for name in PARAMETERS)
        return list(map(GMM.fitted, *parts))


def append_clients(writer: Writer, models: list[GMM]) -> None:
    """Add some `models` to the archive of the `writer`, end to end."""
    for name in PARAMETERS:
        writer.append(name, np.concatenate([getattr(gmm, name) for gmm in models]))


def write_client_index(writer: Writer, labels: Labels, world: GMM, sizes: np.ndarray) -> None:
    """Give the `writer` the appended models' `labels` and `sizes`, and the `world` model."""
    writer.put("", labels)
    writer.put("ubm", world)
    writer.put("offsets", np.cumsum([0, *sizes]))
