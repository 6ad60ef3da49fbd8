"""Finding a corpus's files by name, since their folders differ from one copy to the next."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from svkit.audio.pcm import AudioInfo
from svkit.audio.sources import NoAudioFile
from svkit.audio.utterances import probe
from svkit.corpora.overlap import find_copies
from svkit.errors import UserError, counted, examples

# A name never decides how a file is read. It says that the file was meant as audio, and must not be passed over.
AUDIO_NAME = re.compile(
    r".*\.(wave?|flac|sph|mp[234]|m4[ab]|aac|og[ga]|opus|spx|aif[fc]?|au|caf|w64|wma|amr|awb|gsm|wv|ape|ac3|mk[av]"
    r"|web[am]|3g[ap]|mov|avi)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Found:
    """Every file under a folder is in one of these."""

    audio: dict[Path, AudioInfo]
    broken: dict[Path, str]  # audio, by its content or its name, that cannot be read; and the message that says why
    others: list[Path]


def sort_files(files: Iterable[Path], raw: str = "none") -> Found:
    """Sort the `files` by their content. `raw` is the coding of those without a header, as in `AudioOptions`."""
    found = Found({}, {}, [])
    for path in files:
        try:
            found.audio[path] = probe(path, raw)
        except UserError as error:
            if isinstance(error, NoAudioFile) and not AUDIO_NAME.fullmatch(path.name):
                found.others.append(path)
            else:
                found.broken[path] = str(error)
    return found


class Tree:
    """The files under some folders, at any depth, through links. Names are compared without case."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.where = " or ".join(map(str, roots))
        visited: set[tuple[int, int]] = set()
        for root in roots:
            if not root.is_dir():
                raise UserError(f"{root}: no such folder. Give the folder that holds the corpus.")
        self.files = [path for root in roots for path in _walk(root.resolve(), visited)]
        self._by_name: dict[str, list[Path]] = {}
        for path in self.files:
            self._by_name.setdefault(path.name.lower(), []).append(path)

    def named(self, *names: str) -> list[Path]:
        return [path for name in names for path in self._by_name.get(name.lower(), [])]

    def recordings(self, layout: re.Pattern[str], shown: str, warn: Callable[[str], None]) -> dict[Path, re.Match[str]]:
        """The audio files of a large corpus, which are known by their names. No other audio is left out in silence.

        Args:
            layout: It must match the end of a path without its suffix, from a folder or file name on.
            shown: The layout as a message shows it.
            warn: Gets that message.
        """
        audio = [path for path in self.files if AUDIO_NAME.fullmatch(path.name)]
        ending = re.compile(f".*/(?:{layout.pattern})")
        found = {path: match for path in audio if (match := ending.fullmatch(str(path).rpartition(".")[0]))}
        if strays := [path for path in audio if path not in found]:
            warn(f"left out {counted(len(strays), 'audio file')} not named like {shown}: {examples(strays)}")
        return found

    def require(self, *names: str, package: str) -> list[Path]:
        if not (found := self.named(*names)):
            raise UserError(f"found no {' or '.join(names)} at any depth under {self.where}. It comes with {package}.")
        if empty := [path for path in found if not path.stat().st_size]:
            raise UserError(f"{empty[0]} is empty. Copy it again from {package}.")
        return found

    def audio(self, names: Collection[str], listed_in: object) -> dict[str, Path]:
        """The one file of each name. Copies of it do no harm."""
        if missing := sorted(name for name in names if not self.named(name)):
            raise UserError(
                f"{len(missing):,} of the {counted(len(names), 'audio file')} of {listed_in} were not found at any "
                f"depth under {self.where}: {examples(missing)}. Give the folders of all the corpus's packages."
            )
        for name in names:
            paths = [str(path) for path in self.named(name)]
            if len(paths) > 1 and len(find_copies(paths)) < len(paths) - 1:
                raise UserError(
                    f"different files are named {name}: {examples(paths)}. Give this corpus's folders alone."
                )
        return {name: self.named(name)[0] for name in names}


def _walk(folder: Path, visited: set[tuple[int, int]]) -> Iterator[Path]:
    """In the order of the names. Hidden files are passed over, and a link back to a visited folder is not followed."""
    status = folder.stat()
    if (status.st_dev, status.st_ino) not in visited:
        visited.add((status.st_dev, status.st_ino))
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if not entry.name.startswith(".") and entry.name not in ("__MACOSX", "lost+found"):
                yield from _walk(folder / entry.name, visited) if entry.is_dir() else [folder / entry.name]
