"""A user's own recordings, in one folder per speaker."""

import math
from pathlib import Path

from svkit.corpora.overlap import find_copies
from svkit.corpora.protocol import Protocol, Warn, recording, unique_ids
from svkit.corpora.sampling import shuffled
from svkit.corpora.search import Tree
from svkit.corpora.splits import MIN_TRAINING_SPEAKERS, Limits, Speakers, by_session, split_protocol
from svkit.errors import UserError, counted, examples
from svkit.io.audio import probe
from svkit.io.datadir import DataDir

MIN_CLIENTS, MAX_CLIENTS = 2, 200
MIN_REPEATED = MIN_CLIENTS + 2  # speakers with two recordings: the background needs some too
# A file with one of these endings that cannot be read is an error, where any other is a stray.
AUDIO_SUFFIXES = ".wav .flac .mp3 .ogg .oga .opus .aif .aiff .au .caf .sph .m4a .mp4 .aac .wma .webm .amr .3gp"

SIZES = """\
# Sizes for {training:,.0f} s of training audio and about {enrolment:,.0f} s per client. Your own config wins over them.
extract-features: {{channel: mix}}
train-vad: {{channel: mix}}
train-ubm: {{gaussians: {ubm}}}
train-clients: {{gaussians: {clients}}}
"""


def read_recordings(root: Path, ignored: Path, warn: Warn) -> dict[Path, float]:
    """The length in seconds of each recording that is in a speaker's folder, by its path from the root."""
    files, root, ignored = Tree([root]).files, root.resolve(), ignored.resolve()
    if not root.is_relative_to(ignored):
        files = [path for path in files if not path.is_relative_to(ignored)]
    seconds, strays, problems = {}, [], []
    for path in files:
        name = path.relative_to(root)
        try:
            if len(name.parts) == 1 or not (path.is_file() or path.is_symlink()):
                strays.append(name)
            else:
                info = probe(path)
                seconds[name] = info.frames / info.rate
        except UserError as error:
            if path.suffix.lower() in AUDIO_SUFFIXES.split():
                problems.append(str(error))
            else:
                strays.append(name)
    if problems:
        raise UserError(
            f"{counted(len(problems), 'recording')} under {root} cannot be read. The first is {problems[0]}"
        )
    if strays:
        warn(f"left out {counted(len(strays), 'file')}, not audio or in no speaker's folder: {examples(strays)}")
    if copies := find_copies(str(root / name) for name in seconds):
        shown = examples([f"{copy} (as {first})" for copy, first in copies.items()])
        warn(f"left out {counted(len(copies), 'file')} with the same bytes as another: {shown}")
    return {name: length for name, length in seconds.items() if str(root / name) not in copies}


def protocol(root: Path, recordings: dict[Path, float], share: float, limits: Limits) -> Protocol:
    root = root.resolve()
    speakers = _speakers(root, list(recordings))
    repeated = [name for name in shuffled(speakers, limits.seed) if len(speakers[name]) > 1]
    if len(speakers) < MIN_CLIENTS + MIN_TRAINING_SPEAKERS or len(repeated) < MIN_REPEATED:
        raise UserError(
            f"{root} has {counted(len(speakers), 'folder')} with audio, {len(repeated)} of them with two recordings or "
            f"more. An experiment needs a folder for each of at least {MIN_CLIENTS + MIN_TRAINING_SPEAKERS} speakers, "
            f"{MIN_REPEATED} of them with two recordings, because it cannot test on those it trains on. Add speakers."
        )
    most = min(MAX_CLIENTS, len(speakers) - MIN_TRAINING_SPEAKERS, len(repeated) - (MIN_REPEATED - MIN_CLIENTS))
    clients = {
        name: speakers.pop(name) for name in repeated[: max(MIN_CLIENTS, min(round(share * len(speakers)), most))]
    }
    split = split_protocol(clients, speakers, limits)

    def seconds(data: DataDir) -> float:
        return sum(recordings[Path(u.source).relative_to(root)] for u in data.utterances)

    training = seconds(split.parts["anchors"]) + seconds(split.parts["background"])
    sizes = _sizes(training, seconds(split.parts["enroll"]) / len(clients))
    return Protocol(split.parts, split.trials, [("sizes.yaml", sizes.encode())])


def _speakers(root: Path, names: list[Path]) -> Speakers:
    """Folders inside a speaker's are sessions. Without two of them, each recording is a session."""
    speakers = unique_ids({name.parts[0]: name.parts[0] for name in names})
    ids = unique_ids(
        {name: f"{speakers[name.parts[0]]}-{name.with_suffix('').relative_to(name.parts[0])}" for name in names}
    )
    grouped = by_session((recording(ids[n], speakers[n.parts[0]], root / n), str(n.parent)) for n in names)
    return {name: own if len(own) > 1 else [[u] for u in own[0]] for name, own in grouped.items()}


def _sizes(training: float, enrolment: float) -> str:
    ubm, clients = _power_of_two(training / 16, 4, 1024), _power_of_two(enrolment, 2, 64)
    return SIZES.format(training=training, enrolment=enrolment, ubm=ubm, clients=clients)


def _power_of_two(size: float, least: int, most: int) -> int:
    return 1 << int(math.log2(min(max(size, least), most)))
