"""WAV and RF64. The decoders overlook a file that is cut short, and find nothing where the size was left at 0."""

import struct
from dataclasses import dataclass
from typing import IO, Self

from svkit.audio.pcm import UNKNOWN_SIZE, AudioInfo, BadAudio, Pcm, file_size

SIGNATURES = (b"RIFF", b"RF64", b"BW64")
CODINGS = {  # by format tag and bits
    (1, 8): "u1",
    (1, 16): "<i2",
    (1, 24): "i3",
    (1, 32): "<i4",
    (3, 32): "<f4",
    (3, 64): "<f8",
    (6, 8): "alaw",
    (7, 8): "ulaw",
}
EXTENSIBLE, GSM, MPEG = 0xFFFE, 0x31, (0x50, 0x55)
GSM_BYTES, GSM_SAMPLES = 65, 320  # of a block
USUAL = struct.Struct("<4s4x14sHI6xH4sI")
USUAL_FIELDS = (b"RIFF", b"WAVEfmt \x10\0\0\0\1\0", 16, b"data")
MAX_CHUNKS = 1000


@dataclass(frozen=True)
class Wav:
    """A header whose size has been checked."""

    file: IO[bytes]
    tag: int
    channels: int
    rate: int
    bits: int
    offset: int
    size: int  # of the samples, in bytes

    @classmethod
    def read(cls, file: IO[bytes]) -> Self:
        layout, offset, stated = _find_data(file)
        tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
        if tag == EXTENSIBLE:
            tag = int.from_bytes(layout[24:26], "little")
        held = file_size(file) - offset
        if held < stated and (tag, bits) not in CODINGS:
            raise BadAudio(f"it is cut short, with {held:,} of its {stated:,} bytes of samples")
        return cls(file, tag, channels, rate, bits, offset, stated or held)

    def uncompressed(self) -> Pcm | None:
        """The samples, unless they need a decoder."""
        if not (coding := CODINGS.get((self.tag, self.bits))):
            return None
        frames = self.size // max(self.channels * self.bits // 8, 1)
        return Pcm(self.file, self.offset, coding, AudioInfo(self.rate, self.channels, frames))

    @property
    def most_frames(self) -> int:
        """libsndfile takes the padding after an odd number of GSM blocks for one more, and decodes it as loud noise."""
        return self.size // GSM_BYTES * GSM_SAMPLES if self.tag == GSM else 1 << 62


def usual_wav(file: IO[bytes]) -> Pcm | None:
    """The samples of a `file` with the 44-byte header of 16-bit PCM. Most are so, and it takes a single read."""
    header = file.read(USUAL.size)
    if len(header) < USUAL.size:
        return None
    riff, wave, channels, rate, bits, data, size = USUAL.unpack(header)
    if (riff, wave, bits, data) != USUAL_FIELDS or not 0 < size < UNKNOWN_SIZE:
        return None
    return Pcm(file, USUAL.size, "<i2", AudioInfo(rate, channels, size // max(2 * channels, 1)))


def _find_data(file: IO[bytes]) -> tuple[bytes, int, int]:
    """The format chunk, where the samples start, and their size, or 0 if the writer did not know it."""
    position, layout, long_size = 12, b"", 0
    for _ in range(MAX_CHUNKS):
        file.seek(position)
        if len(chunk := file.read(48)) < 8:
            break
        name, size = struct.unpack_from("<4sI", chunk)
        if name == b"fmt ":
            layout = chunk[8 : 8 + size]
        elif name == b"ds64":
            long_size = int.from_bytes(chunk[16:24], "little", signed=True)
        elif name == b"data" and len(layout) >= 16:
            is_unknown = size >= max(UNKNOWN_SIZE, file_size(file) - position - 8) or size == 0xFFFFFFFF
            return layout, position + 8, max(long_size, 0) if is_unknown else size
        position += 8 + size + size % 2
    raise BadAudio("its WAV header is damaged or cut short")
