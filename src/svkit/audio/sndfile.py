"""The formats that libsndfile decodes: FLAC, Ogg, AIFF, the rarer kinds of WAV, and more."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import soundfile

from svkit.audio.decoded import Decoded
from svkit.audio.pcm import BLOCK, AudioInfo, BadAudio, NotAudio, from_floats

UNKNOWN_FRAMES = 2**63 - 1  # as in FLAC that was written to a pipe


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile would seek after every read, which is slow."""
        return False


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
        try:
            if self._used:  # a lossy decoder that has run gives other bits after a seek
                self._sound.close()
                self._sound = self._open()
            self._used = True
            if start:
                self._sound.seek(start)
            for first in range(start, stop, step):
                block = self._sound.read(min(step, stop - first), "float32", always_2d=True)
                if len(block) < min(step, stop - first):
                    raise BadAudio("it is damaged or cut short")
                yield from_floats(block)
        except soundfile.LibsndfileError:
            raise BadAudio("it is damaged or cut short") from None

    def _open(self) -> _Stream:
        self.file.seek(0)
        try:
            return _Stream(self.file.fileno() if isinstance(self.file, io.FileIO) else self.file, closefd=False)
        except soundfile.LibsndfileError:
            raise NotAudio("libsndfile cannot read it") from None
