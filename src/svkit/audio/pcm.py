"""Uncompressed samples at a known place in a file, as WAV, SPHERE and headerless audio hold them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from svkit.errors import counted

BLOCK = 1 << 20  # samples read at a time, over all channels
MAX_CHANNELS = 64
MAX_RATE = 768_000
UNKNOWN_SIZE = 0x7F000000  # a program that writes to a pipe cannot know the size, and gives 0 or at least this
FULL_SCALE = np.float32(32768)
MAX_SAMPLE = 2.0**32  # some programs store floats in the range of integers


class BadAudio(Exception):
    """What is wrong with a file; whoever opened it adds the name."""


class NotAudio(BadAudio):
    """Nothing in the file says that it is audio."""


class AudioInfo(NamedTuple):
    rate: int
    channels: int
    frames: int  # samples in each channel

    def checked(self) -> "AudioInfo":
        if not (0 < self.rate <= MAX_RATE and 0 < self.channels <= MAX_CHANNELS and self.frames >= 0):
            raise BadAudio(
                f"its header gives {counted(self.channels, 'channel')} of {self.frames} samples at {self.rate} Hz, "
                f"and the limits are {MAX_CHANNELS} channels and {MAX_RATE:,} Hz"
            )
        return self


class Sound(ABC):
    """An open audio file."""

    info: AudioInfo
    seekable = True  # whether a part can be read without decoding the whole

    @abstractmethod
    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        """Samples × channels, in the range of 16-bit integers."""

    def check_whole(self) -> None:  # noqa: B027
        """Look for a missing part, where that costs too much each time that the file is opened."""


def _ulaw() -> np.ndarray:
    code = 255 - np.arange(256)
    magnitude = (((code & 15) << 3) + 132 << (code >> 4 & 7)) - 132
    return np.where(code & 128, -magnitude, magnitude).astype(np.float32)


def _alaw() -> np.ndarray:
    code = np.arange(256) ^ 0x55
    step, segment = ((code & 15) << 4) + 8, code >> 4 & 7
    magnitude = np.where(segment, (step + 256 << segment) >> 1, step)
    return np.where(code & 128, magnitude, -magnitude).astype(np.float32)


G711 = {"ulaw": _ulaw(), "alaw": _alaw()}
TYPES: dict[str, np.dtype] = {"i3": np.dtype([("low", "u1"), ("high", "<i2")]), **dict.fromkeys(G711, np.dtype("u1"))}


class Pcm(Sound):
    """Interleaved samples from `offset` on. The coding is a key of G711, 'i3', or a NumPy type such as '<i2'."""

    def __init__(self, file: IO[bytes], offset: int, coding: str, info: AudioInfo) -> None:
        self.file, self.offset, self.coding, self.info = file, offset, coding, info.checked()
        self._type = TYPES[coding] if coding in TYPES else np.dtype(coding)
        if (held := max(file_size(file) - offset, 0) // (info.channels * self._type.itemsize)) < info.frames:
            raise BadAudio(f"it is cut short, with {held:,} of its {info.frames:,} samples")

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        stride, step = self.info.channels * self._type.itemsize, BLOCK // self.info.channels
        self.file.seek(self.offset + start * stride)
        for first in range(start, stop, step):
            data = self.file.read(min(step, stop - first) * stride)
            codes = np.frombuffer(data, self._type).reshape(-1, self.info.channels)[:, channels]
            yield self._values(codes)

    def _values(self, codes: np.ndarray) -> np.ndarray:
        if self.coding in G711:
            return G711[self.coding].take(codes)
        if self.coding == "i3":
            return codes["high"] + codes["low"] / np.float32(256)
        if self.coding == "u1":
            return (codes - np.float32(128)) * np.float32(256)
        if codes.dtype.kind == "f":
            return from_floats(codes)
        return codes if codes.itemsize == 2 else codes * np.float32(256.0 ** (2 - codes.itemsize))


def from_floats(block: np.ndarray) -> np.ndarray:
    """A `block` of samples with a full scale of 1, in the range of 16-bit integers."""
    if not float(np.abs(block).max(initial=0)) <= MAX_SAMPLE:
        raise BadAudio("it holds samples that are NaN, infinite or absurdly large")
    return block.astype(np.float32, copy=False) * FULL_SCALE


def file_size(file: IO[bytes]) -> int:
    """The bytes in a `file`, which is left at its end."""
    return file.seek(0, os.SEEK_END)
