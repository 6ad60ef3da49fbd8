"""Write an archive in a form that other tools read.

Scores become lines of `model test score`, their key (--format trials) or a NIST SRE 2006 submission (--format
nist), whose decisions need --threshold, or --dev-scores with --dev-trials to set the threshold of minimum DCF.
Features and vectors become a Kaldi archive with its .scp (OUT.ark) or a NumPy file with an array per id (OUT.npz).

Example:
  svk export exp/scores/lr.h5 scores.txt
  svk export exp/scores/lr.h5 submission.txt --format nist --dev-scores dev/scores/lr.h5 --dev-trials dev/trials
  svk export exp/vectors/anchor/test.h5 test.ark
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from svkit.engine.arguments import ReadsArchive, ReadsFile, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.evaluation.thresholds import fit_threshold
from svkit.io.archive import Archive
from svkit.io.scores import Scores
from svkit.report.result_options import CostSettings, chosen_costs
from svkit.report.score_files import read_systems


@dataclass(frozen=True)
class Settings(CostSettings):
    format: str = setting("scores", "What a score archive becomes.", choices=("scores", "trials", "nist"))
    threshold: str = setting("", "For nist: accept scores from this number up.")
    conditions: str = setting(
        "1conv4w n 1conv4w", "For nist: the training condition, adaptation mode and test condition."
    )


@stage(
    Settings,
    ReadsArchive("archive", "scores, features or vectors", kinds="scores|features|vectors"),
    WritesFile("out", "the file to write"),
    ReadsFile("dev_scores", "For nist: the same system's scores on development trials.", option=True),
    ReadsFile("dev_trials", "The key of --dev-scores.", option=True),
)
def run(
    job: Job, settings: Settings, archive: Archive, out: Path, dev_scores: Path | None, dev_trials: Path | None
) -> str:
    if settings.format != "nist" and (settings.threshold or dev_scores or dev_trials):
        raise UserError("Only a NIST submission has a threshold. Add --format nist.")
    if archive.kind != "scores":
        if settings.format != "scores":
            raise UserError(f"--format {settings.format} needs scores, and {archive.path} holds {archive.kind}.")
        from svkit.io.foreign.arrays import export_arrays

        return export_arrays(archive, out)

    if out.suffix in (".ark", ".npz", ".h5"):
        raise UserError(f"{out}: scores are exported as text. Choose a name such as scores.txt.")
    from svkit.io.foreign.nist import write_submission
    from svkit.lists.scorelists import write_trials
    from svkit.lists.trials import Trials, same_speaker

    scores = archive.get(Scores)
    trials, summary = Trials.of(scores), f"wrote {out}: {counted(len(scores), 'trial')}"
    if settings.format == "nist":
        conditions = settings.conditions.replace(",", " ").split()
        if len(conditions) != 3:
            raise UserError(
                f"--conditions takes three words, as in '1conv4w n 1conv4w'; found '{settings.conditions}'."
            )
        threshold = _threshold(job, settings, scores, dev_scores, dev_trials)
        write_submission(out, scores, threshold, " ".join(conditions))
        return f"{summary}, accepted from {threshold!r} up"
    if settings.format == "trials":
        write_trials(
            out, replace(trials, is_target=same_speaker(trials, scores.models.speakers, scores.tests.speakers))
        )
    else:
        write_trials(out, trials, scores.scores)
    return summary


def _threshold(job: Job, settings: Settings, scores: Scores, dev_scores: Path | None, dev_trials: Path | None) -> float:
    from svkit.lists.trials import Trials

    if settings.threshold and not (dev_scores or dev_trials):
        with suppress(ValueError):
            if math.isfinite(given := float(settings.threshold)):
                return given
        raise UserError(f"--threshold takes a number with a decimal point, such as 2.29, not '{settings.threshold}'.")
    if settings.threshold or not (dev_scores and dev_trials):
        raise UserError("A NIST submission holds decisions. Give either --threshold, or --dev-scores and --dev-trials.")
    (dev,) = read_systems(job, [dev_scores], dev_trials)
    if shared := int((Trials.of(scores).rows_of(dev.key) >= 0).sum()):
        raise UserError(
            f"{dev_trials} has {counted(shared, 'trial')} of the submission, whose threshold must come from others."
        )
    threshold = fit_threshold(dev.scored, chosen_costs(settings.costs, job.config))
    if threshold is None:
        raise UserError(f"{dev_scores} needs both target and non-target trials with speech to set a threshold.")
    return threshold
