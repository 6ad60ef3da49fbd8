"""What a stage takes on its command line beside its settings, and how each kind is loaded and digested."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from svkit.errors import UserError, examples
from svkit.io.archive import Archive
from svkit.io.digests import digest_of
from svkit.lists.datadir import DataDir, file_and_offset, read_data_dir

# Whose speech an input carries. In a bundle, new recordings take the place of these inputs, and the rest are kept.
ENROLL = "enroll"  # that of the models of the trials
TEST = "test"  # that of their tests
SAME = "same"  # whatever speech the output describes

Entry = dict[str, str]  # an input, as the output describes it
DIGESTS = ("digest", "lists")  # the keys that say what it is
LINKS = ("path", "folder")  # and where: an archive, or a data directory


@dataclass(frozen=True)
class Argument:
    """Text, passed to `run` under its name. A config cannot set it, and it has no part in the match."""

    name: str
    help: str = ""
    _: KW_ONLY
    many: bool = False  # `run` gets a list
    option: bool = False  # given as --name VALUE; if it is left out, `run` gets None or an empty list
    required: bool = False  # for an option
    usage: str = ""  # how the usage line shows it, if not by its name
    optional: bool = False  # for one that is no option: it gets a word only if the others have theirs

    def listed(self, given: Mapping[str, Any]) -> list[Any]:
        """Its values among the `given` arguments."""
        value = given.get(self.name)
        return [] if value is None else list(value) if self.many else [value]

    def is_path(self, value: Any) -> bool:
        return False

    def load(self, value: Any, given: Mapping[str, Any]) -> Any:
        """What `run` gets for a `value`. `given` has the other arguments, and the settings."""
        return value

    def digest(self, loaded: Any) -> str | None:
        """What stands for the input in the up-to-date check."""
        return None

    def entry(self, loaded: Any) -> Entry | None:
        """How the output's `inputs` describe the input."""
        return {"digest": digest} if (digest := self.digest(loaded)) else None

    def remains(self, value: Any, given: Mapping[str, Any]) -> Entry | None:
        """As much of the entry as can be had, for a stage that is skipped. Its inputs may be gone."""
        return self.entry(self.load(value, given))


class Switch(Argument):
    """A flag without a value."""


class ReadsLines(Argument):
    """A file of command lines, which the command line's parser reads; `run` gets a list of `Line`."""


class Location(Argument):
    """A path that the stage deals with itself."""

    def is_path(self, value: Any) -> bool:
        return True

    def load(self, value: Any, given: Mapping[str, Any]) -> Any:
        return Path(value)


class WritesFile(Location):
    """An output that is no archive. It may replace an earlier one, but never an input or an HDF5 file."""


@dataclass(frozen=True)
class WritesArchive(Location):
    """The stage's archive; `run` gets a `Writer`. A stage that has one is skipped when it is up to date."""

    kind: str = ""


class ReadsFile(Location):
    def remains(self, value: Any, given: Mapping[str, Any]) -> Entry | None:
        return super().remains(value, given) if Path(value).exists() or not self.is_path(value) else {}

    def load(self, value: Any, given: Mapping[str, Any]) -> Any:
        if not Path(value).exists() or Path(value).is_dir():
            raise UserError(f"{value}: no such file. Check the path given as {self.name.upper()}.")
        return Path(value)

    def digest(self, loaded: Path) -> str:
        if not loaded.is_file():
            raise UserError(f"{loaded} is a pipe, and this stage reads {self.name.upper()} twice. Give a file.")
        with loaded.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


class ReadsTrials(ReadsFile):
    """A trial list with the `spk2group` beside it; `run` gets None for the word `all`."""

    def is_path(self, value: Any) -> bool:
        return bool(value != "all")

    def load(self, value: Any, given: Mapping[str, Any]) -> Any:
        return None if value == "all" else super().load(value, given)

    def digest(self, loaded: Path | None) -> str:
        if loaded is None:
            return "all"
        groups = loaded.with_name("spk2group")
        return digest_of([super().digest(loaded), super().digest(groups) if groups.is_file() else None])


@dataclass(frozen=True)
class ReadsArchive(Location):
    """`run` gets an `Archive` of one of the `kinds`, which are written with '|' between them."""

    kinds: str = ""
    related: bool = True  # its origin must agree with the other inputs', and passes to the output
    speech: str = ""  # ENROLL, TEST or SAME; nothing for what is trained on other speakers

    def load(self, value: Any, given: Mapping[str, Any]) -> Archive:
        return Archive.open(Path(value), *filter(None, self.kinds.split("|")))

    def digest(self, loaded: Archive) -> str:
        return loaded.digest

    def entry(self, loaded: Archive) -> Entry:
        return {"digest": loaded.digest, "path": str(loaded.path)}

    def remains(self, value: Any, given: Mapping[str, Any]) -> Entry:
        return self.entry(self.load(value, given)) if Path(value).exists() else {}


class ReadsData(Location):
    """`run` gets a `DataDir`. The digest covers the lists, and each audio file's size and time."""

    def load(self, value: Any, given: Mapping[str, Any]) -> DataDir:
        root = given.get(AUDIO_ROOT.name)
        return read_data_dir(Path(value), Path(root) if root else None)

    def digest(self, loaded: DataDir) -> str:
        stamps, missing = {}, []
        for source in sorted({utterance.source for utterance in loaded.utterances}):
            # Of a command, the words that name files are all that can be watched.
            words = [word.strip("'\"|") for word in source.split()] if source.endswith("|") else [source]
            stamps[source] = [stamp for word in words if (stamp := _stamp(word))]
            if not stamps[source] and not source.endswith("|"):
                missing.append(source)
        if missing:
            raise UserError(
                f"{loaded.path / 'wav.scp'}: {len(missing):,} of its {len(stamps):,} audio files do not exist: "
                f"{examples(missing)}. Relative paths start at --audio-root, or else at the current folder."
            )
        rows = [(u.id, u.speaker, u.recording, u.source, u.channel, u.start, u.end) for u in loaded.utterances]
        return digest_of([rows, loaded.spk2gender, loaded.model2utt, loaded.utt2channel, stamps])

    def entry(self, loaded: DataDir) -> Entry:
        return {"digest": self.digest(loaded), "lists": _lists_digest(loaded), "folder": str(loaded.path)}

    def remains(self, value: Any, given: Mapping[str, Any]) -> Entry:
        if not Path(value).exists():
            return {}
        loaded = self.load(value, given)
        try:
            return self.entry(loaded)
        except UserError:  # the audio is gone
            return {"lists": _lists_digest(loaded)}


def _lists_digest(data: DataDir) -> str:
    """Who speaks in which part of which recording, wherever the audio is."""
    rows = [(u.id, u.speaker, u.recording, u.start, u.end, u.channel) for u in data.utterances]
    return digest_of([rows, data.spk2gender, data.model2utt, data.utt2channel])


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file_and_offset(path)[0])  # noqa: PTH116 (building a Path costs more than the call)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


AUDIO_ROOT = Location("audio_root", "Where relative paths in wav.scp start; by default, here.", option=True)
ALLOW_PIPES = Switch("allow_pipes", "Run the shell commands in wav.scp.", option=True)
TRIALS = ReadsTrials("trials", "lines of 'model test [target|nontarget]', or the word 'all' for every pair")
