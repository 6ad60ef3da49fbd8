"""The recordings that a user names (files, folders, data directories or arrays), and their samples."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions, open_audio, read_utterances
from svkit.errors import UserError, counted, examples
from svkit.lists.datadir import DataDir, Utterance, read_data_dir

File = str | PathLike[str]
Audio = File | np.ndarray | tuple[np.ndarray, int]  # an array comes with its rate, or the call has `rate`


@dataclass(frozen=True)
class Finder:
    """Turns what a user names into utterances, whose `id` is what tables and messages call them."""

    raw: str = "none"
    audio_root: Path | None = None
    allow_pipes: bool = False
    warn: Callable[[str], None] = warnings.warn

    def recordings(self, audio: Audio | Iterable[Audio], rate: int | None = None) -> list[Utterance]:
        """All the recordings in `audio`, which is one item or several. `rate` is that of arrays without their own."""
        items = [audio] if _is_one(audio) else list(audio)  # type: ignore[arg-type]
        found = []
        for number, item in enumerate(items, 1):
            if isinstance(item, str | PathLike):
                found += self._at(Path(item), str(item))
            else:
                name = f"array {number}" if len(items) > 1 else "the array"
                found.append(Utterance(name, "", name, name, samples=_samples(item, rate)))
        return found

    def recording(self, audio: Audio, rate: int | None = None) -> Utterance:
        """The same for `audio` that must be one recording."""
        if not _is_one(audio):
            raise UserError(f"One recording is a path or a NumPy array, unlike this {type(audio).__name__}.")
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
        from svkit.corpora.search import AUDIO_NAME, Tree, sort_files

        files = [folder / path.relative_to(folder.resolve()) for path in Tree([folder]).files]
        others = set(sort_files([path for path in files if not AUDIO_NAME.fullmatch(path.name)], self.raw).others)
        if len(others) == len(files):
            raise UserError(f"There is no audio in the folder {folder}, at any depth.")
        if others:
            self.warn(f"left out {counted(len(others), 'file')} of another kind than audio: {examples(sorted(others))}")
        return [_file(path, str(path)) for path in files if path not in others]

    def _data_dir(self, path: Path) -> DataDir:
        data = read_data_dir(path, self.audio_root)
        if not self.allow_pipes and (piped := [utterance for utterance in data.utterances if utterance.is_pipe]):
            raise UserError(
                f"{path / 'wav.scp'} has shell commands, for {_names(piped)}. If you trust it, give --allow-pipes."
            )
        return data


def by_source(recordings: Iterable[Utterance]) -> list[list[Utterance]]:
    """The `recordings` in order, with neighbours that are segments of one file together."""
    return [list(group) for _, group in groupby(recordings, key=lambda own: own.samples or own.source)]


def read_signals(group: Sequence[Utterance], options: AudioOptions) -> Iterator[tuple[np.ndarray, int] | UserError]:
    """For each recording of one source: its mono samples and their rate, or else what is wrong with it.

    Args:
        group: From `by_source`.
        options: Audio above their sample rate is brought down to it. A lower rate is left for the stages to judge.
    """
    first, done = group[0], 0
    try:
        with nullcontext(first.samples) if first.samples else open_audio(first.source, options.raw) as sound:
            sound.check_end()
            options = replace(options, sample_rate=min(options.sample_rate, sound.info.rate))
            for recording in group:
                try:
                    (signal,) = read_utterances([recording._replace(samples=sound)], options)  # type: ignore[arg-type]
                    yield signal, options.sample_rate
                except UserError as error:
                    yield error
                done += 1
    except UserError as error:
        yield from [error] * (len(group) - done)


def _is_one(audio: object) -> bool:
    with_rate = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], int | float | np.number)
    return with_rate or isinstance(audio, str | PathLike | np.ndarray)


def _samples(audio: Any, rate: int | None) -> Samples:
    values, own_rate = audio if isinstance(audio, tuple) and _is_one(audio) else (audio, rate)
    if own_rate is None:
        raise UserError("An array of audio needs its sample rate. Give (array, rate), or rate=16000 for example.")
    return Samples(values, own_rate)


def _is_data_dir(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def _file(path: Path, name: str) -> Utterance:
    source = str(path.absolute())
    if source.endswith("|"):  # it would be run as a command
        raise UserError(f"The name of {name} ends in '|'. Rename it. Commands can stand only in a data directory.")
    return Utterance(name, "", source, source)


def _names(recordings: Sequence[Utterance]) -> str:
    return examples([recording.id for recording in recordings])
