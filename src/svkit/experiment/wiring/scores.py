"""A system's scores: its scorer, with any score normalisation, or a fusion of other systems."""

from dataclasses import replace

from svkit.engine.config import words
from svkit.errors import UserError
from svkit.experiment.graph import Node
from svkit.experiment.system import SCORERS, Comparison, Part, System
from svkit.experiment.wiring import mixture_scorers, vector_scorers

# An SVM scores its own negatives too low, so for these kinds of normalisation the cohort is held out of them.
# For T-norm, train-svm holds each of the cohort's speakers out by itself.
HOLDS_COHORT_OUT: dict[object, str] = {
    vector_scorers.svm: "zs",
    mixture_scorers.gmm_svm: "zts",
    mixture_scorers.sequence_svm: "zts",
}


def scores(system: System) -> Node:
    """The `system`'s scores of the corpus's trials."""
    name, kind = system.setting("scorer"), system.setting("score-norm")
    if not name:
        raise UserError(f"The system {system.name} has no scorer, so it can only be extended.")
    if name == "fusion" and kind != "none":
        raise UserError(f"The fusion {system.name} cannot have a score-norm. Give that to the systems that it fuses.")
    background = Part("background", augmented=name != "fusion" and system.enabled("augment-features"))
    task = Comparison(Part("enroll"), Part("test"), background, system.trials, f"scores/{system.name}.h5")
    return SCORERS[name](system, task) if kind == "none" else _normalised(system, task, kind)


@SCORERS.add("fusion")
def fusion(system: System, task: Comparison) -> Node:
    parts = [scores(system.part(name)) for name in words(system.setting("fuse"))]
    if not parts:
        raise UserError(f"The fusion {system.name} has no parts. List them under its key 'fuse'.")
    return system.node("calibrate", task.path, scores=parts, trials=task.trials)


def _normalised(system: System, task: Comparison, kind: str) -> Node:
    scorer, folder = SCORERS[system.setting("scorer")], f"score-norm/{system.name}"
    cohort, negatives = _cohort(system, task.negatives, kind)
    raw = replace(task, negatives=negatives, path=f"{folder}/raw.h5")
    if scorer in vector_scorers.SCORE_COHORTS:
        scored = scorer(system, raw)
        inputs = vector_scorers.cohort_vectors(system, scored, cohort, negatives, kind)
        return system.node("normalize-scores", task.path, scores=scored, **inputs)
    return system.node(
        "normalize-scores",
        task.path,
        scores=scorer(system, raw),
        z_scores=kind != "t" and scorer(system, replace(raw, test=cohort, trials="all", path=f"{folder}/z.h5")),
        t_scores=kind != "z" and scorer(system, replace(raw, enroll=cohort, trials="all", path=f"{folder}/t.h5")),
    )


def _cohort(system: System, background: Part, kind: str) -> tuple[Part, Part]:
    """The cohort and the negatives."""
    if system.has("cohort"):
        return Part("cohort"), background
    if kind in HOLDS_COHORT_OUT.get(SCORERS[system.setting("scorer")], ""):
        return replace(background, split="cohort"), replace(background, split="rest")
    return background, background
