"""VoxCeleb: speaker/video/number.wav, and an official list of trials between single utterances."""

import re
from pathlib import Path

from svkit.corpora.protocol import Protocol, Warn, data_dir, recording
from svkit.corpora.search import Tree
from svkit.corpora.splits import Limits, by_session, training_parts
from svkit.errors import UserError, counted, examples
from svkit.io.text import read_lines

UTTERANCE = re.compile(r"(?:.*/)?(id\d+)/([^/\s]+)/(\d+)\.(?:wav|flac|WAV|FLAC)")


def protocol(tree: Tree, trial_list: Path, limits: Limits, warn: Warn) -> Protocol:
    """Every speaker who is not in the list may be trained on."""
    names = filter(None, (UTTERANCE.fullmatch(str(path)) for path in tree.files))
    found = {_id(name): (recording(_id(name), name[1], name[0]), name[2]) for name in names}
    trials, files = _read_trials(trial_list, warn)
    if missing := sorted(name for id_, name in files.items() if id_ not in found):
        raise UserError(
            f"{len(missing):,} of the {counted(len(files), 'audio file')} of {trial_list} were not found at any depth "
            f"under {tree.where}: {examples(missing)}. Give the folders of both the dev and the test part."
        )
    evaluated = {found[id_][0].speaker for id_ in files}
    parts = training_parts(by_session(pair for pair in found.values() if pair[0].speaker not in evaluated), limits)
    parts["enroll"] = data_dir((found[model][0] for model, _ in trials), models={model: [model] for model, _ in trials})
    parts["test"] = data_dir(found[test][0] for _, test in trials)
    return Protocol(parts, {"trials": [(*pair, target) for pair, target in trials.items()]})


def _read_trials(path: Path, warn: Warn) -> tuple[dict[tuple[str, str], bool], dict[str, str]]:
    """Each pair's answer, and each id's file."""
    trials: dict[tuple[str, str], bool] = {}
    files, spare = {}, []
    for number, line in read_lines(path):
        label, *sides = line.split()
        names = list(filter(None, map(UTTERANCE.fullmatch, sides)))
        if label not in ("0", "1") or not len(sides) == len(names) == 2:
            raise UserError(f"{path}:{number}: expected '1|0 id/video/n.wav id/video/n.wav', found '{line[:200]}'.")
        model, test = map(_id, names)
        if trials.get((model, test), label == "1") != (label == "1"):
            raise UserError(f"{path}:{number}: an earlier line gives this trial the other label. Keep one.")
        if model == test or (model, test) in trials:
            spare.append(number)
        else:
            trials[model, test] = label == "1"
            files[model], files[test] = sides
    if not trials:
        raise UserError(f"{path} lists no trials.")
    if spare:
        warn(f"left out {counted(len(spare), 'line')} of {path}, repeats or with one file twice: {examples(spare)}")
    return trials, files


def _id(name: re.Match[str]) -> str:
    return "-".join(name.groups())
