"""The audio in a folder, at any depth."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from svkit.audio.pcm import AudioInfo
from svkit.audio.sources import NoAudioFile
from svkit.audio.utterances import probe
from svkit.errors import UnreadableAudio, UserError
from svkit.lists.datadir import MAX_ID, DataDir, Utterance

# A name never decides how a file is read. It says that the file was meant as audio, and must not be passed over.
AUDIO_NAME = re.compile(
    r".*\.(wave?|flac|sph|mp[234]|m4[ab]|aac|og[ga]|opus|spx|aif[fc]?|au|caf|w64|wma|amr(-[nw]b)?|awb|gsm|wv|ape|ac3"
    r"|mk[av]|web[am]|3g[ap]|mov|avi)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Found:
    """Every file under a folder is in one of these."""

    audio: dict[Path, AudioInfo]
    broken: dict[Path, str]  # audio, by its content or its name, that cannot be read; and the message that says why
    others: list[Path]


def walk(folder: Path, visited: set[tuple[int, int]]) -> Iterator[Path]:
    """The files under a `folder`, by name, without hidden ones. A link to a `visited` folder is not followed."""
    status = folder.stat()
    if (status.st_dev, status.st_ino) not in visited:
        visited.add((status.st_dev, status.st_ino))
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if not entry.name.startswith(".") and entry.name not in ("__MACOSX", "lost+found"):
                yield from walk(folder / entry.name, visited) if entry.is_dir() else [folder / entry.name]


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


def audio_files(folder: Path, raw: str = "none") -> tuple[list[Path], list[Path]]:
    """The files under a `folder` that are meant as audio, and the others. `raw` is as in `sort_files`."""
    files = list(walk(folder, set()))
    others = set(sort_files([path for path in files if not AUDIO_NAME.fullmatch(path.name)], raw).others)
    if len(others) == len(files):
        raise UserError(f"There is no audio in the folder {folder}, at any depth.")
    return [path for path in files if path not in others], sorted(others)


def file_source(path: Path) -> str:
    """What an utterance calls the file at `path`."""
    if (source := str(path.absolute())).endswith("|"):  # it would be run as a command
        raise UnreadableAudio(f"The name of {path} ends in '|'. Rename it. Only a data directory may have commands.")
    return source


def as_data_dir(path: Path, raw: str = "none") -> DataDir:
    """The audio file at `path`, or those under it. `raw` is as in `sort_files`.

    An id is the path from there, which begins with the speaker.
    """
    root, files, others = (path, *audio_files(path, raw)) if path.is_dir() else (path.parent, [path], [])
    ids = ["_".join(str(file.relative_to(root)).encode(errors="backslashreplace").decode().split()) for file in files]
    if unfit := [name for name, count in Counter(ids).items() if count > 1 or len(name) > MAX_ID]:
        raise UserError(f"'{unfit[0]}' in {path} is the id of two files, or has over {MAX_ID} characters. Rename it.")
    found = zip(ids, map(file_source, files), strict=True)
    utterances = sorted(Utterance(name, name.partition("/")[0], name, source) for name, source in found)
    return DataDir(utterances, path=path, left_out=tuple(others))
