"""NIST SPHERE. libsndfile reads neither shorten nor long headers, and overlooks a file that is cut short."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import IO

import numpy as np

from svkit.audio.pcm import G711, AudioInfo, BadAudio, Pcm, Sound, file_size

MAGIC = b"NIST_1A"
MAX_HEADER = 1 << 20
MAX_SHORTEN = 1 << 26  # samples over all channels: 70 minutes of a telephone call, which is decoded whole
FIELD = re.compile(rb"^(\w+) +-(?:i|r|s\d+) (.*)$", re.MULTILINE)
SPELLINGS = {"mu-law": "ulaw", "mulaw": "ulaw", "u-law": "ulaw", "a-law": "alaw"}
# For desphere, which is stricter than the corpora are. The shorten data itself says whether it is mu-law.
PLAIN_HEADER = """NIST_1A
   1024
sample_rate -i {rate}
channel_count -i {channels}
sample_count -i {frames}
sample_n_bytes -i 2
sample_byte_format -s2 01
sample_coding -s26 pcm,embedded-shorten-v2.00
end_head
"""


@dataclass(frozen=True)
class Shorten(Sound):
    """Compressed samples. They cannot be read from the middle, so they are decoded once, when first asked for."""

    file: IO[bytes]
    offset: int
    info: AudioInfo
    seekable = False

    def __post_init__(self) -> None:
        if self.info.checked().frames * self.info.channels > MAX_SHORTEN:
            raise BadAudio(f"it holds more than {MAX_SHORTEN:,} samples, the limit for shorten")

    def blocks(self, start: int, stop: int, channels: slice) -> Iterator[np.ndarray]:
        return self._decoded.blocks(start, stop, channels)

    @cached_property
    def _decoded(self) -> Pcm:
        import desphere

        rate, channels, frames = self.info
        header = PLAIN_HEADER.format(rate=rate, channels=channels, frames=frames).encode().ljust(1024)
        self.file.seek(self.offset)
        try:
            wav = desphere.transcode_bytes(header + self.file.read())
        except (desphere.DesphereError, OverflowError) as error:
            raise BadAudio(f"its shorten data is damaged or cut short ({error})") from None
        return Pcm(BytesIO(wav), wav.index(b"data") + 8, "<i2", self.info)


def open_sphere(file: IO[bytes]) -> Sound:
    """The samples of a SPHERE `file`."""
    offset, fields = read_header(file)
    rate, channels = _number(fields, "sample_rate"), _number(fields, "channel_count", 1)
    file.seek(offset)
    if file.read(4) == b"ajkg":  # whatever the header says: compressed bytes are never samples
        return Shorten(file, offset, AudioInfo(rate, channels, _number(fields, "sample_count")))

    coding, width = _coding(fields)
    if fields.get("channels_interleaved", "true") == "false" and channels > 1:
        raise BadAudio("its channels are not interleaved")
    stored = (file_size(file) - offset) // width
    frames = _number(fields, "sample_count", stored // max(channels, 1))
    if channels == 2 and frames == stored and "conversation_id" in fields:  # Switchboard's first release counts both
        frames //= 2
    return Pcm(file, offset, coding, AudioInfo(rate, channels, frames))


def read_header(file: IO[bytes]) -> tuple[int, dict[str, str]]:
    """The size in bytes of a `file`'s header, and its fields in lower case."""
    file.seek(0)
    opening = re.match(MAGIC + rb"\n *(\d+) *\n", file.read(32))
    if not opening or int(opening[1]) > MAX_HEADER:
        raise BadAudio(f"its SPHERE header does not start with its size, of at most {MAX_HEADER:,} bytes")
    file.seek(0)
    header, end, _ = file.read(int(opening[1])).lower().partition(b"end_head")
    if not end:
        raise BadAudio("its SPHERE header has no end_head")
    return int(opening[1]), {name.decode(): text.decode("latin-1").strip() for name, text in FIELD.findall(header)}


def _coding(fields: dict[str, str]) -> tuple[str, int]:
    """The coding as `Pcm` names it, and the bytes in a sample."""
    stated = fields.get("sample_coding", "pcm")
    coding = SPELLINGS.get(stated, stated)
    width = _number(fields, "sample_n_bytes", 1 if coding in G711 else 2)
    order = fields.get("sample_byte_format", "")
    if coding in G711 and width == 1:
        return coding, width
    if coding == "pcm" and width == 1 and "sample_coding" in fields:  # without the field, it may be mu-law
        return "i1", width
    if coding == "pcm" and width in (2, 4) and order in ("01", "10", "0123", "3210"):
        return f"{'<' if order[0] == '0' else '>'}i{width}", width
    raise BadAudio(
        f"its SPHERE header gives the coding '{stated[:40]}' with {width}-byte samples in the order "
        f"'{order[:40]}', which is not PCM, mu-law or A-law, and its data is not shorten"
    )


def _number(fields: dict[str, str], name: str, default: int | None = None) -> int:
    if name not in fields and default is not None:
        return default
    if not (number := re.fullmatch(r"([0-9]{1,15})(\.0*)?", fields.get(name, ""))):
        raise BadAudio(f"its SPHERE header has no whole number for {name}")
    return int(number[1])
