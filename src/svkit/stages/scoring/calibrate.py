"""Turn scores into log-likelihood ratios, and fuse several systems.

No trial trains its own score. The models of each client group are calibrated on the trials whose two speakers are both
in another group. An input that `calibrate` made is replaced by its own inputs, for the same reason. The output also
keeps the fit on all the groups, which `svk apply-calibration` can use.

Example:
  svk calibrate exp/scores/gmm-ubm.h5 exp/scores/ivector-plda.h5 data/trials exp/scores/fused.h5
"""

from pathlib import Path

import numpy as np

from svkit.backend.calibration import Calibration
from svkit.backend.calibration.fitting import fit
from svkit.engine.arguments import WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.scoring.fusion import KEY, SYSTEMS, CalibrationSettings, Systems, leaves, summary


@stage(CalibrationSettings, SYSTEMS, KEY, WritesArchive("out", "log-likelihood ratios, with the calibration", "scores"))
def run(job: Job, settings: CalibrationSettings, scores: list[Archive], trials: Path | None, out: Writer) -> str:
    parts = leaves(*scores)
    _refuse_calibrated_origins(parts)
    systems = Systems.read(parts)
    labelled = systems.labelled(trials, settings.prior)

    def fitted(rows: np.ndarray, which: str, steady: bool) -> Calibration:
        chosen = labelled[rows & systems.speech]
        if not chosen.has_both_classes:
            raise UserError(
                f"{trials}: the {counted(len(chosen.scores), 'trial')} {which} must include targets and non-targets. "
                "Put at least two speakers in each of two groups, in a spk2group beside it, and score again."
            )
        return fit(chosen, settings.tie, steady=steady)

    group_names, groups = systems.numbered(systems.trials.models.groups, systems.trials.tests.groups)
    ratios = np.zeros(len(groups))
    for group in np.unique(groups[:, 0]):
        own, within = groups[:, 0] == group, groups[:, 0] == groups[:, 1]
        calibration = fitted(within & ~own, f"that calibrate group '{group_names[group]}'", steady=True)
        ratios[own] = calibration(labelled[own].scores, labelled[own].amounts)

    result, names = systems.with_ratios(ratios), [part.path.stem for part in parts]
    overall = fitted(systems.speech, "with speech", steady=False)
    out.put("", result)
    out.put("calibration", overall)
    out.put("systems", np.array(names))
    return f"{result.summary()}; on all groups: {summary(overall, names)}"


def _refuse_calibrated_origins(parts: list[Archive]) -> None:
    """One group's calibrated scores depend on the other group's labels, which a second fit would hand back."""
    for part in parts:
        for earlier in part.history(lost=lambda archive, path: None):
            if earlier.stage == "calibrate" and _is_scored_from(part, earlier):
                raise UserError(
                    f"{part.path} was made from {earlier.path}, which the labels of the trials have already shaped. "
                    f"Run {part.stage} on the scores before calibration, and calibrate last."
                )


def _is_scored_from(part: Archive, fusion: Archive) -> bool:
    """Not where `fusion` only served as a model."""
    return part.stage != "apply-calibration" or part.inputs["calibration"][0]["digest"] != fusion.digest
