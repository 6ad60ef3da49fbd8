"""Sequence SVMs in their archive, beside their clients. They differ in size, so their vectors lie end to end."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend.sequence_svm import SequenceSvm, Whitening
from svkit.io.archive import Archive
from svkit.io.writer import Writer

VECTORS = ("svm/centres", "svm/scales", "svm/weights")


def append_svm(writer: Writer, svm: SequenceSvm) -> None:
    for name, vector in zip(VECTORS, (svm.whitening.centre, svm.whitening.scale, svm.weights), strict=True):
        writer.append(name, vector)
    for name, number in {"svm/sizes": len(svm.weights), "svm/lifts": svm.lift, "svm/biases": svm.bias}.items():
        writer.append(name, np.array([number]))


@dataclass(frozen=True)
class StoredSvms:
    archive: Archive
    offsets: np.ndarray
    lifts: np.ndarray
    biases: np.ndarray

    @classmethod
    def open(cls, archive: Archive) -> Self:
        offsets = np.cumsum([0, *archive.read("svm/sizes")])
        return cls(archive, offsets, archive.read("svm/lifts"), archive.read("svm/biases"))

    def read(self, row: int) -> SequenceSvm:
        with self.archive.file() as file:
            centre, scale, weights = (file[name][self.offsets[row] : self.offsets[row + 1]] for name in VECTORS)
        return SequenceSvm(Whitening(centre, scale), weights, self.lifts[row], self.biases[row])
