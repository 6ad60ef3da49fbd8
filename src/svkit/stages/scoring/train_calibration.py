"""Fit a calibration or a fusion on labelled trials, to use on other trials.

It learns from all the trials. `svk apply-calibration` applies it to other scores of the same systems. To calibrate a
list on itself, use `svk calibrate`.

Example:
  svk train-calibration dev/gmm-ubm.h5 dev/ivector-plda.h5 dev/trials fusion.h5
"""

from pathlib import Path

import numpy as np

from svkit.backend.calibration.fitting import fit
from svkit.engine.arguments import WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.scoring.fusion import KEY, SYSTEMS, CalibrationSettings, Systems, summary


@stage(CalibrationSettings, SYSTEMS, KEY, WritesArchive("calibration", "the fitted calibration", "calibration"))
def run(
    job: Job, settings: CalibrationSettings, scores: list[Archive], trials: Path | None, calibration: Writer
) -> str:
    systems = Systems.read(scores)
    labelled = systems.labelled(trials, settings.prior)[systems.speech]
    if not labelled.has_both_classes:
        raise UserError(f"{trials}: the trials with speech must include targets and non-targets. Add the missing kind.")
    fitted, names = fit(labelled, settings.tie), [archive.path.stem for archive in scores]
    calibration.put("calibration", fitted)
    calibration.put("systems", np.array(names))
    return summary(fitted, names)
