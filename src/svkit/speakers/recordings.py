"""The recordings that a user names (files, folders, data directories, uploads or arrays), and their samples."""

import inspect
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from svkit.audio.folders import audio_files, file_source
from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions, open_utterance, read_utterances, source_of
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir, Utterance, read_data_dir

File = str | PathLike[str]
Upload = bytes | bytearray | memoryview | IO[bytes]  # the content of an audio file
Audio = File | Upload | np.ndarray | tuple[np.ndarray, int]  # an array comes with its rate, or the call has `rate`
T = TypeVar("T")


@dataclass(frozen=True)
class Finder:
    """Turns what a user names into utterances, whose `id` is what tables and messages call them."""

    raw: str = "none"
    audio_root: Path | None = None
    allow_pipes: bool = False
    warn: Callable[[str], None] = warnings.warn

    def recordings(self, audio: Audio | Iterable[Audio], rate: int | None = None) -> list[Utterance]:
        """All the recordings in `audio`, which is one item or several. `rate` is that of arrays without their own."""
        items = list(audio) if isinstance(audio, Iterable) and not _is_one(audio) else [audio]
        found = []
        for number, item in enumerate(items, 1):
            if isinstance(item, str | PathLike):
                found += self._at(Path(item), str(item))
            else:
                kind, held = ("upload", _content(item)) if _is_upload(item) else ("array", _samples(item, rate))
                name = f"{kind} {number}" if len(items) > 1 else f"the {kind}"
                found.append(Utterance(name, "", name, name, samples=held))
        return found

    def recording(self, audio: Audio, rate: int | None = None) -> Utterance:
        """The same for `audio` that must be one recording."""
        if not _is_one(audio):
            raise _no_recording(audio)
        if isinstance(audio, str | PathLike) and Path(audio).is_dir():
            raise UserError(f"{audio} is a folder, where one recording is needed.")
        return self.recordings(audio, rate)[0]

    def speakers(self, folder: Path) -> dict[str, list[Utterance]]:
        """The recordings of each model of a data directory, or of each speaker in a `folder` of folders."""
        if _is_data_dir(folder):
            return self._data_dir(folder).models()
        if not folder.is_dir():
            raise UserError(f"{folder}: no such folder. Give a folder that holds a folder for each speaker.")
        speakers: dict[str, list[Utterance]] = {}
        loose: list[Utterance] = []
        for recording in self._in_folder(folder):
            name, *inner = Path(recording.source).relative_to(folder.absolute()).parts
            (speakers.setdefault(name, []) if inner else loose).append(recording)
        if not speakers:
            raise UserError(f"{folder} has no folders with audio in them. Give each speaker a folder of their own.")
        if loose:
            self.warn(f"left out {counted(len(loose), 'recording')} in no speaker's folder: {_names(loose)}")
        return speakers

    def _at(self, path: Path, name: str) -> list[Utterance]:
        if _is_data_dir(path):
            return self._data_dir(path).utterances
        return self._in_folder(path) if path.is_dir() else [_file(path, name)]

    def _in_folder(self, folder: Path) -> list[Utterance]:
        files, others = audio_files(folder, self.raw)
        if others:
            self.warn(f"left out {counted(len(others), 'file')} of another kind than audio: {examples(others)}")
        return [_file(path, str(path)) for path in files]

    def _data_dir(self, path: Path) -> DataDir:
        data = read_data_dir(path, self.audio_root)
        if not self.allow_pipes and (piped := [utterance for utterance in data.utterances if utterance.is_pipe]):
            raise UserError(
                f"{path / 'wav.scp'} has shell commands, for {_names(piped)}. If you trust it, give --allow-pipes."
            )
        return data


def by_source(recordings: Iterable[Utterance]) -> list[list[Utterance]]:
    """The `recordings` in order, with neighbours that are segments of one file together."""
    return [list(group) for _, group in groupby(recordings, key=source_of)]


def source_by_source(work: Callable[[list[Utterance]], Iterable[T]], recordings: Sequence[Utterance]) -> Iterator[T]:
    """What `work` makes of each of the `recordings`, in their order.

    It gets them with the segments of each file together, so that no file is decoded twice.
    """
    first: dict[object, int] = {}
    order = sorted(range(len(recordings)), key=lambda row: first.setdefault(source_of(recordings[row]), row))
    early, due = dict[int, T](), 0
    for row, result in zip(order, work([recordings[row] for row in order]), strict=True):
        early[row] = result
        while due in early:
            yield early.pop(due)
            due += 1


def read_signals(group: Sequence[Utterance], options: AudioOptions) -> Iterator[tuple[np.ndarray, int] | UserError]:
    """As `read_each`, for the mono samples of each recording and their rate."""
    return read_each(group, options, lambda own, at: (next(read_utterances([own], at)), at.sample_rate))


def read_each(
    group: Sequence[Utterance], options: AudioOptions, read: Callable[[Utterance, AudioOptions], T]
) -> Iterator[T | UserError]:
    """For each recording of one source: what `read` makes of it while it is open, or else what is wrong with it.

    Args:
        group: From `by_source`.
        options: Audio above their sample rate is brought down to it. A lower rate is left for the stages to judge.
        read: Gets the recording, and the options with that rate.
    """
    first, done = group[0], 0
    try:
        with open_utterance(first._replace(recording=""), options.raw) as sound:
            sound.check_whole()
            options = replace(options, sample_rate=min(options.sample_rate, sound.info.rate))
            for recording in group:
                try:
                    yield read(recording._replace(samples=sound), options)
                except UserError as error:
                    yield error
                done += 1
    except UserError as error:
        yield from [error] * (len(group) - done)


def _is_one(audio: object) -> bool:
    with_rate = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], int | float | np.number)
    return with_rate or isinstance(audio, str | PathLike | np.ndarray) or _is_upload(audio)


def _is_upload(audio: object) -> bool:
    return isinstance(audio, bytes | bytearray | memoryview) or hasattr(audio, "read")


def _content(upload: Any) -> bytes:
    """An open file is read from its start, since one that has just been written or read stands at its end."""
    if hasattr(upload, "read"):
        if isinstance(upload, io.TextIOBase) or inspect.iscoroutinefunction(upload.read):
            raise UserError(f"This {type(upload).__name__} gives no bytes. Pass its content, or open it with 'rb'.")
        with suppress(AttributeError, OSError):  # a network stream cannot seek
            upload.seek(0)
        upload = upload.read()
    if not isinstance(upload, bytes | bytearray | memoryview):
        raise _no_recording(upload)
    return bytes(upload)


def _no_recording(audio: object) -> UserError:
    kinds = "a path, the bytes of a file, an open file or a NumPy array"
    return UserError(f"One recording is {kinds}, unlike this {type(audio).__name__}.")


def _samples(audio: Any, rate: int | None) -> Samples:
    values, own_rate = audio if isinstance(audio, tuple) and _is_one(audio) else (audio, rate)
    if not hasattr(values, "__len__"):
        raise _no_recording(values)
    if own_rate is None:
        raise UserError("An array of audio needs its sample rate. Give (array, rate), or rate=16000 for example.")
    return Samples(values, own_rate)


def _is_data_dir(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def _file(path: Path, name: str) -> Utterance:
    source = file_source(path)
    return Utterance(name, "", source, source)


def _names(recordings: Sequence[Utterance]) -> str:
    return examples([recording.id for recording in recordings])
