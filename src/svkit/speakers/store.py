"""The models of a folder's speakers, kept in memory and in step with their files."""

import threading
import time
import warnings
from collections.abc import Sequence
from functools import lru_cache

from svkit.engine.job import Job
from svkit.errors import UnknownSpeaker, UserError
from svkit.io.archive import Archive
from svkit.speakers.enrolled import NOBODY, Enrolled
from svkit.speakers.folder import DIGEST, MOST_UNINDEXED, SpeakerFolder, Warn, file_in, name_key
from svkit.speakers.listening import Heard
from svkit.speakers.speaker_files import read_models, read_speaker, write_speaker
from svkit.systems.describers import Arrays
from svkit.systems.system import FittedSystem

COMPANY = 64  # speakers
SETTLED_NS = 3 * 10**9  # a folder's time may be this coarse, so a change within it might not show
SMALL_MODEL = 1 << 14  # bytes; an enrolment does not wait for an index of larger ones


class SpeakerCache:
    """The models of a `folder` for one `system`. Threads may share it."""

    def __init__(self, folder: SpeakerFolder, system: FittedSystem) -> None:
        self.folder, self.system = folder, system
        self._held: dict[int | None, tuple[Enrolled, int | None]] = {}  # by their most, with the folder's time
        self._refreshing = threading.Lock()
        self._one = lru_cache(256)(lambda stamp: folder.read(file_in(stamp), self._read))

    def one(self, name: str) -> Enrolled:
        """The speaker with this `name`."""
        path = self.folder.file_of(name)
        if not ((stamp := self.folder.stamp(path.name)) and (enrolled := self._one(stamp))):
            raise self.folder.unknown(name)
        if name_key(enrolled.names[0]) != name_key(name):
            raise UserError(f"{path} is not the file of '{name}'. Enrol again, with --replace.")
        return enrolled

    def all(self, warn: Warn = warnings.warn) -> Enrolled:
        """Every speaker. One whose file is damaged, or is for another bundle, is left out, and `warn` is told."""
        problems: list[str] = []
        enrolled = self._current(None, problems.append)
        if not enrolled and self.folder.stamps(1):
            raise UserError(
                f"Each speaker in {self.folder.path} was enrolled with another bundle, or has a damaged file. "
                "Use that bundle, or enrol them again with --replace."
            )
        if not enrolled:
            raise UnknownSpeaker(f"No speaker is enrolled in {self.folder.path}. Run `svk enroll` first.")
        for problem in problems:
            warn(problem)
        return enrolled

    def company(self) -> Enrolled | None:
        """A sample of the speakers that only their names decide, and that costs little however many there are."""
        return self._current(COMPANY, lambda _: None) or None

    def store(self, name: str, models: Arrays, heard: Sequence[Heard]) -> Enrolled:
        """Write the file of the speaker `name`, from the `models` and what was `heard`. The folder must be locked."""
        with self.folder.writing(path := self.folder.file_of(name)) as written:
            speaker = write_speaker(written, self.system, name, models, heard)
        return Enrolled.of(speaker, self.folder.stamp(path.name) or "", models, self.system.key)

    def index(self, stored: Sequence[Enrolled]) -> None:
        """Save the next command the reading of many files, after some speakers have been `stored`.

        Where they come one by one, each name in sixteen is the occasion.
        """
        new = Enrolled.joined(stored)
        is_small = sum(values[:1].nbytes for values in new.models.values()) <= SMALL_MODEL
        if len(new) > MOST_UNINDEXED or (is_small and any(file_in(own)[DIGEST][-1] == "0" for own in new.row_of)):
            indexed = self.folder.indexed(self.system.key)
            known = Enrolled.joined([indexed.rows([r for s, r in indexed.row_of.items() if s not in new.row_of]), new])
            self.folder.index(self.folder.gather(self.folder.stamps(), known, self._read, lambda _: None)[0], True)

    def _current(self, most: int | None, warn: Warn) -> Enrolled:
        """The first `most` speakers, or all. It is the same object for as long as their files stay the same."""
        with self._refreshing:
            changed = self.folder.path.stat().st_mtime_ns if self.folder.path.is_dir() else 0
            before, unchanged_since = self._held.get(most, (NOBODY, None))
            if changed == unchanged_since:
                return before
            settled, stamps = time.time_ns() - changed > SETTLED_NS, self.folder.stamps(most)
            if (lacking := _lacking(before, stamps)) > min(len(before), MOST_UNINDEXED):
                indexed = self.folder.indexed(self.system.key, most and 2 * most)
                before = indexed if _lacking(indexed, stamps) < lacking else before
            now, new = self.folder.gather(stamps, before, self._read, warn)
            is_everyone = most is None or len(stamps) < most
            if is_everyone and (new > MOST_UNINDEXED or len(now) - new < len(before)):
                self.folder.index(now)
            self._held[most] = now, changed if settled else None
            return now

    def _read(self, archive: Archive, stamp: str) -> Enrolled:
        speaker = read_speaker(archive)
        own = self.folder.file_of(speaker.name)
        if own.exists() and not own.samefile(archive.path):
            raise UserError(f"{archive.path} is a second file for one speaker. Move it out of the folder.")
        if (models := read_models(Job("enroll", 1, quiet=True), archive, self.system)) is None:
            raise another_bundles(archive)
        return Enrolled.of(speaker, stamp, models, self.system.key)


def another_bundles(speaker: Archive) -> UserError:
    """The error for a `speaker` whose models do not fit."""
    return UserError(
        f"'{speaker.settings['speaker']}' was enrolled with another bundle, whose models differ. "
        f"Use that bundle, enrol again with --replace, or delete {speaker.path}."
    )


def _lacking(enrolled: Enrolled, stamps: Sequence[str]) -> int:
    return sum(stamp not in enrolled.row_of for stamp in stamps)
