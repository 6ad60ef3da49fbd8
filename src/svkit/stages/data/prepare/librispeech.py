"""LibriSpeech: readers enrol and are tested in different chapters.

Example:
  svk prepare librispeech data --root LibriSpeech
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.stages.data._preparation import OUT, ROOTS, SplitSettings, save_protocol


@dataclass(frozen=True)
class Settings(SplitSettings):
    train_parts: str = setting(
        "", "The parts to train on, with commas. By default train-clean-100, or else each train-* part that is there."
    )
    test_parts: str = setting(
        "", "The parts for the trials. By default dev-clean and test-clean, or else each dev-* and test-* part."
    )
    short_enrolment: bool = setting(
        False,
        "Models of 1 and of 3 utterances, with all speech cut to 10 s. The trials are from dev-clean and dev-other, "
        "the background from the smallest training part, and the anchors from any other. per-speaker has no effect.",
    )


@stage(Settings, OUT, ROOTS)
def run(job: Job, settings: Settings, out: Path, root: list[Path]) -> str:
    from svkit.corpora import librispeech
    from svkit.corpora.search import Tree

    training, evaluation = (parts.replace(",", " ").split() for parts in (settings.train_parts, settings.test_parts))
    protocol = librispeech.protocol(
        Tree(root), training, evaluation, settings.limits, job.warn, settings.short_enrolment
    )
    return save_protocol(job, out, protocol)
