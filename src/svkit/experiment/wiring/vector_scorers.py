"""The scorers of vectors: SVMs, distances and PLDA."""

from typing import Any

from svkit.experiment.graph import Node
from svkit.experiment.system import SCORERS, Comparison, Part, System
from svkit.experiment.wiring.vectors import enrolment_vectors, vectors


def norm(system: System, negatives: Part) -> Node:
    """The `system`'s normalisation chain, learnt from the vectors of the `negatives`."""
    development = vectors(system, negatives)
    name = "norm{}.h5" if negatives == Part("background") else f"norm-{negatives.name}{{}}.h5"
    if isinstance(development, Node):
        return system.node("estimate-norm", name, beside=development, vectors=development)
    return system.node("estimate-norm", f"vectors/{system.setting('vectors')}/{name}", vectors=development)


@SCORERS.add("svm")
def svm(system: System, task: Comparison) -> Node:
    svms = system.node(
        "train-svm",
        f"models/{system.name}/{task.enroll.name}-svms.h5",
        enroll=enrolment_vectors(system, task.enroll),
        background=vectors(system, task.negatives),
        norm=norm(system, task.negatives),
    )
    return system.node("score-svm", task.path, svms=svms, test=vectors(system, task.test), trials=task.trials)


@SCORERS.add("distance")
def distance(system: System, task: Comparison) -> Node:
    return system.node("score-distance", task.path, norm=norm(system, task.negatives), **_sides(system, task))


@SCORERS.add("plda")
def plda(system: System, task: Comparison) -> Node:
    development, chain = vectors(system, task.negatives), norm(system, task.negatives)
    model = system.node("train-plda", f"models/{system.name}/plda.h5", vectors=development, norm=chain)
    return system.node("score-plda", task.path, plda=model, **_sides(system, task))


def _sides(system: System, task: Comparison) -> dict[str, Any]:
    return {"enroll": enrolment_vectors(system, task.enroll), "test": vectors(system, task.test), "trials": task.trials}
