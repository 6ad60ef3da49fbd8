"""Many speakers' models as one table, and the index that stores such a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from svkit.io.archive import Archive
from svkit.io.writer import Provenance, create_archive
from svkit.speakers.calibration import Speech
from svkit.speakers.speaker_files import Speaker
from svkit.systems.describers import Arrays
from svkit.systems.matchers import picked, stacked

INDEX_VERSION = 3


@dataclass(frozen=True)
class Roster:
    """A row for each speaker."""

    stamps: np.ndarray  # which file, in which state, the row was read from
    names: np.ndarray
    recordings: np.ndarray
    seconds: np.ndarray
    narrow: np.ndarray


@dataclass(frozen=True)
class Enrolled:
    """Speakers as scoring needs them."""

    roster: Roster
    models: Arrays
    system: str  # the key of the system that the models fit; '' where there are none

    @classmethod
    def of(cls, speaker: Speaker, stamp: str, models: Arrays, system: str) -> Self:
        """One `speaker`, from the file with this `stamp`, with the `models` for a `system`."""
        row = stamp, speaker.name, speaker.recordings, speaker.seconds if speaker.recordings else 0.0, speaker.narrow
        return cls(Roster(*(np.array([value]) for value in row)), models, system)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The speakers of all the `parts`, which are for one system."""
        if not (parts := [own for own in parts if len(own)]):
            return cls(Roster(*(np.zeros(0, kind) for kind in (str, str, int, float, bool))), {}, "")
        roster = Roster(**stacked([vars(own.roster) for own in parts]))
        return cls(roster, stacked([own.models for own in parts]), parts[0].system)

    def __len__(self) -> int:
        return len(self.roster.names)

    def rows(self, rows: Sequence[int]) -> Self:
        """These `rows`; the same object if they are all, in order."""
        if np.array_equal(chosen := np.array(rows, int), np.arange(len(self))):
            return self
        return type(self)(Roster(**picked(vars(self.roster), chosen)), picked(self.models, chosen), self.system)

    @cached_property
    def names(self) -> list[str]:
        return list(self.roster.names.tolist())

    @cached_property
    def row_of(self) -> dict[str, int]:
        """By stamp."""
        return {stamp: row for row, stamp in enumerate(self.roster.stamps.tolist())}

    @cached_property
    def speech(self) -> Speech:
        roster = self.roster
        return Speech(np.where(roster.recordings, roster.seconds, math.nan), roster.recordings, roster.narrow)

    def speakers(self) -> list[Speaker]:
        columns = self.roster.recordings, self.speech.seconds, self.roster.narrow
        return list(map(Speaker, self.names, *(column.tolist() for column in columns)))


NOBODY = Enrolled.joined([])


def write_index(path: Path, enrolled: Enrolled) -> None:
    """Store the `enrolled` speakers at `path`."""
    settings = {"system": enrolled.system, "models": list(enrolled.models)}
    with create_archive(path, Provenance("speaker-index", "enroll", INDEX_VERSION, settings, {}), {}) as writer:
        writer.put("", enrolled.roster)
        for name, values in enrolled.models.items():
            writer.put(f"models/{name}", values)


def read_index(path: Path, system: str | None, most: int | None = None) -> Enrolled:
    """The speakers that `write_index` stored at `path`, or the first `most` of them.

    With the key of a `system`, nobody unless the models fit it. With '', all without models; with None, with any.
    """
    archive, rows = Archive.open(path, "speaker-index"), slice(most)
    if archive.stage_version != INDEX_VERSION or (system and system != archive.settings["system"]):
        return NOBODY
    roster = Roster(*(archive.read(column.name, rows) for column in fields(Roster)))
    if system == "":
        return Enrolled(roster, {}, "")
    models = {name: archive.read(f"models/{name}", rows) for name in archive.settings["models"]}
    return Enrolled(roster, models, archive.settings["system"])
