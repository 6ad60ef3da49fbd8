"""Normalise scores against a cohort: Z-, T-, S- or adaptive S-norm.

--z-scores holds the same models against impostors' utterances, and --t-scores holds impostors' models against the
same test utterances; any scorer makes them, with `all` for TRIALS. Both together give S-norm, which a --top-share
below 1 makes adaptive.

Example:
  svk normalize-scores exp/raw.h5 exp/scores/s-norm.h5 --z-scores exp/z.h5 --t-scores exp/t.h5
"""

from dataclasses import dataclass

import numpy as np

from svkit.backend.cohort import LEAST_KEPT, cohort_moments
from svkit.engine.arguments import ENROLL, SAME, TEST, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import Writer

LEAST_DEVIATION = 1e-9  # relative to the mean; below it, the scores differ by rounding alone


@dataclass(frozen=True)
class Settings:
    top_share: float = setting(
        1.0, f"Use this share of the cohort, the highest-scoring, but at least {LEAST_KEPT}.", above=0, maximum=1
    )


@stage(
    Settings,
    ReadsArchive("scores", "raw scores", "scores", speech=SAME),
    WritesArchive("out", "the normalised scores", "scores"),
    ReadsArchive("z_scores", "The models against the cohort's utterances.", "scores", option=True, speech=ENROLL),
    ReadsArchive("t_scores", "The cohort's models against the test utterances.", "scores", option=True, speech=TEST),
)
def run(
    job: Job, settings: Settings, scores: Archive, out: Writer, z_scores: Archive | None, t_scores: Archive | None
) -> str:
    cohorts = {noun: archive for noun, archive in [("model", z_scores), ("test utterance", t_scores)] if archive}
    if not cohorts:
        raise UserError("There is no cohort. Give --z-scores, --t-scores or both.")
    for cohort in cohorts.values():
        if (cohort.stage, cohort.settings) != (scores.stage, scores.settings):
            raise UserError(f"{cohort.path} and {scores.path} come from different scorers or settings. Use the same.")
    raw = scores.get(Scores)
    result = raw.with_scores(np.mean([_side(raw, *side, settings.top_share) for side in cohorts.items()], axis=0))
    out.put("", result)
    return f"{'S' if len(cohorts) == 2 else 'Z' if z_scores else 'T'}-norm, {result.summary()}"


def _side(raw: Scores, noun: str, archive: Archive, share: float) -> np.ndarray:
    """The scores, standardised by each model's or each test utterance's cohort scores."""
    cohort = archive.get(Scores)
    (ids, index), (known, owners) = (
        (scores.models.ids, scores.model_index) if noun == "model" else (scores.tests.ids, scores.test_index)
        for scores in (raw, cohort)
    )
    if len(missing := np.setdiff1d(ids, known)):
        raise UserError(
            f"{archive.path} has no cohort scores for {counted(len(missing), noun)}: {examples(missing)}. "
            "--z-scores must have the same models as SCORES, and --t-scores the same test utterances."
        )
    moments = cohort_moments(cohort.scores[~cohort.no_speech], owners[~cohort.no_speech], len(known), share)
    speech = ~raw.no_speech
    rows = np.searchsorted(known, ids)[index[speech]]
    flat = moments.deviations <= LEAST_DEVIATION * np.abs(moments.means)
    if len(stuck := known[np.unique(rows[flat[rows]])]):
        raise UserError(
            f"{archive.path}: the cohort scores of {counted(len(stuck), noun)} do not vary: {examples(stuck)}. "
            "Give a cohort of several speakers."
        )
    values = np.zeros(len(raw))
    values[speech] = moments.standardise(raw.scores[speech], rows)
    return values
