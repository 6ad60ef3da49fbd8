"""Sequence SVMs in their archive, and their scores. They differ in size, so their vectors lie end to end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.sequence_svm import SequenceSvm, Whitening
from svkit.engine.settings import from_stored
from svkit.gmm.clients import pick_utterances
from svkit.gmm.model import GMM
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.training.settings import SequenceSvmSettings

VECTORS = ("svm/centres", "svm/scales", "svm/weights")


def append_svms(writer: Writer, svms: Sequence[SequenceSvm]) -> None:
    """Add some clients' `svms` to the archive of the `writer`."""
    rows = [(s.whitening.centre, s.whitening.scale, s.weights, [len(s.weights)], [s.lift], [s.bias]) for s in svms]
    for name, parts in zip((*VECTORS, "svm/sizes", "svm/lifts", "svm/biases"), zip(*rows, strict=True), strict=True):
        writer.append(name, np.concatenate(parts))


@dataclass(frozen=True)
class StoredSvms:
    archive: Archive
    settings: SequenceSvmSettings
    offsets: np.ndarray
    lifts: np.ndarray
    biases: np.ndarray
    held: list[np.ndarray] | None  # the VECTORS, if they are in memory

    @classmethod
    def open(cls, archive: Archive, most_held: int = 0) -> Self:
        """SVMs with no more than `most_held` weights in all are read at once."""
        offsets = np.cumsum([0, *archive.read("svm/sizes")])
        settings = from_stored(SequenceSvmSettings, archive.settings)
        held = list(map(archive.read, VECTORS)) if offsets[-1] <= most_held else None
        return cls(archive, settings, offsets, archive.read("svm/lifts"), archive.read("svm/biases"), held)

    def read(self, row: int) -> SequenceSvm:
        """The SVM of the client in this `row`."""
        own = slice(self.offsets[row], self.offsets[row + 1])
        if self.held:
            centre, scale, weights = (values[own] for values in self.held)
        else:
            with self.archive.file() as file:
                centre, scale, weights = (file[name][own] for name in VECTORS)
        return SequenceSvm(Whitening(centre, scale), weights, self.lifts[row], self.biases[row])


def svm_scores(
    systems: Sequence[SequenceSvmSettings],
    world: GMM,
    frames: np.ndarray,
    offsets: np.ndarray,
    clients: Iterable[tuple[GMM, Sequence[SequenceSvm], np.ndarray]],
) -> np.ndarray:
    """Trials × systems, client after client.

    Args:
        systems: Their settings, which agree in the order of the derivatives.
        world: The world model.
        frames: Those of the tests, end to end.
        offsets: Where each test starts among the frames, and where the last one ends.
        clients: Each one's mixture, its SVM in each system, and the numbers of its tests.
    """
    spaces = [system.score_space(world) for system in systems]
    world_terms, by_world = np.zeros(len(offsets) - 1), None
    if any(space.ratio for space in spaces):
        world_terms, by_world = spaces[0].world_part(frames, offsets)
    scores = []
    for client, svms, tests in clients:
        values, by_client = spaces[0].client_part(client, *pick_utterances(frames, offsets, tests))
        own = np.arange(len(tests))
        for system, space, svm in zip(systems, spaces, svms, strict=True):
            argument = (values + space.ratio * world_terms[tests])[:, None].astype(np.float32)
            parts = space.arranged((argument, own), (by_client, own), (by_world, tests))
            scores.append(svm.scores(parts, system.sphere))
    return np.column_stack([np.concatenate(scores[place :: len(systems)]) for place in range(len(systems))])
