"""The folder of enrolled speakers. It lies apart from the bundle, so that passing a bundle on gives no voice away.

Each speaker is one file, and those files are the truth. A large folder also has an index, which saves opening them all.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from svkit.engine.job import Job
from svkit.errors import UserError, suggestion
from svkit.io.archive import Archive
from svkit.io.writer import digest_of
from svkit.lists.datadir import MAX_ID
from svkit.speakers.calibration import Speech
from svkit.speakers.listening import Heard
from svkit.speakers.speaker_files import Speaker, read_index, read_models, read_speaker, write_index, write_speaker
from svkit.systems.describers import Arrays
from svkit.systems.matchers import picked, stacked
from svkit.systems.system import FittedSystem

INDEX = ".index"
MOST_UNINDEXED = 8  # speakers whose own files are read, before the index is written again
SETTLED_NS = 3 * 10**9  # a folder's time may be this coarse, so a change within it might not show


@dataclass(frozen=True)
class Enrolled:
    """Speakers as scoring needs them."""

    models: Arrays
    known: dict[str, tuple[Speaker, str]]  # by name and in the order of the models' rows, with the stamp of the file

    @cached_property
    def names(self) -> list[str]:
        return list(self.known)

    @cached_property
    def speech(self) -> Speech:
        speakers = [self.known[name][0] for name in self.names]
        return Speech(*(np.array([getattr(own, f) for own in speakers]) for f in ("seconds", "recordings", "narrow")))


class SpeakerFolder:
    """The files in the folder at `path`, whichever bundle enrolled them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def file_of(self, name: str) -> Path:
        """A `name` may hold any character, and may differ from another only in case."""
        readable = "".join(letter if letter.isalnum() else "_" for letter in name[:40])
        return self.path / f"{readable}-{digest_of(name)[:16]}.h5"

    def files(self) -> list[str]:
        names = os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208 (a Path for each costs too much)
        return sorted(name for name in names if name.endswith(".h5") and not name.startswith("."))

    def archives(self) -> Iterator[Archive]:
        return (Archive.open(self.path / file, "speaker") for file in self.files())

    def speakers(self) -> list[Speaker]:
        return sorted(map(read_speaker, self.archives()), key=lambda speaker: speaker.name)

    def require(self, name: str) -> Path:
        """The file of the speaker with this `name`, who must be enrolled."""
        if (path := self.file_of(name)).exists():
            return path
        if not (names := [archive.settings["speaker"] for archive in self.archives()]):
            raise UserError(f"No speaker is enrolled in {self.path}. Run `svk enroll` first.")
        raise UserError(f"'{name}' is not enrolled in {self.path}. {suggestion(name, names)}")

    def remove(self, names: Sequence[str]) -> None:
        """Delete the speakers with these `names`, all or none, and their models in the index."""
        paths = [self.require(speaker_name(name)) for name in names]
        with self.locked():
            for path in [self.path / INDEX, *paths]:
                path.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other threads and processes from changing the speakers. The folder is made if need be."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class SpeakerCache:
    """The models of a `folder` for one `system`, kept in memory and in step with the files. Threads may share it."""

    def __init__(self, folder: SpeakerFolder, system: FittedSystem) -> None:
        self.folder, self.system = folder, system
        self._all: Enrolled | None = None
        self._unchanged_since: int | None = None
        self._refreshing = threading.Lock()
        self._one = lru_cache(256)(self._read)

    def one(self, name: str) -> Enrolled:
        """The speaker with this `name`."""
        return self._one(_stamp(self.folder.path, self.folder.require(name).name))

    def all(self) -> Enrolled:
        with self._refreshing:
            changed = self.folder.path.stat().st_mtime_ns if self.folder.path.is_dir() else 0
            if self._all is None or changed != self._unchanged_since:
                settled = time.time_ns() - changed > SETTLED_NS
                self._all, self._unchanged_since = self._refreshed(self._all, {}), changed if settled else None
            if not self._all.known:
                raise UserError(f"No speaker is enrolled in {self.folder.path}. Run `svk enroll` first.")
            return self._all

    def store(self, name: str, models: Arrays, heard: Sequence[Heard]) -> Enrolled:
        """Write the file of the speaker `name`, from the `models` and what was `heard`. The folder must be locked."""
        path = self.folder.file_of(name)
        speaker = write_speaker(path, self.system, name, models, heard)
        return Enrolled(models, {name: (speaker, _stamp(self.folder.path, path.name))})

    def index(self, stored: Sequence[Enrolled]) -> None:
        """After many speakers have been `stored`, save the next command the reading of all their files."""
        if len(stored) > MOST_UNINDEXED:
            at_hand = {stamp: own for own in stored for _, stamp in own.known.values()}
            with self._refreshing, suppress(UserError):  # a speaker of another bundle is reported when asked for
                self._all, self._unchanged_since = self._refreshed(self._all, at_hand), None

    def _refreshed(self, before: Enrolled | None, at_hand: Mapping[str, Enrolled]) -> Enrolled:
        stamps = set()
        for file in self.folder.files():
            with suppress(FileNotFoundError):  # removed at this very moment
                stamps.add(_stamp(self.folder.path, file))
        before = before or self._indexed()
        kept = {name: entry for name, entry in before.known.items() if entry[1] in stamps}
        new = [at_hand.get(stamp) or self._read(stamp) for stamp in sorted(stamps - {own for _, own in kept.values()})]
        gone = len(before.known) - len(kept)
        if not new and not gone:
            return before
        staying = picked(before.models, [row for row, name in enumerate(before.known) if name in kept])
        parts = [own for own in (Enrolled(staying, kept), *new) if own.known]
        rows = [entry for own in parts for entry in own.known.items()]
        order = sorted(range(len(rows)), key=lambda row: rows[row][0])
        known = dict(rows[row] for row in order)
        now = Enrolled(picked(stacked([own.models for own in parts]), order) if parts else {}, known)
        if gone or len(new) > MOST_UNINDEXED:
            with suppress(OSError, UserError):  # the folder may be read-only, and the index only saves time
                (self.folder.path / INDEX).unlink(missing_ok=True)
                if len(known) > MOST_UNINDEXED:
                    write_index(self.folder.path / INDEX, self.system, now.models, now.known)
        return now

    def _indexed(self) -> Enrolled:
        try:
            return Enrolled(*read_index(self.folder.path / INDEX, self.system))
        except UserError:
            return Enrolled({}, {})

    def _read(self, stamp: str) -> Enrolled:
        archive = Archive.open(self.folder.path / stamp.partition("/")[0], "speaker")
        speaker = read_speaker(archive)
        if archive.path.name != self.folder.file_of(speaker.name).name and self.folder.file_of(speaker.name).exists():
            raise UserError(f"{archive.path} is a second file for '{speaker.name}'. Move it out of the folder.")
        if (models := read_models(Job("enroll", 1, quiet=True), archive, self.system)) is None:
            raise another_bundles(archive)
        return Enrolled(models, {speaker.name: (speaker, stamp)})


def default_folder(bundle: Path) -> Path:
    """Where the speakers of the `bundle` are, unless the user says otherwise."""
    return bundle.with_name(f"{bundle.name}.speakers")


def speaker_name(text: str) -> str:
    """The name that a `text` spells, in one form however it was typed."""
    name = normalize("NFC", text.strip())
    if not name or len(name) > MAX_ID or not name.isprintable():
        raise UserError(f"A speaker's name has 1 to {MAX_ID} printable characters, unlike {text[:80]!r}.")
    return name


def another_bundles(speaker: Archive) -> UserError:
    """The error for a `speaker` whose models do not fit."""
    return UserError(
        f"'{speaker.settings['speaker']}' was enrolled with another bundle, whose models differ. "
        f"Use that bundle, enrol again with --replace, or delete {speaker.path}."
    )


def _stamp(folder: Path, file: str) -> str:
    status = os.stat(f"{folder}/{file}")  # noqa: PTH116 (building a Path costs more than the call)
    return f"{file}/{status.st_size}/{status.st_mtime_ns}/{status.st_ino}"
