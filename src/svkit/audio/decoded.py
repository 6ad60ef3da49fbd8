"""What the readers of compressed audio share."""

import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import IO

import numpy as np

from svkit.audio.containers import check_ogg
from svkit.audio.pcm import FULL_SCALE, Pcm, Sound
from svkit.threads import attended


class Decoded(Sound):
    """Where a decoder cannot seek, the whole goes to a temporary file once, and the segments are read from there."""

    file: IO[bytes]
    cleanup: ExitStack

    @abstractmethod
    def decode(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Samples × all channels, as float32 in the range of 16-bit integers. `start` is 0 unless `seekable`."""

    def check_whole(self) -> None:
        check_ogg(self.file)

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        if start and not self.seekable:
            return self._spooled.blocks(start, min(stop, self._spooled.info.frames), channels)
        return (block[:, channels] for block in self.decode(start, stop))

    @cached_property
    def _spooled(self) -> Pcm:
        spool = self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        spool.writelines((block / FULL_SCALE).tobytes() for block in attended(self.decode(0, self.info.frames)))
        return Pcm(spool, 0, "=f4", self.info._replace(frames=spool.tell() // (4 * self.info.channels)))
