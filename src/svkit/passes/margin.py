"""The settings that every stage which trains SVMs has."""

from dataclasses import dataclass

import numpy as np

from svkit.backend.svm import Margin
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.errors import counted, examples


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
