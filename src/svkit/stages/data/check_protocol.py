"""Check that trials fit their data and that nothing leaks.

The data directories and their audio are validated, and the trials' ids must be in them. No recording may be on both
sides of a trial, under any id or path. Speakers and recordings that are also in the training data are reported, and
so are copies of a file on both sides of a trial.

Example:
  svk check-protocol data/enroll data/test data/trials --train data/background --strict
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from svkit.corpora.overlap import Overlap, find_copies
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, ReadsData, ReadsFile, Switch
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import UserError, counted, examples
from svkit.io.audio import check_audio
from svkit.io.datadir import DataDir
from svkit.io.labels import group_rows
from svkit.io.scores import grouped_sides
from svkit.stages.data._audio import audio_options

if TYPE_CHECKING:
    from svkit.io.trials import Trials


@stage(
    NoSettings,
    ReadsData("enroll", "the data directory of the models"),
    ReadsData("test", "the data directory of the test utterances"),
    ReadsFile("trials", "lines of 'model test target|nontarget'"),
    ReadsData("train", "A data directory that something is trained on; repeatable.", many=True, option=True),
    Switch("strict", "Fail on what is otherwise only reported.", option=True),
    AUDIO_ROOT,
    ALLOW_PIPES,
)
def run(
    job: Job,
    settings: NoSettings,
    enroll: DataDir,
    test: DataDir,
    trials: Path,
    train: list[DataDir],
    strict: bool,
    allow_pipes: bool,
    **_: object,
) -> str:
    from svkit.io.trials import read_trials, same_speaker

    key, options, parts = read_trials(trials), audio_options(job), [enroll, test, *train]
    models, tests = group_rows(enroll.labels(), enroll.model_pairs()).labels, test.labels()
    models = models[models.find(key.model_ids, f"models of {trials}", enroll.path)]
    tests = tests[tests.find(key.test_ids, f"test utterances of {trials}", test.path)]
    grouped_sides(models, tests, trials)  # so that a faulty spk2group shows before any training
    for part in parts:
        check_audio(part, options, allow_pipes=allow_pipes)

    if leaks := _listed(key, Overlap(options).trials(enroll, test)):
        raise UserError(
            f"{trials} has {counted(len(leaks), 'trial')} with the same recording on both sides: {examples(leaks)}. "
            "Remove them, or enrol and test on different recordings."
        )
    copies = Overlap(options, find_copies(u.source for part in parts for u in part.utterances))
    findings = [finding for part in train for finding in _seen_in_training(part, [enroll, test], copies)]
    if copies.originals and (leaks := _listed(key, copies.trials(enroll, test))):
        findings.append(f"{counted(len(leaks), 'trial')} with copies of one file on both sides: {examples(leaks)}")
    if findings and strict:
        raise UserError(f"{'; '.join(findings)}. That would flatter the results: keep each on one side only.")
    for finding in findings:
        job.warn(finding)

    if key.is_target is None or key.is_target.all() or not key.is_target.any():
        job.warn(f"{trials} does not label both targets and non-targets, so its scores cannot be evaluated")
    same = same_speaker(key, models.speakers, tests.speakers)
    if key.is_target is not None and len(odd := np.flatnonzero(same != key.is_target)):
        job.warn(f"{trials} and utt2spk disagree on {counted(len(odd), 'trial')}: {key.named(odd)}")
    return f"checked {counted(len(key), 'trial')} and {counted(sum(len(p.utterances) for p in parts), 'utterance')}"


def _listed(key: "Trials", pairs: list[tuple[str, str]]) -> list[str]:
    """Those of the (model, test) pairs that are trials."""
    from svkit.io.trials import places

    if not pairs:
        return []
    models, tests = np.array(pairs).T
    codes = places(key.model_ids, models).astype(np.int64) << 32 | places(key.test_ids, tests)
    found = np.isin(codes, key.model_index.astype(np.int64) << 32 | key.test_index)
    return [f"'{model} {test}'" for model, test in zip(models[found], tests[found], strict=True)]


def _seen_in_training(part: DataDir, evaluated: list[DataDir], overlap: Overlap) -> Iterator[str]:
    utterances = [utterance for data in evaluated for utterance in data.utterances]
    if speakers := sorted({u.speaker for u in utterances} & set(part.speakers())):
        yield f"the training data {part.path} has {counted(len(speakers), 'evaluation speaker')}: {examples(speakers)}"
    if shared := sorted({f"{u.id} as {twin.id}" for u, twin in overlap.pairs(utterances, part.utterances)}):
        yield f"the training data {part.path} has {counted(len(shared), 'evaluation recording')}: {examples(shared)}"
