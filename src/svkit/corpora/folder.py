"""A user's own recordings, split into anchors, background and clients."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from svkit.audio.folders import sort_files
from svkit.corpora import labelling
from svkit.corpora.labelling import Label
from svkit.corpora.overlap import find_copies
from svkit.corpora.protocol import Protocol, Warn, recording, session_words, unique_ids
from svkit.corpora.sampling import in_turns, shuffled
from svkit.corpora.search import Tree
from svkit.corpora.splits import MIN_TRAINING_SPEAKERS, Limits, Speakers, split_protocol
from svkit.corpora.takes import Sketch, find_takes
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir

MIN_CLIENTS, MAX_CLIENTS = 2, 200
MIN_REPEATED = MIN_CLIENTS + 2  # speakers with two recordings: the background needs some too
SHOWN_SPEAKERS = 5
LOSSLESS = (".wav", ".flac", ".sph", ".aif", ".aiff")

SIZES = """\
# Sizes for {training:,.0f} s of training audio and about {enrolment:,.0f} s per client. Your own config wins over them.
extract-features: {{channel: mix{band}}}
train-vad: {{channel: mix}}
train-ubm: {{gaussians: {ubm}}}
train-clients: {{gaussians: {clients}}}
"""
WIDE_BAND = ", sample-rate: 16000, filters: 30, cepstra: 20"


@dataclass(frozen=True)
class FoundFile:
    id: str
    speaker: str
    session: str
    gender: str
    path: Path
    seconds: float
    rate: int


def read_recordings(
    root: Path, ignored: Path, warn: Warn, pattern: str = "", table: Path | None = None
) -> list[FoundFile]:
    """The recordings under a folder, with their speakers. Whatever else is there is named in a warning.

    Args:
        root: The folder.
        ignored: A folder inside it that is not looked at.
        warn: Gets the warnings.
        pattern: Finds the speaker and the session in a path. By default, they are the folders.
        table: Lists them instead.
    """
    files, root, ignored = Tree([root]).files, root.resolve(), ignored.resolve()
    if not root.is_relative_to(ignored):
        files = [path for path in files if not path.is_relative_to(ignored)]
    found = sort_files(path for path in files if not (table and path == table.resolve()))
    names = [path.relative_to(root) for path in (*found.audio, *found.broken)]
    if table:
        labels, why = labelling.from_table(names, root, table), f"that {table} does not list"
    elif pattern:
        labels, why = labelling.from_pattern(names, pattern), "that the pattern does not match"
    else:
        labels, why = labelling.from_folders(names), "in no speaker's folder"
    if problems := [problem for path, problem in found.broken.items() if path.relative_to(root) in labels]:
        raise UserError(f"{counted(len(problems), 'recording')} cannot be read:\n  " + "\n  ".join(problems[:5]))
    if others := [path.relative_to(root) for path in found.others]:
        warn(f"left out {counted(len(others), 'file')} without audio: {examples(others)}")
    if strays := [name for name in names if name not in labels]:
        warn(f"left out {counted(len(strays), 'recording')} {why}: {examples(strays)}")
    if copies := find_copies(str(root / name) for name in sorted(labels)):
        shown = examples([f"{copy} (as {first})" for copy, first in copies.items()])
        warn(f"left out {counted(len(copies), 'file')} with the same bytes as another: {shown}")
    labels = {name: labels[name] for name in sorted(labels) if str(root / name) not in copies}
    speakers, ids = _ids(labels)
    return [
        FoundFile(ids[name], speakers[label.speaker], *label[1:], root / name, info.frames / info.rate, info.rate)
        for name, label in labels.items()
        for info in [found.audio[root / name]]
    ]


def protocol(
    recordings: list[FoundFile],
    share: float,
    limits: Limits,
    warn: Warn,
    *,
    other_sessions: bool = False,
    is_wide: bool = False,
    mapper: Callable[..., Iterable] = map,
) -> Protocol:
    """The experiment, and `sizes.yaml` with model sizes that suit it.

    Args:
        recordings: All there is.
        share: Of the speakers, who become clients.
        limits: The most that is taken.
        warn: Gets a message about whatever is left out.
        other_sessions: Whether only speakers with two sessions may become clients.
        is_wide: Whether the front end works at 16 kHz.
        mapper: Like `map`; it may use several threads.
    """
    speakers: dict[str, list[FoundFile]] = {}
    for one in recordings:
        speakers.setdefault(one.speaker, []).append(one)
    notes = [_describe(speakers)]
    clients, copies = _choose_clients(
        speakers, lambda: _clients(speakers, share, limits.seed, other_sessions), limits, mapper
    )
    if copies:
        shown = examples([f"{copy.path} (as {kept.path})" for copy, kept in copies])
        warn(f"left out {counted(len(copies), 'file')} with the same sound as another: {shown}")
    if single := [name for name in clients if _has_one_session(speakers[name])]:
        notes.append(
            f"{len(single)} of the {len(clients)} clients have no sessions to keep apart. If each was recorded in one "
            "sitting, the microphone and the room help, and the error rates will be too good. The setting "
            "other-sessions keeps such speakers out of the trials"
        )
    tested = {name: _sessions(speakers[name], limits.seed, halves=True) for name in clients}
    others = {name: _sessions(own, limits.seed, halves=False) for name, own in speakers.items() if name not in clients}
    split = split_protocol(_utterances(tested), _utterances(others), limits, _genders(speakers, warn))
    if unused := sum(map(len, speakers.values())) - sum(len(part.utterances) for part in split.parts.values()):
        notes.append(
            f"{unused:,} of the {len(recordings):,} recordings are beyond the limits per-speaker and background"
        )
    split = split.with_sessions(session_words({one.id: one.session for one in recordings}))
    return replace(split, extra=[("sizes.yaml", _sizes(split.parts, recordings, is_wide).encode())], notes=notes)


def _ids(labels: dict[Path, Label]) -> tuple[dict[str, str], dict[Path, str]]:
    speakers = unique_ids({label.speaker: label.speaker for label in labels.values()})
    inside = {n: n.relative_to(n.parts[0]) if n.parent.parts[:1] == (one.speaker,) else n for n, one in labels.items()}
    return speakers, unique_ids(
        {n: f"{speakers[one.speaker]}-{inside[n].with_suffix('')}" for n, one in labels.items()}
    )


def _describe(speakers: dict[str, list[FoundFile]]) -> str:
    def facts(own: list[FoundFile]) -> str:
        sessions = {one.session for one in own} - {""}
        return counted(len(own), "recording") + (f" in {counted(len(sessions), 'session')}" if sessions else "")

    shown = examples([f"{name} ({facts(own)})" for name, own in sorted(speakers.items())], SHOWN_SPEAKERS)
    return f"found {counted(len(speakers), 'speaker')}" + (f": {shown}" if shown else "")


def _choose_clients(
    speakers: dict[str, list[FoundFile]],
    choose: Callable[[], list[str]],
    limits: Limits,
    mapper: Callable[..., Iterable],
) -> tuple[list[str], list[tuple[FoundFile, FoundFile]]]:
    """The clients, and each copy with what it repeats. The copies are taken out of `speakers`."""
    copies: list[tuple[FoundFile, FoundFile]] = []
    checked: set[str] = set()
    while True:
        clients = choose()
        # Copies in the training data leak nothing, so only those that the names suggest are looked for there.
        due = [name for name, own in speakers.items() if name not in checked and (name in clients or _namesakes(own))]
        if not due:
            return clients, copies
        for name, found in zip(due, mapper(lambda own: _copies(own, limits), [speakers[n] for n in due]), strict=True):
            speakers[name] = [one for one in speakers[name] if one not in dict(found)]
            copies += found
        checked.update(due)


def _namesakes(own: list[FoundFile]) -> bool:
    return len({one.path.stem for one in own}) < len({one.path.name for one in own})


def _clients(speakers: dict[str, list[FoundFile]], share: float, seed: int, other_sessions: bool) -> list[str]:
    repeated = [name for name in shuffled(speakers, seed) if len(speakers[name]) > 1]
    if len(speakers) < MIN_CLIENTS + MIN_TRAINING_SPEAKERS or len(repeated) < MIN_REPEATED:
        raise UserError(
            f"{_describe(speakers)}; {len(repeated)} of them with two different recordings or more. An experiment "
            f"needs at least {MIN_CLIENTS + MIN_TRAINING_SPEAKERS} speakers, {MIN_REPEATED} of them with two "
            "recordings, because it cannot test on those it trains on. Add speakers. If the first folders are not the "
            "speakers, say who speaks with --pattern, as in '{speaker}_*', or with --csv."
        )
    most = min(MAX_CLIENTS, len(speakers) - MIN_TRAINING_SPEAKERS, len(repeated) - (MIN_REPEATED - MIN_CLIENTS))
    fair = [name for name in repeated if not _has_one_session(speakers[name])]
    if other_sessions and len(fair) < MIN_CLIENTS:
        raise UserError(
            f"{_describe(speakers)}; {len(fair)} of them with two sessions, and other-sessions needs {MIN_CLIENTS}. "
            "Give each session a folder inside its speaker's, or name the sessions with --pattern or --csv."
        )
    candidates = fair if other_sessions else list(dict.fromkeys([*fair, *repeated]))
    return candidates[: max(MIN_CLIENTS, min(round(share * len(speakers)), most))]


def _has_one_session(own: list[FoundFile]) -> bool:
    return len({one.session for one in own}) == 1


def _copies(own: list[FoundFile], limits: Limits) -> list[tuple[FoundFile, FoundFile]]:
    """Each copy among a speaker's recordings, with the best file of its take. Only those in use are listened to."""
    sketches: dict[FoundFile, Sketch] = {}
    copies: dict[FoundFile, FoundFile] = {}
    while True:
        sessions = _sessions([one for one in own if one not in copies], limits.seed, halves=True)
        halves = sessions[: len(sessions) // 2], sessions[len(sessions) // 2 :]
        if not (new := [one for half in halves for one in in_turns(half)[: limits.per_speaker] if one not in sketches]):
            return list(copies.items())
        sketches |= {one: Sketch.of(one.path, one.seconds) for one in new}
        ranked = sorted(sketches.keys() - copies.keys(), key=_preference)
        for kept, copy in find_takes([sketches[one] for one in ranked]):
            copies.setdefault(ranked[copy], ranked[kept])


def _preference(one: FoundFile) -> tuple:
    return one.path.suffix.lower() not in LOSSLESS, -one.rate, one.id


def _sessions(own: Sequence[FoundFile], seed: int, halves: bool) -> list[list[FoundFile]]:
    """In an order of which any start is a fair sample. With `halves`, the first half by name stays the first."""
    grouped: dict[str, list[FoundFile]] = {}
    for one in own:
        grouped.setdefault(one.session, []).append(one)
    if len(grouped) == 1:
        grouped = {one.id: [one] for one in own}
    names = sorted(grouped)
    parts = (names[: len(names) // 2], names[len(names) // 2 :]) if halves else (names,)
    return [_mixed(grouped[name], seed) for part in parts for name in shuffled(part, seed)]


def _mixed(session: list[FoundFile], seed: int) -> list[FoundFile]:
    """By the file's name, so that a take's copies in other folders are drawn with it."""
    return [one for _, one in shuffled(((one.path.stem, one) for one in session), seed)]


def _utterances(speakers: dict[str, list[list[FoundFile]]]) -> Speakers:
    return {
        name: [[recording(one.id, name, one.path) for one in session] for session in sessions]
        for name, sessions in speakers.items()
    }


def _genders(speakers: dict[str, list[FoundFile]], warn: Warn) -> dict[str, str]:
    """Everyone's, or nobody's."""
    given = {name: {one.gender for one in own} - {""} for name, own in speakers.items()}
    if both := [name for name, genders in given.items() if len(genders) > 1]:
        raise UserError(f"the recordings of {examples(both)} are labelled with two genders. Are these two people?")
    if (missing := [name for name, genders in given.items() if not genders]) and len(missing) < len(given):
        warn(f"the genders are not used, because there is none for {examples(missing)}")
    return {} if missing else {name: min(genders) for name, genders in given.items()}


def _sizes(parts: dict[str, DataDir], recordings: list[FoundFile], is_wide: bool) -> str:
    lengths = {one.id: one.seconds for one in recordings}
    seconds = {name: sum(lengths[u.id] for u in part.utterances) for name, part in parts.items()}
    training, enrolment = (
        seconds["anchors"] + seconds["background"],
        seconds["enroll"] / len(parts["enroll"].speakers()),
    )
    ubm, clients = _power_of_two(training / 16, 4, 1024), _power_of_two(enrolment, 2, 64)
    return SIZES.format(training=training, enrolment=enrolment, ubm=ubm, clients=clients, band=WIDE_BAND * is_wide)


def _power_of_two(size: float, least: int, most: int) -> int:
    return 1 << int(math.log2(min(max(size, least), most)))
