"""An enrolled speaker's archive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svkit.engine.job import Job
from svkit.io.archive import Archive
from svkit.io.writer import Provenance, create_archive
from svkit.speakers.listening import Heard, described
from svkit.systems.describers import Arrays, Describer, Spoken, spoken_in
from svkit.systems.lineage import Lineage
from svkit.systems.matchers import nested, within
from svkit.systems.system import FittedSystem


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


def write_speaker(path: Path, system: FittedSystem, name: str, models: Arrays, heard: Sequence[Heard]) -> Speaker:
    """Store at `path` the `models` that a `system` made of the speaker `name`, and what it `heard`, to add to later."""
    rows = [(own.name.encode(errors="backslashreplace").decode(), own.digest, own.seconds, own.narrow) for own in heard]
    arrays = nested(
        {"models": models, "described": nested({own.lineage.key: _joined(own, heard) for own in system.enrolled_from})}
    )
    with create_archive(path, Provenance("speaker", "enroll", 2, {"speaker": name}, {}), {}) as writer:
        writer.put("recordings", Recordings(*map(np.array, zip(*rows, strict=True))))
        writer.put("sources", [source.key for source in _sources(system)])
        for key, values in arrays.items():
            writer.put(key, values)
    return Speaker(name, len(heard), sum(own.seconds for own in heard), any(own.narrow for own in heard))


def read_speaker(archive: Archive) -> Speaker:
    """Who is in a speaker's `archive`."""
    with archive.file() as file:
        if "recordings" not in file:
            return Speaker(archive.settings["speaker"], 0, math.nan)
        seconds, narrow = file["recordings/seconds"][()], file["recordings/narrow"][()]
    return Speaker(archive.settings["speaker"], len(seconds), float(sum(seconds.tolist())), bool(narrow.any()))


def fits(archive: Archive, system: FittedSystem) -> bool:
    """Whether a `system` enrols as the one that made a speaker's `archive` did. It may score in another way."""
    if (stored := archive.find("sources")) is not None:
        return {source.key for source in _sources(system)} <= set(stored.tolist())
    return all(_packed(archive, source) for source in _sources(system))


def read_models(job: Job, archive: Archive, system: FittedSystem) -> Arrays | None:
    """The models in a speaker's `archive`, if they fit the `system`. The `job` makes any that only scoring changed."""
    if not fits(archive, system):
        return None
    stored, models = archive.arrays("models"), {}
    for matcher in system.matchers:
        if own := within(stored, matcher.lineage.key):
            models[matcher.lineage.key] = own
        elif not stored and matcher.reads_archives:
            models[matcher.lineage.key] = matcher.stored(job, lambda source: _packed(archive, source) or archive)
        elif heard := read_heard(archive, system):
            models[matcher.lineage.key] = matcher.enroll(job, [described(heard)])
        else:
            return None
    return nested(models)


def read_heard(archive: Archive, system: FittedSystem) -> list[Heard] | None:
    """The recordings in a speaker's `archive` as the `system` described them, if it has them."""
    if not read_speaker(archive).recordings:
        return None
    rows = zip(*(column.tolist() for column in vars(archive.get(Recordings, "recordings")).values()), strict=True)
    heard = [Heard(*row) for row in rows]
    for describer in system.enrolled_from:
        if own := archive.arrays(f"described/{describer.lineage.key}"):
            found = list(map(Spoken, np.split(own["rows"], np.cumsum(own["counts"])[:-1]), own["seconds"]))
        elif packed := _packed(archive, describer.lineage):
            found = spoken_in(packed)
        else:
            return None
        for recording, spoken in zip(heard, found, strict=True):
            recording.described.update(describer.entry(spoken))
    return heard


def _sources(system: FittedSystem) -> list[Lineage]:
    return [source for matcher in system.matchers for source in matcher.sources]


def _joined(describer: Describer, heard: Sequence[Heard]) -> Arrays:
    found = list(map(describer.of, described(heard)))
    rows = np.concatenate([own.rows for own in found if len(own.rows)] or [found[0].rows])
    return {
        "rows": rows,
        "counts": np.array([len(own.rows) for own in found]),
        "seconds": np.array([own.seconds for own in found]),
    }


def _packed(archive: Archive, lineage: Lineage) -> Archive | None:
    """Up to svkit 0.2.0, a speaker's file held the stages' archives: under their keys, or in 0.1.0 their names."""
    with archive.file() as file:
        found = [name for name in (lineage.key, lineage.name) if name and name in file]
    return archive.member(found[0]) if found else None
