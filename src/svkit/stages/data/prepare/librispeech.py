"""LibriSpeech: readers enrol and are tested in different chapters.

Example:
  svk prepare librispeech data --root LibriSpeech
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError
from svkit.stages.data._output import OUT, ROOTS, save_protocol
from svkit.stages.data.prepare._limits import SplitSettings


@dataclass(frozen=True)
class Settings(SplitSettings):
    train_parts: str = setting("train-clean-100", "The parts for the anchors and the background, with commas.")
    test_parts: str = setting("dev-clean,test-clean", "The parts for the trials.")


@stage(Settings, OUT, ROOTS)
def run(job: Job, settings: Settings, out: Path, root: list[Path]) -> str:
    from svkit.corpora import librispeech
    from svkit.corpora.search import Tree

    training, evaluation = (parts.replace(",", " ").split() for parts in (settings.train_parts, settings.test_parts))
    if shared := set(training) & set(evaluation):
        raise UserError(f"{min(shared)} is in both train-parts and test-parts. Keep it in one.")
    return save_protocol(job, out, librispeech.protocol(Tree(root), training, evaluation, settings.limits, job.warn))
