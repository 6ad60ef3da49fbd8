"""WAV. libsndfile overlooks a file that is cut short, and finds nothing in one whose writer left the size at 0."""

import struct
from typing import IO

from svkit.io.pcm import AudioInfo, BadAudio, Pcm, file_size

CODINGS = {(1, 16): "<i2", (1, 32): "<i4", (6, 8): "alaw", (7, 8): "ulaw"}  # by format tag and bits
EXTENSIBLE = 0xFFFE
MAX_CHUNKS = 1000
PLACEHOLDER = 0x7FFF0000  # a program that writes to a pipe cannot know the size, and gives 0 or at least this


def open_wav(file: IO[bytes]) -> Pcm | None:
    """The samples; or None, once the size is checked, for a coding that is left to libsndfile."""
    layout, offset, stated = _find_data(file)
    tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
    if tag == EXTENSIBLE:
        tag = int.from_bytes(layout[24:26], "little")
    held = file_size(file) - offset
    size = held if stated == 0 or stated >= max(PLACEHOLDER, held) else stated
    if coding := CODINGS.get((tag, bits)):
        return Pcm(file, offset, coding, AudioInfo(rate, channels, size // max(channels * bits // 8, 1)))
    if held < size:
        raise BadAudio(f"it is cut short, with {held:,} of its {size:,} bytes of samples")
    if held and not stated:
        raise BadAudio("its header gives no length, which only 16-bit, 32-bit, A-law and mu-law WAV may leave out")
    return None


def _find_data(file: IO[bytes]) -> tuple[bytes, int, int]:
    """The format chunk, where the samples start, and their stated size."""
    position, layout = 12, b""
    for _ in range(MAX_CHUNKS):
        file.seek(position)
        if len(chunk := file.read(48)) < 8:
            break
        name, size = struct.unpack_from("<4sI", chunk)
        if name == b"fmt ":
            layout = chunk[8 : 8 + size]
        elif name == b"data" and len(layout) >= 16:
            return layout, position + 8, size
        position += 8 + size + size % 2
    raise BadAudio("its WAV header is damaged or cut short")
