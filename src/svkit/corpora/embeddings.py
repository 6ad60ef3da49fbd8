"""Vectors that another toolkit made, with a trial list. The data directories that come of them have no audio."""

from collections.abc import Iterable

import numpy as np

from svkit.corpora.protocol import Warn
from svkit.errors import UserError, counted, examples
from svkit.lists.prepared import File, list_file
from svkit.lists.trials import Trials, same_speaker


def enrolments(trials: Trials, speakers: dict[str, str], where: str) -> dict[str, list[str]]:
    """Each model's vectors: its own, or those of the speaker that it names which are in no test.

    Args:
        trials: With ids as the vectors spell them.
        speakers: The speaker of each vector.
        where: Names the list and the vectors, for a message.
    """
    tests, own = set(trials.test_ids.tolist()), dict[str, list[str]]()
    for name in sorted(speakers.keys() - tests):
        own.setdefault(speakers[name], []).append(name)
    models = {model: [model] if model in speakers else own.get(model, []) for model in trials.model_ids.tolist()}
    if missing := sorted(tests - speakers.keys()) + [model for model, ids in models.items() if not ids]:
        raise UserError(
            f"{where}: there is no vector for {counted(len(missing), 'id')}: {examples(missing)}. Those of the vectors "
            f"look like {min(speakers)}. A model is one vector, or a speaker with vectors that are in no test."
        )
    return models


def check_labels(trials: Trials, models: dict[str, list[str]], speakers: dict[str, str], warn: Warn) -> None:
    """`warn` if the `speakers` of the `models` and the tests contradict the labels of the `trials`."""
    sides = [speakers[ids[0]] for ids in models.values()], [speakers[name] for name in trials.test_ids.tolist()]
    same = same_speaker(trials, np.array(sides[0]), np.array(sides[1]))
    if trials.is_target is not None and len(odd := np.flatnonzero(same != trials.is_target)):
        warn(
            f"the labels and the speakers disagree on {counted(len(odd), 'trial')}: {trials.named(odd)}. "
            "Give the true speakers with --utt2spk"
        )


def without_leaks(background: dict[str, str], evaluated: dict[str, str], warn: Warn) -> dict[str, str]:
    """The `background` without the `evaluated` utterances and their speakers, of which `warn` hears.

    Both map ids to speakers.
    """
    clients = set(evaluated.values())
    leaked = {speaker for name, speaker in background.items() if speaker in clients or name in evaluated}
    kept = {name: speaker for name, speaker in background.items() if speaker not in leaked}
    if not kept:
        raise UserError(
            f"Every speaker of the background is also in the trials: {examples(sorted(leaked))}. Give a background "
            "of other speakers; or, if these are other people, name them apart with --utt2spk."
        )
    if leaked:
        count = counted(len(background) - len(kept), "background vector")
        warn(f"left out {count} of {counted(len(leaked), 'speaker')} of the trials: {examples(sorted(leaked))}")
    return kept


def speaker_list(folder: str, ids: Iterable[str], speakers: dict[str, str]) -> File:
    """The utt2spk of these `ids` in a `folder`, from everyone's `speakers`."""
    return list_file(f"{folder}/utt2spk", ((name, speakers[name]) for name in sorted(ids)))
