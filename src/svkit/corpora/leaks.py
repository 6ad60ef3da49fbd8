"""Speech that is on both sides of a trial, or both trained on and evaluated."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from svkit.audio.utterances import AudioOptions
from svkit.corpora.overlap import Overlap, find_copies
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir
from svkit.lists.trials import Trials, places


def find_leaks(
    key: Trials, path: Path, enroll: DataDir, test: DataDir, training: Sequence[DataDir], options: AudioOptions
) -> list[str]:
    """A sentence for each leak. One recording on both sides of a trial is an error.

    Args:
        key: The trials.
        path: Their list, for messages.
        enroll: The models' utterances.
        test: The tests.
        training: All that something is trained on.
        options: They choose the channel where a list does not.
    """
    if shared := _listed(key, Overlap(options).trials(enroll, test)):
        raise UserError(
            f"{path} has {counted(len(shared), 'trial')} with the same recording on both sides: {examples(shared)}. "
            "Enrol and test on different recordings; svk make-trials lists only such pairs."
        )
    copies = Overlap(options, find_copies(u.source for part in (enroll, test, *training) for u in part.utterances))
    leaks = [leak for part in training for leak in _seen_in_training(part, [enroll, test], copies)]
    if copies.originals and (shared := _listed(key, copies.trials(enroll, test))):
        verb = "has" if len(shared) == 1 else "have"
        leaks.append(f"{counted(len(shared), 'trial')} {verb} copies of one file on both sides: {examples(shared)}")
    return leaks


def _listed(key: Trials, pairs: list[tuple[str, str]]) -> list[str]:
    """Those of the (model, test) pairs that are trials."""
    if not pairs:
        return []
    models, tests = np.array(pairs).T
    codes = places(key.model_ids, models).astype(np.int64) << 32 | places(key.test_ids, tests)
    found = places(key.model_index.astype(np.int64) << 32 | key.test_index, codes) >= 0
    return [f"'{model} {test}'" for model, test in zip(models[found], tests[found], strict=True)]


def _seen_in_training(part: DataDir, evaluated: list[DataDir], overlap: Overlap) -> Iterator[str]:
    utterances = [utterance for data in evaluated for utterance in data.utterances]
    if speakers := sorted({u.speaker for u in utterances} & set(part.speakers())):
        yield f"the training data {part.path} has {counted(len(speakers), 'evaluation speaker')}: {examples(speakers)}"
    if shared := sorted({f"{u.id} as {twin.id}" for u, twin in overlap.pairs(utterances, part.utterances)}):
        yield f"the training data {part.path} has {counted(len(shared), 'evaluation recording')}: {examples(shared)}"
