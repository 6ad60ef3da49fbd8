"""Audio that is held in memory, and is read like a file."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_128_hexdigest

from svkit.audio.pcm import BLOCK, MAX_CHANNELS, MAX_RATE, AudioInfo, BadAudio, Sound, from_floats
from svkit.errors import UnreadableAudio, UserError


class Samples(Sound):
    """An array of audio, for `Utterance.samples`.

    Args:
        values: One channel, or several along the shorter axis. Floats have a full scale of 1, and 8-bit, 16-bit and
            32-bit integers that of their type.
        rate: Samples in a second.
        scaled: Whether the values come from a reader of audio, and so are in the range of 16-bit integers already.
    """

    def __init__(self, values: ArrayLike, rate: float, *, scaled: bool = False) -> None:
        array = np.asarray(values)
        if not isinstance(rate, int | float | np.number) or not 0 < rate <= MAX_RATE or rate % 1:
            raise UserError(f"A sample rate is a whole number of Hz, up to {MAX_RATE:,}, unlike {rate!r}.")
        if array.ndim not in (1, 2) or not array.size or (array.ndim == 2 and min(array.shape) > MAX_CHANNELS):
            raise UserError(f"Audio is an array of samples, or of samples by channels, unlike one of {array.shape}.")
        array = array.reshape(len(array), -1)
        array = array if len(array) >= array.shape[1] else array.T
        self._values = array.astype(np.float32, copy=False) if scaled else _in_16_bit_range(array)
        self.info = AudioInfo(int(rate), self._values.shape[1], len(self._values))

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        for first in range(start, stop, BLOCK):
            yield self._values[first : min(first + BLOCK, stop), channels].copy()  # the reader may change what it gets

    def __repr__(self) -> str:
        """It stands for the content, so that a digest of utterances can use it."""
        return f"Samples({self.info}, {xxh3_128_hexdigest(self._values.tobytes())})"


def _in_16_bit_range(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f":
        try:
            return from_floats(array)
        except BadAudio as error:
            raise UnreadableAudio(f"The array of audio cannot be used: {error}.") from None
    if array.dtype == np.uint8:
        return (array - np.float32(128)) * np.float32(256)
    if array.dtype.kind == "i" and array.itemsize <= 4:
        return (array * 256.0 ** (2 - array.itemsize)).astype(np.float32)
    raise UserError(f"The full scale of audio of type {array.dtype} is unknown. Give floats from -1 to 1, or int16.")
