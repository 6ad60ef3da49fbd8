"""VoxCeleb 1 and 2: speaker/video/number.wav or .m4a, and an official list of trials between single utterances."""

import re
from pathlib import Path

from svkit.corpora.protocol import Protocol, Trial, Warn, data_dir, recording
from svkit.corpora.search import Tree
from svkit.corpora.splits import Limits, by_session, training_parts
from svkit.errors import UserError, counted, examples
from svkit.io.foreign.lists import read_any_trials
from svkit.lists.datadir import Utterance
from svkit.lists.text import plain_id

LAYOUT = re.compile(r"(id\d+)/([^/\s]+)/(\d+)")
PREFERRED = (".wav", ".flac", ".m4a")  # where an utterance is there in several forms; any other comes last


def protocol(tree: Tree, trial_list: Path, limits: Limits, warn: Warn) -> Protocol:
    """Every speaker who is not in the list may be trained on. A video is a session.

    Args:
        tree: The downloads.
        trial_list: The key. The endings of its file names do not matter.
        limits: The most that is trained on.
        warn: Gets a message about whatever is left out.
    """
    found = _find_utterances(tree, warn)
    trials, files = _read_trials(trial_list, warn)
    if missing := sorted(name for id_, name in files.items() if id_ not in found):
        raise UserError(
            f"{len(missing):,} of the {counted(len(files), 'audio file')} of {trial_list} were not found at any depth "
            f"under {tree.where}: {examples(missing)}. Give the folders of both the dev and the test part."
        )
    evaluated = {found[id_][0].speaker for id_ in files}
    parts = training_parts(by_session(pair for pair in found.values() if pair[0].speaker not in evaluated), limits)
    models = {model: [model] for model, _, _ in trials}
    parts["enroll"] = data_dir((found[model][0] for model in models), models=models)
    parts["test"] = data_dir(found[test][0] for _, test, _ in trials)
    return Protocol(parts, {"trials": trials}).with_sessions({id_: found[id_][1] for id_ in files})


def _find_utterances(tree: Tree, warn: Warn) -> dict[str, tuple[Utterance, str]]:
    """Each with its video."""
    found: dict[str, tuple[Utterance, str]] = {}
    for path, name in tree.recordings(LAYOUT, "idNNNNN/VIDEO/NNNNN.wav", warn).items():
        id_ = "-".join(name.groups())
        if id_ not in found or _rank(path) < _rank(Path(found[id_][0].source)):
            found[id_] = recording(id_, name[1], path), name[2]
    return found


def _rank(path: Path) -> int:
    return (*PREFERRED, path.suffix.lower()).index(path.suffix.lower())


def _read_trials(path: Path, warn: Warn) -> tuple[list[Trial], dict[str, str]]:
    """The trials, and each id's name in the list."""
    key = read_any_trials(path, warn=warn)
    names = key.model_ids.tolist(), key.test_ids.tolist()
    models, tests = ([plain_id("/".join(name.split("/")[-3:])) for name in side] for side in names)
    rows = zip(key.model_index.tolist(), key.test_index.tolist(), key.targets(path).tolist(), strict=True)
    trials = [(models[model], tests[test], target) for model, test, target in rows]
    if twice := [model for model, test, _ in trials if model == test]:
        warn(f"left out {counted(len(twice), 'trial')} of {path} with one file on both sides: {examples(twice)}")
    if len(twice) == len(trials):
        raise UserError(f"{path} lists no trial between two files.")
    return [trial for trial in trials if trial[0] != trial[1]], dict(
        zip(models + tests, names[0] + names[1], strict=True)
    )
