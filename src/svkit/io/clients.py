"""Client archives: a mixture per model, with the world model.

MAP clients differ from the world model in `means` alone, models × G × D. EM clients may differ in size, so their
`weights`, `means` and `variances` lie end to end, with `offsets`.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svkit.gmm.model import Gmm
from svkit.io.archive import Archive
from svkit.io.labels import Labels
from svkit.io.writer import Writer

PARAMETERS = ("weights", "means", "variances")


@dataclass(frozen=True)
class Clients:
    """A client archive's index. The models stay on disk until they are read."""

    archive: Archive
    labels: Labels
    no_speech: np.ndarray
    world: Gmm
    offsets: np.ndarray | None  # of EM clients

    @classmethod
    def open(cls, archive: Archive) -> Self:
        labels, world = archive.get(Labels), archive.get(Gmm, "ubm")
        return cls(archive, labels, archive.read("no_speech"), world, archive.find("offsets"))

    @property
    def adapted(self) -> bool:
        return self.offsets is None

    def adapted_means(self, rows: np.ndarray) -> np.ndarray:
        means = np.empty((len(rows), *self.world.means.shape), np.float32)
        with self.archive.file() as file:
            stored = file["means"]
            for place, row in enumerate(rows.tolist()):
                means[place] = stored[row]
        return means

    def models(self, rows: np.ndarray) -> list[Gmm]:
        if self.offsets is None:
            return [replace(self.world, means=means.astype(np.float64)) for means in self.adapted_means(rows)]
        with self.archive.file() as file:
            stored = [file[name] for name in PARAMETERS]
            return [Gmm(*(part[self.offsets[row] : self.offsets[row + 1]] for part in stored)) for row in rows]


def append_clients(writer: Writer, models: list[Gmm]) -> None:
    for name in PARAMETERS:
        writer.append(name, np.concatenate([getattr(gmm, name) for gmm in models]))


def write_client_index(writer: Writer, labels: Labels, world: Gmm, sizes: np.ndarray) -> None:
    """What goes with the models that were appended, but for `no_speech`."""
    writer.put("", labels)
    writer.put("ubm", world)
    writer.put("offsets", np.cumsum([0, *sizes]))
