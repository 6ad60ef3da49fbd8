"""The folder of enrolled speakers. It lies apart from the bundle, so that passing a bundle on gives no voice away.

Each speaker is one file, and those files are the truth. A large folder also has an index, which saves opening them all.
Whoever writes holds the folder's lock, so a removal knows that nobody is about to put a voice back. Readers take none.
"""

import fcntl
import os
import re
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from unicodedata import category, normalize

from svkit.errors import UnknownSpeaker, UserError, counted, examples
from svkit.io.archive import Archive, DamagedArchive
from svkit.io.digests import digest_of
from svkit.lists.datadir import MAX_ID
from svkit.speakers.enrolled import NOBODY, Enrolled, read_index, write_index
from svkit.speakers.speaker_files import Speaker, read_speaker

INDEX, WRITING = ".index", ".writing"
MOST_UNINDEXED = 8  # speakers whose own files are read, before the index is written again
DIGEST = slice(-19, -3)  # of a file's name
OWN_NAME = re.compile(r"[^.].*-[0-9a-f]{16}\.h5")
LEFTOVER = re.compile(rf"\.({OWN_NAME.pattern}|\{INDEX})\..*\.tmp")  # of a killed writer that had no folder WRITING
UNSEEN = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")  # copying adds such marks
DAMAGE = (DamagedArchive, OSError, LookupError, ValueError, TypeError)  # what reading a garbled file may raise

T = TypeVar("T")
Warn = Callable[[str], None]


