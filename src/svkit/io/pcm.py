"""Uncompressed samples at a known place in a file, as WAV, SPHERE and headerless audio hold them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

BLOCK = 1 << 20  # samples read at a time, over all channels
MAX_CHANNELS = 64
MAX_RATE = 768_000


class BadAudio(Exception):
    """What is wrong with a file; whoever opened it adds the name."""


class AudioInfo(NamedTuple):
    rate: int
    channels: int
    frames: int  # samples in each channel

    def checked(self) -> "AudioInfo":
        if not (0 < self.rate <= MAX_RATE and 0 < self.channels <= MAX_CHANNELS and self.frames >= 0):
            raise BadAudio(
                f"its header gives {self.channels} channels of {self.frames} samples at {self.rate} Hz, "
                f"and the limits are {MAX_CHANNELS} channels and {MAX_RATE:,} Hz"
            )
        return self

    def require(self, frames: int) -> None:
        if frames < self.frames:
            raise BadAudio(f"it is cut short, with {max(frames, 0):,} of its {self.frames:,} samples")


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


@dataclass(frozen=True)
class Pcm:
    """Interleaved samples from `offset` on. The coding is a key of G711, or a NumPy type such as '<i2'."""

    file: IO[bytes]
    offset: int
    coding: str
    info: AudioInfo

    def __post_init__(self) -> None:
        stride = self.info.checked().channels * self._type.itemsize
        self.info.require((file_size(self.file) - self.offset) // stride)

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        """Samples × channels, in the range of 16-bit integers."""
        stride, step = self.info.channels * self._type.itemsize, BLOCK // self.info.channels
        self.file.seek(self.offset + start * stride)
        for first in range(start, stop, step):
            data = self.file.read(min(step, stop - first) * stride)
            codes = np.frombuffer(data, self._type).reshape(-1, self.info.channels)[:, channels]
            if self.coding in G711:
                yield G711[self.coding].take(codes)
            else:
                yield codes if codes.itemsize == 2 else codes * np.float32(256.0 ** (2 - codes.itemsize))

    @property
    def _type(self) -> np.dtype:
        return np.dtype("u1" if self.coding in G711 else self.coding)


def file_size(file: IO[bytes]) -> int:
    return file.seek(0, os.SEEK_END)
