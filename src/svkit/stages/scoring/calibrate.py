"""Turn scores into log-likelihood ratios, and fuse several systems.

No trial trains its own score: each client group's models get the logistic regression of the trials whose model and
test speaker are both in another group. The output also keeps the fit on all groups, for `svk bundle`.

Example:
  svk calibrate exp/scores/gmm-ubm.h5 exp/scores/ivector-plda.h5 data/trials exp/scores/fused.h5
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.backend.calibration import PRIOR, TIE, Calibration, fit_calibration
from svkit.engine.arguments import ReadsArchive, ReadsTrials, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.io.writer import Writer


@dataclass(frozen=True)
class Settings:
    prior: float = setting(PRIOR, "The share of targets at which the fit is to be best.", minimum=1e-4, maximum=0.9999)
    tie: float = setting(TIE, "How firmly fusion holds to equal weights; 0 leaves them free.", minimum=0, maximum=1e6)


@stage(
    Settings,
    ReadsArchive("scores", "one or more systems' scores of the same trials", "scores", many=True, related=False),
    ReadsTrials("trials", "lines of 'model test target|nontarget'"),
    WritesArchive("out", "log-likelihood ratios, with the calibration", "scores"),
)
def run(job: Job, settings: Settings, scores: list[Archive], trials: Path | None, out: Writer) -> str:
    from svkit.io.trials import target_mask

    if trials is None:
        raise UserError("Calibration must know which trials are targets. Give the trial list in place of 'all'.")
    first, columns = _read_columns(scores)
    is_target, speech = target_mask(first, trials), np.isfinite(columns).all(axis=1)
    columns[~speech] = 0

    def fit(rows: np.ndarray, which: str) -> Calibration:
        rows = rows & speech
        if is_target[rows].all() or not is_target[rows].any():
            raise UserError(
                f"{trials}: the {counted(int(rows.sum()), 'trial')} {which} must include targets and non-targets. "
                "Put at least two speakers in each of two groups, in a spk2group beside it, and score again."
            )
        return fit_calibration(columns[rows], is_target[rows], settings.prior, settings.tie)

    names, numbers = np.unique(np.concatenate([first.models.groups, first.tests.groups]), return_inverse=True)
    model_groups, test_groups = numbers[first.model_index], numbers[len(first.models.ids) + first.test_index]
    values = np.zeros(len(first))
    for group in np.unique(model_groups):
        own = model_groups == group
        values[own] = fit(~own & (model_groups == test_groups), f"that calibrate group '{names[group]}'")(columns[own])

    result, overall = first.with_scores(values, ~speech), fit(speech, "with speech")
    out.put("", result)
    out.put("calibration", overall)
    weights = ", ".join(f"{weight:.3g}" for weight in overall.weights)
    return f"{result.summary()}; on all groups, weights {weights} and offset {overall.offset:.3g}"


def _read_columns(archives: list[Archive]) -> tuple[Scores, np.ndarray]:
    """The first archive's trials, and every archive's scores for them."""
    from svkit.io.trials import Trials

    first = archives[0].get(Scores)
    columns = [first.scores]
    for archive in archives[1:]:
        other = archive.get(Scores)
        Trials.of(first).find(Trials.of(other), archives[0].path, archive.path)
        columns.append(other.scores[Trials.of(other).find(Trials.of(first), archive.path, archives[0].path)])
    return first, np.column_stack(columns)