class SpeakerFolder:
    """The files in the folder at `path`, whichever bundle enrolled them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def file_of(self, name: str) -> Path:
        """A `name` may hold any character, and may differ from another only in case."""
        key = name_key(name)
        readable = "".join(letter if letter.isalnum() else "_" for letter in key[:40])
        return self.path / f"{readable}-{digest_of(key)[:16]}.h5"

    def require(self, name: str) -> Path:
        """The file of the speaker with this `name`, who must be enrolled."""
        if not (path := self.file_of(name)).exists():
            raise self.unknown(name)
        return path

    def unknown(self, name: str) -> UnknownSpeaker:
        """The error for a `name` that is not enrolled. A hint at a similar one would give that user away."""
        return UnknownSpeaker(f"'{name}' is not enrolled in {self.path}. Check the name, or enrol the speaker first.")

    def stamps(self, most: int | None = None) -> list[str]:
        """One for each file or the first `most`, in an order that the names fix and that favours no kind of name."""
        files = sorted(self._files(), key=lambda file: (file[DIGEST], file))
        return [stamp for file in files[:most] if (stamp := self.stamp(file))]

    def stamp(self, file: str) -> str | None:
        """What changes whenever the `file` does; nothing if it has gone."""
        try:
            status = os.stat(f"{self.path}/{file}")  # noqa: PTH116 (building a Path costs more than the call)
        except FileNotFoundError:
            return None
        return f"{file}/{status.st_size}/{status.st_mtime_ns}/{status.st_ino}"

    def read(self, file: str, reader: Callable[[Archive, str], T]) -> T | None:
        """What a `reader` makes of a speaker's `file` and its stamp; nothing if the speaker has just been removed."""
        while stamp := self.stamp(file):
            archive = None
            try:
                archive = Archive.open(self.path / file, "speaker")
                return reader(archive, stamp)
            except (UserError, *DAMAGE) as error:
                if self.stamp(file) != stamp:  # it was replaced or removed under our hands
                    continue
                if archive and not isinstance(error, DAMAGE):
                    raise
                if not os.access(self.path / file, os.R_OK):
                    raise UserError(f"{self.path / file} may not be read. Check its permissions.") from None
                raise UserError(
                    f"{self.path / file} is damaged, or is not a speaker's file that this svkit can read. "
                    "Enrol the speaker again, with --replace."
                ) from None
        return None

    def read_all(self, stamps: Sequence[str], reader: Callable[[Archive, str], T | None], warn: Warn) -> list[T]:
        """The same for the files with these `stamps`. Any that fail are left out, and `warn` is told."""
        found, problems = [], []
        for stamp in stamps:
            try:
                found.append(self.read(file_in(stamp), reader))
            except UserError as error:
                problems.append(str(error))
        if problems:
            warn(f"left out {counted(len(problems), 'speaker')}: {examples(problems, 2)}")
        return [own for own in found if own is not None]

    def gather(
        self, stamps: Sequence[str], known: Enrolled, reader: Callable[[Archive, str], Enrolled], warn: Warn
    ) -> tuple[Enrolled, int]:
        """The speakers with these `stamps`, in order, and how many were not `known`. The rest is as in `read_all`."""
        new = self.read_all([stamp for stamp in stamps if stamp not in known.row_of], reader, warn)
        kept = known.rows([known.row_of[stamp] for stamp in stamps if stamp in known.row_of])
        if not new:
            return kept, 0
        joined, place = Enrolled.joined([kept, *new]), {file_in(stamp): row for row, stamp in enumerate(stamps)}
        places = [place[file_in(stamp)] for stamp in joined.row_of]
        return joined.rows(sorted(range(len(joined)), key=places.__getitem__)), len(new)

    def speakers(self, warn: Warn = warnings.warn) -> list[Speaker]:
        """Sorted by name. `warn` is told of files that cannot be read."""
        indexed = self.indexed("")
        listed, new = self.gather(self.stamps(), indexed, _without_models, warn)
        if new > MOST_UNINDEXED and not self.indexed(None, 1).models:
            self.index(listed)
        return sorted(listed.speakers(), key=lambda speaker: speaker.name)

    def indexed(self, system: str | None, most: int | None = None) -> Enrolled:
        """What the index has; `system` and `most` are as in `read_index`. Some rows may be out of date."""
        with suppress(UserError, *DAMAGE):
            return read_index(self.path / INDEX, system, most)
        return NOBODY

    def index(self, enrolled: Enrolled, wait: bool = False) -> None:
        """Make the `enrolled` speakers the index, unless the folder is read-only, or busy and we do not `wait`."""
        with suppress(OSError, UserError), self.locked(wait):
            self._write_index(enrolled, set(self.stamps()))  # some may have been removed since they were read

    def remove(self, names: Sequence[str]) -> None:
        """Delete the speakers with these `names`, all or none, and whatever else the folder holds of them."""
        files = {name: {self.file_of(name).name} for name in map(speaker_name, names)}
        if files and not self.path.is_dir():
            raise self.unknown(next(iter(files)))
        with self.locked():
            stamps, owners = self.stamps(), {name_key(name): own for name, own in files.items()}
            renamed = [stamp for stamp in stamps if not OWN_NAME.fullmatch(file_in(stamp))]  # such as a backup's copy
            for copy in self.read_all(renamed, _without_models, lambda _: None):
                owners.get(name_key(copy.names[0]), set()).add(file_in(copy.roster.stamps[0]))
            missing = [name for name, own in files.items() if not any(map(self.stamp, own))]
            doomed = set() if missing else set().union(*files.values())
            # First the traces, even of a speaker whose file has gone. After a kill, the removal can then be repeated.
            self._sweep()
            self._write_index(self.indexed(None), {stamp for stamp in stamps if file_in(stamp) not in doomed})
            if missing:
                raise self.unknown(missing[0])
            for file in doomed:
                (self.path / file).unlink(missing_ok=True)

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """Keep other threads and processes from changing the folder. If we `wait` for that, it is made if need be."""
        if wait:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Where to write what then becomes the file at `path`, unseen by other users. The folder must be locked.

        A folder that is open to its group, and closed to all others, is meant to be shared with that group.
        """
        mode = self.path.stat().st_mode
        allowed = 0o700 | (0 if mode & 0o007 else mode & 0o070)
        shutil.rmtree(place := self.path / WRITING, ignore_errors=True)  # a killed writer's
        place.mkdir(allowed)
        try:
            yield (written := place / path.name)
            written.chmod(allowed & 0o640)
            written.replace(path)
        finally:
            shutil.rmtree(place, ignore_errors=True)

    def _write_index(self, enrolled: Enrolled, stamps: set[str]) -> None:
        """With only the speakers who have one of the `stamps`. An index that cannot be written is deleted."""
        kept = enrolled.rows([row for stamp, row in enrolled.row_of.items() if stamp in stamps])
        if len(kept) > MOST_UNINDEXED:
            with suppress(OSError, UserError):
                with self.writing(self.path / INDEX) as path:
                    write_index(path, kept)
                return
        (self.path / INDEX).unlink(missing_ok=True)

    def _sweep(self) -> None:
        """Delete what killed writers left."""
        if (self.path / WRITING).exists():
            shutil.rmtree(self.path / WRITING)
        for name in filter(LEFTOVER.fullmatch, self._names()):
            (self.path / name).unlink(missing_ok=True)

    def _files(self) -> list[str]:
        return [name for name in self._names() if name.endswith(".h5") and not name.startswith(".")]

    def _names(self) -> list[str]:
        return os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208 (a Path for each costs too much)


def default_folder(bundle: Path) -> Path:
    """Where the speakers of the `bundle` are, unless the user says otherwise."""
    return bundle.with_name(f"{bundle.name}.speakers")


def speaker_name(text: str) -> str:
    """The name that a `text` spells, in any script, with its accents in one encoding."""
    if not isinstance(text, str):
        raise UserError(f"A speaker's name is text, unlike this {type(text).__name__}. Pass str(name).")
    name = normalize("NFC", text.strip())
    kinds = {category(letter) for letter in name}
    if len(name) > MAX_ID or kinds <= {"Cf", "Zs"} or kinds & {"Cc", "Cs", "Zl", "Zp"}:
        raise UserError(f"A speaker's name has 1 to {MAX_ID} characters and no tab or line end, unlike {text[:80]!r}.")
    return name


def speaker_names(texts: Iterable[str]) -> dict[str, str | UserError]:
    """The name that each of the `texts` spells, or what is wrong with it. Two that spell one name are both wrong."""
    names: dict[str, str | UserError] = {}
    first: dict[str, str] = {}
    for text in texts:
        try:
            names[text] = name = speaker_name(text)
            if (other := first.setdefault(name_key(name), text)) != text:
                names[text] = names[other] = UserError(f"{other!a} and {text!a} are one name. Rename one of them.")
        except UserError as error:
            names[text] = error
    return names


def name_key(name: str) -> str:
    """What is equal for a `name` and those that differ only in the kind of space, or in marks that nobody sees."""
    return re.sub(r"\s", " ", UNSEEN.sub("", name)).strip()


def file_in(stamp: str) -> str:
    """The name of the file that has this `stamp`."""
    return stamp.partition("/")[0]


def _without_models(archive: Archive, stamp: str) -> Enrolled:
    return Enrolled.of(read_speaker(archive), stamp, {}, "")
