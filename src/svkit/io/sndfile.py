"""The formats that libsndfile decodes: FLAC, MP3, Ogg, AIFF, the rarer kinds of WAV, and more."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from svkit.io.pcm import BLOCK, AudioInfo, BadAudio

FULL_SCALE = np.float32(32768)
MAX_SAMPLE = 2.0**32  # some programs store floats in the range of integers


class Sndfile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        with self._open() as sound:
            self.info = AudioInfo(sound.samplerate, sound.channels, sound.frames).checked()

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        """Samples × channels, in the range of 16-bit integers."""
        step = BLOCK // self.info.channels
        try:
            with self._open() as sound:
                if start:
                    sound.seek(start)
                for first in range(start, stop, step):
                    block = sound.read(min(step, stop - first), "float32", always_2d=True)[:, channels]
                    if len(block) < min(step, stop - first):
                        self.info.require(first + len(block))
                    if not np.abs(block).max() <= MAX_SAMPLE:
                        raise BadAudio("it holds samples that are NaN, infinite or absurdly large")
                    yield block * FULL_SCALE
        except soundfile.LibsndfileError:
            raise BadAudio("it is damaged or cut short") from None

    def _open(self) -> soundfile.SoundFile:
        self._file.seek(0)
        try:
            return soundfile.SoundFile(self._file.fileno(), closefd=False)
        except soundfile.LibsndfileError:
            raise BadAudio(
                "it is damaged, or not WAV, FLAC, SPHERE, MP3, Ogg or AIFF (headerless audio needs --raw)"
            ) from None
