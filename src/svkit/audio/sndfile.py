"""The formats that libsndfile decodes: FLAC, Ogg, AIFF, the rarer kinds of WAV, and more."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import soundfile

from svkit.audio.decoded import Decoded
from svkit.audio.pcm import BLOCK, AudioInfo, BadAudio, NotAudio, from_floats
from svkit.threads import spread

UNKNOWN_FRAMES = 2**63 - 1  # as in FLAC that was written to a pipe


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile would seek after every read, which is slow."""
        return False

    def block(self, count: int) -> np.ndarray:
        if len(block := self.read(count, "float32", always_2d=True)) < count:
            raise BadAudio("it is damaged or cut short")
        return from_floats(block)


class Sndfile(Decoded):
    """A `file` that libsndfile can read, or else NotAudio. `cleanup` closes it, and `most` limits its samples."""

    def __init__(self, file: IO[bytes], cleanup: ExitStack, most: int = UNKNOWN_FRAMES) -> None:
        self.file, self.cleanup, self._used = file, cleanup, False
        self._sound = self._open()
        cleanup.callback(lambda: self._sound.close())
        if not 0 < self._sound.frames < UNKNOWN_FRAMES:
            raise NotAudio("it has no samples")
        self.info = AudioInfo(self._sound.samplerate, self._sound.channels, min(self._sound.frames, most)).checked()
        self.seekable = soundfile.SoundFile.seekable(self._sound)

    def check_whole(self) -> None:
        place = self.file.tell()  # libsndfile reads on from there
        super().check_whole()
        self.file.seek(place)
        if self._sound.format == "FLAC":  # its header says nothing of its size
            list(self.decode(self.info.frames - 1, self.info.frames))

    def decode(self, start: int, stop: int) -> Iterator[np.ndarray]:
        step = BLOCK // self.info.channels
        parts = [(first, min(step, stop - first)) for first in range(start, stop, step)]
        try:
            if len(parts) > 1 and self._sound.format == "FLAC" and isinstance(getattr(self.file, "name", None), str):
                yield from spread(self._read_apart, parts)
                return
            if self._used:  # a lossy decoder that has run gives other bits after a seek
                self._sound.close()
                self._sound = self._open()
            self._used = True
            if start:
                self._sound.seek(start)
            yield from (self._sound.block(count) for _, count in parts)
        except soundfile.LibsndfileError:
            raise BadAudio("it is damaged or cut short") from None

    def _read_apart(self, part: tuple[int, int]) -> np.ndarray:
        """A lossless decoder gives the same bits after a seek, so several threads can each have their own."""
        with io.FileIO(self.file.name) as file, _Stream(file.fileno(), closefd=False) as sound:
            sound.seek(part[0])
            return sound.block(part[1])

    def _open(self) -> _Stream:
        self.file.seek(0)
        try:
            return _Stream(self.file.fileno() if isinstance(self.file, io.FileIO) else self.file, closefd=False)
        except soundfile.LibsndfileError:
            raise NotAudio("libsndfile cannot read it") from None
