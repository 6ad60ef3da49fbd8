"""Turn scores into log-likelihood ratios with a calibration that was fitted on other trials.

It needs no labels. Give the same systems as the fit had, in the same order.

Example:
  svk apply-calibration fusion.h5 eval/gmm-ubm.h5 eval/ivector-plda.h5 eval/fused.h5
"""

from svkit.backend.calibration import Calibration
from svkit.engine.arguments import ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.scoring.fusion import SYSTEMS, Systems


@stage(
    NoSettings,
    ReadsArchive("calibration", "from train-calibration, or the output of calibrate", "calibration|scores", False),
    SYSTEMS,
    WritesArchive("out", "log-likelihood ratios", "scores"),
)
def run(job: Job, settings: NoSettings, calibration: Archive, scores: list[Archive], out: Writer) -> str:
    if calibration.find("calibration/weights") is None:
        raise UserError(f"{calibration.path} holds no calibration. Give the output of `svk train-calibration` first.")
    fitted, systems = calibration.get(Calibration, "calibration"), Systems.read(scores)
    _require_same_systems(calibration, scores, len(fitted.weights))
    if fitted.amounts and systems.seconds is None:
        job.warn("these scores do not say how much speech each side has, so every trial is taken as a typical one.")
    if {entry["digest"] for entry in calibration.inputs.get("scores", [])} & {archive.digest for archive in scores}:
        job.warn("the calibration was fitted on these very scores, so they will look too good. Use `svk calibrate`.")
    result = systems.calibrated(fitted)
    out.put("", result)
    return result.summary()


def _require_same_systems(calibration: Archive, scores: list[Archive], count: int) -> None:
    """Names are free, but a name that the fit knows must stand where it stood."""
    stored, given = calibration.find("systems"), [archive.path.stem for archive in scores]
    names = [] if stored is None else stored.tolist()
    moved = any(name in names and name != own for name, own in zip(given, names, strict=False))
    if len(given) != count or moved:
        raise UserError(
            f"{calibration.path} was fitted on {counted(count, 'system')}{': ' * bool(names)}{', '.join(names)}. "
            f"It was given {', '.join(given)}. Give the same systems in the same order."
        )
