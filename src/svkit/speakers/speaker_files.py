"""An enrolled speaker's archive, and the index that holds many speakers' models in one."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svkit.engine.arguments import ENROLL
from svkit.io.archive import Archive
from svkit.io.memory import Group
from svkit.io.writer import Provenance, Writer, create_archive
from svkit.speakers.graph import Graph, Models, Results
from svkit.speakers.listening import Heard
from svkit.speakers.steps import ROW_KINDS
from svkit.speakers.tables import Table, join


@dataclass(frozen=True)
class Speaker:
    """An enrolled speaker. svkit 0.1.0 stored only the name, so its speakers have 0 recordings and NaN seconds."""

    name: str
    recordings: int
    seconds: float  # of speech
    narrow: bool = False  # some of it had only the telephone band


@dataclass(frozen=True)
class Recordings:
    """What a speaker was enrolled from, a row each."""

    names: np.ndarray
    digests: np.ndarray
    seconds: np.ndarray
    narrow: np.ndarray


@dataclass(frozen=True)
class IndexRows:
    """A row for each speaker of an index, block after block."""

    names: np.ndarray
    recordings: np.ndarray
    seconds: np.ndarray  # -1 where they are unknown
    narrow: np.ndarray
    stamps: np.ndarray  # which file, in which state, the row was read from
    blocks: np.ndarray


def write_speaker(path: Path, graph: Graph, models: Models, heard: Sequence[Heard]) -> Speaker:
    """Store at `path` the `models` that a `graph` made of one speaker, and what it `heard`, to add to later."""
    keys = [graph.keys[name] for name in graph.recording_steps[ENROLL]]
    described = {key: join([own.results[key] for own in heard]) for key in keys if key not in models.results}
    rows = [(own.name.encode(errors="backslashreplace").decode(), own.digest, own.seconds, own.narrow) for own in heard]
    with create_archive(path, Provenance("speaker", "enroll", 1, {"speaker": models.names[0]}, {}), {}) as writer:
        writer.put("recordings", Recordings(*map(np.array, zip(*rows, strict=True))))
        _pack(writer, "", graph, described | models.results)
    return Speaker(models.names[0], len(heard), sum(own.seconds for own in heard), any(own.narrow for own in heard))


def read_speaker(archive: Archive) -> Speaker:
    """Who is in a speaker's `archive`."""
    with archive.file() as file:
        if "recordings" not in file:
            return Speaker(archive.settings["speaker"], 0, math.nan)
        seconds, narrow = file["recordings/seconds"][()], file["recordings/narrow"][()]
    return Speaker(archive.settings["speaker"], len(seconds), float(sum(seconds.tolist())), bool(narrow.any()))


def fits(archive: Archive, graph: Graph) -> bool:
    """Whether this `graph` would have made the models in a speaker's `archive`."""
    return _members(archive, "", graph, graph.model_steps) is not None


def read_models(archive: Archive, graph: Graph) -> Models | None:
    """The models in a speaker's `archive`, if they fit the `graph`."""
    results = _unpack(archive, "", graph, graph.model_steps)
    return None if results is None else Models([archive.settings["speaker"]], results)


def read_heard(archive: Archive, graph: Graph) -> list[Heard] | None:
    """The recordings in a speaker's `archive` as the `graph` described them, if it has them."""
    results = _unpack(archive, "", graph, graph.recording_steps[ENROLL])
    if results is None or not read_speaker(archive).recordings:
        return None
    rows = zip(*(column.tolist() for column in vars(archive.get(Recordings, "recordings")).values()), strict=True)
    return [
        Heard(name, digest, seconds, narrow, {key: table.take(np.array([row])) for key, table in results.items()})
        for row, (name, digest, seconds, narrow) in enumerate(rows)
    ]


def write_index(path: Path, graph: Graph, blocks: Sequence[Models], known: dict[str, tuple[Speaker, str]]) -> None:
    """Store at `path` the `blocks` of a `graph`'s models. Each name is `known`, with its speaker and its stamp."""
    rows = [
        (name, speaker.recordings, speaker.seconds if speaker.recordings else -1.0, speaker.narrow, stamp, number)
        for number, block in enumerate(blocks)
        for name in block.names
        for speaker, stamp in [known[name]]
    ]
    with create_archive(path, Provenance("speaker-index", "enroll", 1, {}, {}), {}) as writer:
        writer.put("", IndexRows(*map(np.array, zip(*rows, strict=True))))
        for number, block in enumerate(blocks):
            _pack(writer, f"models/{number}/", graph, block.results)


def read_index(path: Path, graph: Graph) -> tuple[list[Models], dict[str, tuple[Speaker, str]]]:
    """What `write_index` stored at `path`; nothing if that was for another `graph`."""
    archive = Archive.open(path, "speaker-index")
    rows, blocks = archive.get(IndexRows), []
    for number in range(int(rows.blocks.max()) + 1):
        if (results := _unpack(archive, f"models/{number}/", graph, graph.model_steps)) is None:
            return [], {}
        blocks.append(Models(rows.names[rows.blocks == number].tolist(), results))
    columns = zip(*(column.tolist() for column in vars(rows).values()), strict=True)
    return blocks, {
        name: (Speaker(name, count, seconds if count else math.nan, narrow), stamp)
        for name, count, seconds, narrow, stamp, _ in columns
    }


def _pack(writer: Writer, prefix: str, graph: Graph, results: Results) -> None:
    """A group that the bundle has too, such as a normalisation or a UBM, is stored as the name of its holder."""
    steps = {graph.keys[name]: name for name in graph.steps}
    for key, table in results.items():
        holders = [name for name in graph.kept_behind(steps[key]) if graph.kept[name].kind not in ROW_KINDS]
        borrowed = {
            group: holder
            for group, own in table.shared.items()
            for holder in holders
            if isinstance(own, Group) and _equal(own, _content(graph.kept_archive(holder)).get(group))
        }
        slim = replace(table, shared={name: own for name, own in table.shared.items() if name not in borrowed}).archive
        _content(slim).attrs["borrowed"] = json.dumps(borrowed)
        writer.pack(f"{prefix}{key}", slim)


def _unpack(archive: Archive, prefix: str, graph: Graph, steps: Sequence[str]) -> Results | None:
    if (members := _members(archive, prefix, graph, steps)) is None:
        return None
    results: dict[str, Table] = {}
    for step, member in members.items():
        whole = archive.member(member).loaded()
        for group, holder in json.loads(_content(whole).attrs.get("borrowed", "{}")).items():
            _content(whole)[group] = _content(graph.kept_archive(holder))[group]
        results[graph.keys[step]] = graph.stored_result(step, whole)
    return results


def _members(archive: Archive, prefix: str, graph: Graph, steps: Sequence[str]) -> dict[str, str] | None:
    """Where each step's result is: under its key or, from svkit 0.1.0, under its name."""
    with archive.file() as file:
        found = {step: prefix + name for step in steps for name in (step, graph.keys[step]) if prefix + name in file}
    return found if len(found) == len(steps) else None


def _content(archive: Archive) -> Group:
    assert archive.memory is not None
    return archive.memory


def _equal(group: Group, other: object) -> bool:
    if group is other or not isinstance(other, Group):
        return group is other
    ours, theirs = group.arrays(), other.arrays()
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)
