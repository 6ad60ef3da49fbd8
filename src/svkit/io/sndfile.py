"""The formats that libsndfile decodes: FLAC, MP3, Ogg, AIFF, the rarer kinds of WAV, and more."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import takewhile
from typing import IO

import numpy as np
import soundfile

from svkit.io.pcm import BLOCK, AudioInfo, BadAudio, NotAudio, Pcm, Sound, file_size

FULL_SCALE = np.float32(32768)
MAX_SAMPLE = 2.0**32  # some programs store floats in the range of integers
# libsndfile shortens the length to what a file holds, and says so only in its log.
SHORTFALL = re.compile(r"(?:SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)")
UNFINISHED = "Last page lacks an end-of-stream bit"
UNKNOWN_SIZE = 0x7F000000
UNKNOWN_FRAMES = 2**63 - 1  # as in FLAC that was written to a pipe
MP3_TAIL = 2048  # bytes of tags that may follow the last frame


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile would seek after every read, which is slow, and makes an MP3 decoder click."""
        return False


class Sndfile(Sound):
    def __init__(self, file: IO[bytes], cleanup: ExitStack) -> None:
        self._file, self._cleanup = file, cleanup
        with self._open() as sound:
            self.info = AudioInfo(sound.samplerate, sound.channels, sound.frames).checked()
            self._is_mp3, log = sound.format == "MP3", sound.extra_info
            self.seekable = soundfile.SoundFile.seekable(sound) and not self._is_mp3
        if UNFINISHED in log or any(int(held) + 1 < int(size) < UNKNOWN_SIZE for size, held in SHORTFALL.findall(log)):
            raise BadAudio("it is cut short")
        if self.info.frames == UNKNOWN_FRAMES or (self._is_mp3 and not self._states_length()):
            self.seekable = False
            self.info = self.info._replace(frames=self._count_frames())

    def check_end(self) -> None:
        """The header of a FLAC or MP3 file says nothing of its size."""
        if self.info.frames and (self.seekable or self._is_mp3):
            list(self._decode(self.info.frames - 1, self.info.frames))

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        if start and not self.seekable:
            return self._decoded.blocks(start, stop, channels)
        return (block[:, channels] for block in self._decode(start, stop))

    @cached_property
    def _decoded(self) -> Pcm:
        spool = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        spool.writelines(block.tobytes() for block in self._decode(0, self.info.frames))
        return Pcm(spool, 0, "=f4", self.info)

    def _decode(self, start: int, stop: int) -> Iterator[np.ndarray]:
        step = BLOCK // self.info.channels
        try:
            with self._open() as sound:
                if start:
                    sound.seek(start)
                for first in range(start, stop, step):
                    block = sound.read(min(step, stop - first), "float32", always_2d=True)
                    if len(block) < min(step, stop - first):
                        raise BadAudio("it is cut short")
                    if not np.abs(block).max() <= MAX_SAMPLE:
                        raise BadAudio("it holds samples that are NaN, infinite or absurdly large")
                    yield block * FULL_SCALE
        except soundfile.LibsndfileError:
            raise BadAudio("it is damaged or cut short") from None

    def _states_length(self) -> bool:
        """Whether an MP3's first frame, after any ID3 tag, is the one that holds the length."""
        self._file.seek(0)
        tag = self._file.read(10)
        size = sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1]))
        self._file.seek(10 + size if tag.startswith(b"ID3") else 0)
        return bool(re.search(b"Xing|Info", self._file.read(64)))

    def _count_frames(self) -> int:
        """By decoding. libsndfile guesses an MP3's length from its first bit rate, and never reads beyond that."""
        try:
            with self._open() as sound:
                step, guess = BLOCK // sound.channels, sound.frames
                counts = (len(sound.read(min(step, guess - first), "int16")) for first in range(0, guess, step))
                frames = sum(takewhile(bool, counts))
                position = self._file.tell()
        except soundfile.LibsndfileError:
            raise BadAudio("it is damaged") from None
        if frames == guess and position < file_size(self._file) - MP3_TAIL:
            raise BadAudio("it is an MP3 of varying bit rate without a length header, and cannot be read to its end")
        return frames

    def _open(self) -> _Stream:
        self._file.seek(0)
        try:
            return _Stream(self._file.fileno(), closefd=False)
        except soundfile.LibsndfileError:
            raise NotAudio(
                "it is damaged, or not WAV, FLAC, SPHERE, MP3, Ogg or AIFF (headerless audio needs --raw)"
            ) from None
