"""The scorers of client mixtures: their likelihoods, and SVMs in their score spaces."""

from svkit.experiment.graph import Node
from svkit.experiment.system import SCORERS, Comparison, Part, System
from svkit.experiment.wiring.features import features, ubm


def clients(system: System, part: Part) -> Node:
    """The `system`'s mixture for each model of a `part` of the speech."""
    return system.node(
        "train-clients", f"models/clients{{}}/{part.name}.h5", ubm=ubm(system), feats=features(system, part)
    )


def gmm(system: System, task: Comparison, weights: Node | None = None) -> Node:
    models, tests = clients(system, task.enroll), features(system, task.test)
    return system.node("score-gmm", task.path, clients=models, feats=tests, trials=task.trials, weights=weights)


SCORERS.add("gmm")(gmm)


@SCORERS.add("gmm-svm")
def gmm_svm(system: System, task: Comparison) -> Node:
    """The weights always come from `enroll`, so that a cohort's scores are on the same scale as the clients'."""
    path = f"models/{system.name}/weights.h5"
    return gmm(system, task, _train(system, "train-gmm-svm", path, Part("enroll"), task.negatives))


@SCORERS.add("sequence-svm")
def sequence_svm(system: System, task: Comparison) -> Node:
    path = f"models/{system.name}/{task.enroll.name}-svms.h5"
    svms = _train(system, "train-sequence-svm", path, task.enroll, task.negatives)
    return system.node(
        "score-sequence-svm", task.path, svms=svms, feats=features(system, task.test), trials=task.trials
    )


def _train(system: System, stage: str, path: str, enroll: Part, negatives: Part) -> Node:
    models, own, others = clients(system, enroll), features(system, enroll), features(system, negatives)
    return system.node(stage, path, clients=models, enroll=own, background=others)
