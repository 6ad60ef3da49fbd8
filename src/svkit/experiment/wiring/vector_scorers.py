"""The scorers of vectors: SVMs, distances and PLDA."""

from typing import Any

from svkit.engine.config import words
from svkit.experiment.graph import Input, Node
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
    svms = _svms(system, task.enroll, task.negatives)
    return system.node("score-svm", task.path, svms=svms, test=vectors(system, task.test), trials=task.trials)


@SCORERS.add("distance")
def distance(system: System, task: Comparison) -> Node:
    optional = not system.setting("needs-background")
    unused = words(system.setting("chain", "estimate-norm").lower()) in ([], ["none"])
    if optional and (unused or not system.has(task.negatives.data)):
        system.may_ignore("estimate-norm", "augment-embeddings")
        corrected = system.setting("metric", "score-distance") == "corrected"  # that needs centred vectors
        plain: dict[str, Any] = {"metric": "cosine", "average": "normalised"} if corrected else {}
        return system.node("score-distance", task.path, **_sides(system, task), **plain)
    return system.node("score-distance", task.path, norm=norm(system, task.negatives), **_sides(system, task))


@SCORERS.add("plda")
def plda(system: System, task: Comparison) -> Node:
    development, chain = vectors(system, task.negatives), norm(system, task.negatives)
    model = system.node("train-plda", f"models/{system.name}/plda.h5", vectors=development, norm=chain)
    return system.node("score-plda", task.path, plda=model, **_sides(system, task))


SCORE_COHORTS = (svm, distance, plda)  # for these, normalize-scores scores the cohort itself


def cohort_vectors(system: System, raw: Node, cohort: Part, negatives: Part, kind: str) -> dict[str, Any]:
    """What normalize-scores needs to score a `cohort` itself, after the `raw` scores of one of these scorers.

    `kind` is z, t or s, and `negatives` are what the scorer learnt from.
    """
    had = {"enroll" if name == "svms" else name: values for name, values in raw.inputs.items()}
    given: dict[str, Any] = {name: had.get(name) for name in ("norm", "plda")}
    if kind != "t":
        given |= {"enroll": had["enroll"], "z_cohort": vectors(system, cohort)}
    if kind != "z":
        members: Input
        if "svms" in raw.inputs:
            members = _svms(system, cohort, negatives)
        else:  # S-norm is symmetric only with the same members on both sides
            members = vectors(system, cohort) if kind == "s" else enrolment_vectors(system, cohort)
        given |= {"test": had["test"], "t_cohort": members}
    return given


def _svms(system: System, enroll: Part, negatives: Part) -> Node:
    return system.node(
        "train-svm",
        f"models/{system.name}/{enroll.name}-svms.h5",
        enroll=enrolment_vectors(system, enroll),
        background=vectors(system, negatives),
        norm=norm(system, negatives),
    )


def _sides(system: System, task: Comparison) -> dict[str, Any]:
    return {"enroll": enrolment_vectors(system, task.enroll), "test": vectors(system, task.test), "trials": task.trials}
