"""Training SVMs: their settings, and the negatives that all the speakers of a vector system share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svkit.backend import svm
from svkit.backend.norm import NormChain
from svkit.backend.svm import Margin
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.errors import counted, examples
from svkit.io.archive import Archive
from svkit.training.inputs import load_norm, training_vectors


@dataclass(frozen=True)
class MarginSettings:
    c: float = setting(Margin.c, "Cost of a margin violation; the default makes the margin hard.", above=0)
    c_scale: str = setting(
        "relative", "A relative C is divided by the mean Gram diagonal.", choices=("relative", "absolute")
    )
    loss: str = setting("hinge", "How slack is charged.", choices=("hinge", "squared"))
    tolerance: float = setting(Margin.tolerance, "The solver's stopping tolerance.", minimum=1e-12, maximum=1)

    def margin(self, *, balanced: bool = False) -> Margin:
        return Margin(self.c, self.c_scale == "relative", self.loss == "squared", balanced, self.tolerance)


def warn_unconverged(job: Job, ids: np.ndarray, converged: np.ndarray) -> None:
    """Have `job` name those of the `ids` whose SVM has not `converged`."""
    if len(stuck := ids[~converged]):
        job.warn(f"{counted(len(stuck), 'SVM')} stopped short of the tolerance: {examples(stuck)}. Lower c.")


@dataclass(frozen=True)
class SvmSettings(MarginSettings):
    negatives: str = setting(
        "dev", "Every background vector, or only the raw development mean.", choices=("dev", "meandev")
    )


@dataclass(frozen=True)
class SvmTrainer:
    norm: NormChain
    negatives: svm.Negatives
    speakers: np.ndarray  # of the negatives
    margin: svm.Margin

    @classmethod
    def of(cls, job: Job, settings: SvmSettings, background: Archive, norm: Archive | None, few: bool = False) -> Self:
        """Against the raw vectors in `background`, after the chain in `norm`. `few` is as for `Negatives.of`."""
        chain = load_norm(norm, background)
        if settings.negatives == "dev":
            raw, labels = training_vectors(job, background)
            negatives = svm.Negatives.of(chain.overwrite(raw), overwrite=True, few=few)
            return cls(chain, negatives, labels.speakers, settings.margin())
        mean = chain.mean if norm else training_vectors(job, background)[0].mean(axis=0)  # taken before the chain
        return cls(chain, svm.Negatives.of(chain(mean[None])), np.array([""]), settings.margin())

    def __call__(self, vectors: np.ndarray, sizes: np.ndarray, speakers: np.ndarray | None = None) -> svm.Hyperplanes:
        """An SVM for each run of raw `vectors`, of these `sizes`. Its own of the `speakers` is no negative."""
        barred = None if speakers is None else [np.flatnonzero(self.speakers == speaker) for speaker in speakers]
        return svm.train(np.split(self.norm(vectors), np.cumsum(sizes)[:-1]), self.negatives, self.margin, barred)
