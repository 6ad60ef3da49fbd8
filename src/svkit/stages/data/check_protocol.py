"""Check that trials fit their data and that nothing leaks.

The data directories and their audio are validated, and the trials' ids must be in them. No recording may be on both
sides of a trial, under any id or path. Speakers and recordings that are also in the training data are reported, and
so are copies of a file on both sides of a trial.

Example:
  svk check-protocol data/enroll data/test data/trials --train data/background --strict
"""

from pathlib import Path

import numpy as np

from svkit.audio.utterances import check_audio
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsData, ReadsFile, Switch, WritesFile
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import UserError, counted
from svkit.io.scores import grouped_sides
from svkit.lists.datadir import DataDir, require_models
from svkit.lists.labels import group_rows
from svkit.lists.text import write_rows
from svkit.stages.data._preparation import CheckSettings, audio_options


@stage(
    CheckSettings,
    ReadsData("enroll", "the data directory of the models"),
    ReadsData("test", "the data directory of the test utterances"),
    ReadsFile("trials", "lines of 'model test target|nontarget'"),
    ReadsData("train", "A data directory that something is trained on; repeatable.", many=True, option=True),
    Switch("strict", "Fail on what is otherwise only reported.", option=True),
    WritesFile("findings", "Write each leak to this file, as a sentence on a line, for the report.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
)
def run(
    job: Job,
    settings: CheckSettings,
    enroll: DataDir,
    test: DataDir,
    trials: Path,
    train: list[DataDir],
    strict: bool,
    findings: Path | None,
    allow_pipes: bool,
    **_: object,
) -> str:
    from svkit.corpora.leaks import find_leaks
    from svkit.lists.trials import read_trials, same_speaker

    key, options, parts = read_trials(trials), audio_options(job, settings), [enroll, test, *train]
    require_models(key.model_ids.tolist(), enroll, trials)
    models, tests = group_rows(enroll.labels(), enroll.model_pairs()).labels, test.labels()
    models = models[models.find(key.model_ids, f"models of {trials}", enroll.path)]
    tests = tests[tests.find(key.test_ids, f"test utterances of {trials}", test.path)]
    grouped_sides(models, tests, trials)  # so that a faulty spk2group shows before any training
    for part in parts:
        check_audio(part, options, allow_pipes=allow_pipes)

    leaks = find_leaks(key, trials, enroll, test, train, options)
    if findings:
        write_rows(findings, ([f"{leak[0].upper()}{leak[1:]}."] for leak in leaks))
    if leaks and strict:
        raise UserError(f"{'; '.join(leaks)}. That would flatter the results: keep each on one side only.")
    for leak in leaks:
        job.warn(leak)

    if key.is_target is None or key.is_target.all() or not key.is_target.any():
        job.warn(f"{trials} does not label both targets and non-targets, so its scores cannot be evaluated")
    same = same_speaker(key, models.speakers, tests.speakers)
    if key.is_target is not None and len(odd := np.flatnonzero(same != key.is_target)):
        job.warn(f"{trials} and utt2spk disagree on {counted(len(odd), 'trial')}: {key.named(odd)}")
    return f"checked {counted(len(key), 'trial')} and {counted(sum(len(p.utterances) for p in parts), 'utterance')}"
