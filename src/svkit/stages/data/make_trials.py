"""Try every model against every test utterance.

A trial is a target when both sides have the same speaker. Pairs that share a recording are left out, so ENROLL and
TEST may be one directory whose model2utt enrols single utterances.

Example:
  svk make-trials data/enroll data/test data/trials --same-gender
"""

from dataclasses import dataclass
from pathlib import Path

from svkit.corpora.overlap import Overlap
from svkit.corpora.protocol import all_trials, describe_trials, trial_file
from svkit.engine.arguments import AUDIO_ROOT, ReadsData, WritesFile
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir
from svkit.lists.prepared import write_files
from svkit.stages.data._preparation import audio_options, summary

MAX_TRIALS = 20_000_000


@dataclass(frozen=True)
class Settings:
    same_gender: bool = setting(False, "Leave out the trials between genders, which are easy.")


@stage(
    Settings,
    ReadsData("enroll", "the data directory of the models"),
    ReadsData("test", "the data directory of the test utterances"),
    WritesFile("trials", "the list to write"),
    AUDIO_ROOT,
)
def run(job: Job, settings: Settings, enroll: DataDir, test: DataDir, trials: Path, **_: object) -> str:
    for data in (enroll, test):
        if settings.same_gender and not data.spk2gender:
            raise UserError(f"{data.path} has no spk2gender, which --same-gender needs.")
    if (pairs := len(enroll.models()) * len(test.utterances)) > MAX_TRIALS:
        raise UserError(f"that would be {pairs:,} trials; the limit is {MAX_TRIALS:,}. Use svk subset-data first.")
    shared = set(Overlap(audio_options(job)).trials(enroll, test))
    rows = [row for row in all_trials(enroll, test, same_gender=settings.same_gender) if row[:2] not in shared]
    if shared:
        shown = examples([" ".join(pair) for pair in sorted(shared)])
        job.warn(f"left out {counted(len(shared), 'pair')} with one recording on both sides: {shown}")
    if not rows:
        raise UserError(f"no model of {enroll.path} can be tried against {test.path}. Check their speakers and audio.")
    if not any(target for _, _, target in rows):
        job.warn(f"there is no target trial: no speaker has separate recordings in {enroll.path} and {test.path}")
    changed = write_files(trials.parent, f"{job.stage}-{trials.name}", [trial_file(trials.name, rows)])
    return summary(trials, changed, describe_trials(rows))
