"""Which target trials have their enrolment and their test in one session."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from svkit.lists.datadir import DataDir
from svkit.lists.text import as_listed

if TYPE_CHECKING:
    from svkit.lists.trials import Trials


def same_session(key: "Trials", is_target: np.ndarray, folders: Sequence[DataDir]) -> np.ndarray | None:
    """A mask of the target trials whose test is from a session in which the model was enrolled.

    It is None unless the `folders` have a session for every model and test of the `key`'s target trials.
    """
    folders = sorted((folder for folder in folders if folder.utt2session), key=lambda data: data.path.name != "enroll")
    if not folders:
        return None
    tested = {id_: session for folder in folders for id_, session in folder.utt2session.items()}
    test_ids = as_listed(key.test_ids, np.array(list(tested))).tolist()
    enrolled: dict[str, set[str]] = {}
    for folder in reversed(folders):
        enrolled |= _model_sessions(folder, set(test_ids))
    model_ids = as_listed(key.model_ids, np.array(list(enrolled))).tolist()

    rows = np.flatnonzero(is_target)
    models = [enrolled.get(model_ids[model]) for model in key.model_index[rows].tolist()]
    tests = [tested.get(test_ids[test]) for test in key.test_index[rows].tolist()]
    if not (all(models) and all(tests)):
        return None
    same = np.zeros(len(is_target), bool)
    same[rows] = [session in (own or ()) for own, session in zip(models, tests, strict=True)]
    return same


def _model_sessions(folder: DataDir, tests: set[str]) -> dict[str, set[str]]:
    """A model is an utterance, a speaker, or one of model2utt. One folder may list a speaker's `tests` too."""
    sessions, shared = folder.utt2session, folder.path.name != "enroll"
    return (
        {id_: {session} for id_, session in sessions.items()}
        | {
            speaker: {sessions[u.id] for u in own if not (shared and u.id in tests)}
            for speaker, own in folder.speakers().items()
        }
        | {model: {sessions[id_] for id_ in ids} for model, ids in folder.model2utt.items()}
    )
