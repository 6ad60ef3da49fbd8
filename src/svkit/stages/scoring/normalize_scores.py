"""Normalise scores against a cohort of impostors: Z-, T-, S- or adaptive S-norm.

Z-norm uses each model's scores against the cohort, and T-norm each test utterance's. Both together are S-norm, and
--top makes it adaptive.

For score-distance, score-plda and score-svm, give the cohort's vectors as --z-cohort, --t-cohort or both, and what the
scorer was given: --enroll, --test, and its --norm or --plda. The cohort is then scored here, in blocks. With the same
cohort on both sides, a pair of utterances gets the same score in either order.

For any other scorer, score the cohort with `all` for TRIALS, and give the results as --z-scores and --t-scores.

Example:
  svk normalize-scores raw.h5 out.h5 --enroll enroll.h5 --test test.h5 --z-cohort c.h5 --t-cohort c.h5 --top 300
  svk normalize-scores raw.h5 out.h5 --z-scores z.h5 --t-scores t.h5
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svkit.backend.cohort import LEAST_KEPT, Top
from svkit.engine.arguments import ENROLL, SAME, TEST, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import Writer
from svkit.scoring import score_norm
from svkit.scoring.vector_trials import scorer_of


@dataclass(frozen=True)
class Settings:
    top: int = setting(0, "Use only so many of the cohort, the highest-scoring; 0 uses all.", minimum=0)
    top_share: float = setting(
        1.0, f"In place of top: use this share of the cohort, but at least {LEAST_KEPT}.", above=0, maximum=1
    )
    cohort_per: str = setting(
        "auto",
        "Whether each utterance or each speaker of a cohort of vectors is a member. `auto` takes the cohort's models "
        f"for T-norm alone; else its utterances, or its speakers if it has over {score_norm.MANY_UTTERANCES:,}.",
        choices=("auto", "utterance", "speaker"),
    )


def _option(name: str, help: str, kinds: str, speech: str = "") -> ReadsArchive:
    return ReadsArchive(name, help, kinds, option=True, speech=speech)


@stage(
    Settings,
    ReadsArchive("scores", "raw scores", "scores", speech=SAME),
    WritesArchive("out", "the normalised scores", "scores"),
    _option("z_cohort", "The cohort's raw vectors, for the models.", "vectors"),
    _option("t_cohort", "Those for the test utterances; after score-svm, the cohort's SVMs.", "vectors|svms"),
    _option("enroll", "With --z-cohort: the models' vectors or SVMs, as the scorer had them.", "vectors|svms", ENROLL),
    _option("test", "With --t-cohort: the test vectors, as the scorer had them.", "vectors", TEST),
    _option("norm", "The chain that score-distance had.", "norm"),
    _option("plda", "The model that score-plda had.", "plda"),
    _option("z_scores", "The models against the cohort's utterances.", "scores", ENROLL),
    _option("t_scores", "The cohort's models against the test utterances.", "scores", TEST),
    heavy=True,
)
def run(job: Job, settings: Settings, scores: Archive, out: Writer, **given: Archive | None) -> str:
    def by_side(of_models: str, of_tests: str) -> dict[str, Archive]:
        archives = {score_norm.MODEL: given[of_models], score_norm.TEST: given[of_tests]}
        return {side: archive for side, archive in archives.items() if archive}

    stored, cohorts = by_side("z_scores", "t_scores"), by_side("z_cohort", "t_cohort")
    _check_options(scores, {name: archive for name, archive in given.items() if archive})
    raw, top = scores.get(Scores), Top(settings.top, settings.top_share)
    if cohorts:
        sources = by_side("enroll", "test")
        scorer = scorer_of(scores, given["norm"] or given["plda"], *sources.values(), *cohorts.values())
        moments = score_norm.vector_moments(job, raw, scorer, sources, cohorts, top, settings.cohort_per)
    else:
        moments = {side: score_norm.stored_moments(raw, side, archive, top) for side, archive in stored.items()}
        if len(stored) == 2 and scores.stage in ("score-distance", "score-plda"):
            _warn_if_lopsided(job, *stored.values())
    sides = [score_norm.standardised(raw, side, moments[side], own) for side, own in (stored | cohorts).items()]
    result = raw.with_scores(np.mean(sides, axis=0))
    out.put("", result)
    return f"{'S' if len(sides) == 2 else 'Z' if score_norm.MODEL in moments else 'T'}-norm, {result.summary()}"


def _check_options(scores: Archive, given: dict[str, Archive]) -> None:
    stored = [given[name] for name in ("z_scores", "t_scores") if name in given]
    if not stored and not {"z_cohort", "t_cohort"} & set(given):
        raise UserError("There is no cohort. Give --z-cohort, --t-cohort or both; or --z-scores, --t-scores or both.")
    if stored and len(stored) < len(given):
        raise UserError("--z-scores and --t-scores are scored already, and take no vectors. Give one kind of cohort.")
    for cohort in stored:
        if cohort.stage != scores.stage or _differ(cohort.settings, scores.settings):
            raise UserError(f"{cohort.path} and {scores.path} come from different scorers or settings. Use the same.")
    if stored:
        return
    if scores.stage not in ("score-distance", "score-plda", "score-svm"):
        raise UserError(f"{scores.path} was made by {scores.stage}, whose cohort is --z-scores and --t-scores.")
    for name, needed in (("z_cohort", "enroll"), ("t_cohort", "test")):
        if name in given and needed not in given:
            raise UserError(f"--{name.replace('_', '-')} needs --{needed}, as {scores.stage} was given it.")
    if "t_cohort" in given and (given["t_cohort"].kind == "svms") != (scores.stage == "score-svm"):
        wanted = "SVMs, from train-svm" if scores.stage == "score-svm" else "vectors"
        raise UserError(f"{given['t_cohort'].path}: after {scores.stage}, --t-cohort takes the cohort's {wanted}.")
    _check_same_inputs(scores, given)


def _check_same_inputs(scores: Archive, given: dict[str, Archive]) -> None:
    had = {"enroll" if name == "svms" else name: entries[0]["digest"] for name, entries in scores.inputs.items()}
    for name in ("enroll", "test", "norm", "plda"):
        if name in given and given[name].digest != had.get(name):
            raise UserError(f"{scores.path} was not scored with {given[name].path}. Give the scorer's own --{name}.")
    for name in ("norm", "plda"):
        if name in had and name not in given:
            raise UserError(f"{scores.path} was scored with a {name} archive. Give it here too, as --{name}.")


def _differ(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """An older archive lacks the settings that were added since."""
    return any(one[key] != other[key] for key in one.keys() & other.keys())


def _warn_if_lopsided(job: Job, z_scores: Archive, t_scores: Archive) -> None:
    if z_scores.shape("tests/ids") != t_scores.shape("models/ids"):
        job.warn(
            "the cohort has other members in --z-scores than in --t-scores, so a pair's score depends on its order. "
            "--z-cohort and --t-cohort use the same members on both sides."
        )
