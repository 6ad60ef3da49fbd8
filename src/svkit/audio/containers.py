"""What a container promises. The decoders read what is there, and overlook a file that is cut short."""

import re
import struct
import zlib
from collections.abc import Callable
from typing import IO

from svkit.audio.pcm import UNKNOWN_SIZE, BadAudio, file_size

MAX_PARTS = 100_000
MAX_OGG_PAGE = 27 + 255 * 256
BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def check_container(file: IO[bytes], opening: bytes) -> bool:
    """Whether the `opening` bytes of the `file` are those of a known container. It is refused if it is cut short."""
    for signature, promise in PROMISES.items():
        if re.match(signature, opening, re.DOTALL):
            try:
                promised = promise(file)
            except (struct.error, IndexError):
                raise BadAudio("it is cut short in its header") from None
            if (held := file_size(file)) < promised:
                raise BadAudio(f"it is cut short, with {held:,} of at least {promised:,} bytes")
            return True
    return False


def is_plain_ogg(file: IO[bytes]) -> bool:
    """Whether an Ogg `file` is one stream with a marked end. Phones leave the mark out, and radio chains streams."""
    last = _last_ogg_page(file)[1]
    return bool(last[5] & 4) and last[14:18] == _read(file, 14, 4)


def check_ogg(file: IO[bytes]) -> None:
    """Refuse a `file` that is Ogg and has a page that fails its checksum. The decoders would leave that page out."""
    if _read(file, 0, 4) != b"OggS":
        return
    place, has_ended = 0, False
    while len(head := _read(file, place, 27 + 255)) >= 27 and head.startswith(b"OggS"):
        page = _read(file, place, 27 + head[26] + sum(head[27 : 27 + head[26]])).translate(BITS_REVERSED)
        # Ogg's checksum is zlib's, with the bits in the other order and with no inversion.
        if zlib.crc32(page[:22] + bytes(4) + page[26:], 0xFFFFFFFF) ^ 0xFFFFFFFF != int.from_bytes(page[22:26]):
            break
        place, has_ended = place + len(page), bool(head[5] & 4)
    if head and (not has_ended or _last_ogg_page(file)[0] >= place):  # a tag may follow the end
        raise BadAudio(f"it is damaged from byte {place:,} on")


def _read(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _number(file: IO[bytes], offset: int, layout: str) -> int:
    return int(struct.unpack(layout, _read(file, offset, struct.calcsize(layout)))[0])


def _known(size: int) -> int:
    """A program that writes to a pipe gives 0, or a huge number."""
    return size if size < UNKNOWN_SIZE else 0


def _last_ogg_page(file: IO[bytes]) -> tuple[int, bytes]:
    start = max(file_size(file) - MAX_OGG_PAGE, 0)
    tail = _read(file, start, MAX_OGG_PAGE)
    place = tail.rfind(b"OggS")
    return (start + place, tail[place:]) if place >= 0 else (0, bytes(27))


def _ogg(file: IO[bytes]) -> int:
    start, page = _last_ogg_page(file)
    segments = page[26] if len(page) > 26 else 0
    return start + 27 + segments + sum(page[27 : 27 + segments])


def _mp4(file: IO[bytes]) -> int:
    """The end of the last box. Phones add data of their own after it, which is no box; but not after fragments."""
    end, size, has_fragments = 0, file_size(file), False
    for _ in range(MAX_PARTS):
        if end + 8 > size or not re.fullmatch(rb"[a-z ]{4}", name := _read(file, end + 4, 4)):
            break
        length = _number(file, end, ">I")
        length = _number(file, end + 8, ">Q") if length == 1 else length
        if length < 8 or (end + length > size and name not in (b"mdat", b"moov", b"moof")):
            break
        end, has_fragments = end + length, has_fragments or name == b"moof"
    else:
        return end
    if has_fragments and end + 8 <= size and not name.isalnum():
        raise BadAudio(f"it is damaged from byte {end:,} on")
    return end


def _matroska(file: IO[bytes]) -> int:
    """Its size is a number of varying width, with all bits set in a browser's recording."""
    if (start := _read(file, 0, 256).find(b"\x18\x53\x80\x67") + 4) < 4:
        return 0
    width = 9 - _number(file, start, "B").bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(_read(file, start, width)) & unknown
    return 0 if size == unknown else start + width + size


def _caf(file: IO[bytes]) -> int:
    end, size = 8, file_size(file)
    for _ in range(MAX_PARTS):
        if end + 12 > size or (length := _number(file, end + 4, ">q")) < 0:
            break
        end += 12 + length
    return end


def _asf(file: IO[bytes]) -> int:
    start = _read(file, 0, 1 << 16).find(ASF_FILE_PROPERTIES)
    is_live = start < 0 or _number(file, start + 88, "<I") & 1
    return 0 if is_live else _number(file, start + 40, "<Q")


def mp3_size(file: IO[bytes]) -> int:
    """The bytes that an MP3 `file` has by its first frame, which follows any ID3 tag; or 0."""
    tag = _read(file, 0, 10)
    start = 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1])) if tag.startswith(b"ID3") else 0
    stated = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", _read(file, start, 64), re.DOTALL)
    return int.from_bytes(stated[1]) * 99 // 100 if stated else 0  # encoders disagree on whether tags count


PROMISES: dict[bytes, Callable[[IO[bytes]], int]] = {
    rb"OggS": _ogg,
    rb"....(ftyp|moov|mdat)|\0\0..(wide|free|styp)": _mp4,
    rb"\x1a\x45\xdf\xa3": _matroska,
    rb"ID3[\x02-\x04]": mp3_size,
    rb"caff": _caf,
    rb"\x30\x26\xb2\x75\x8e\x66": _asf,
    rb"(FORM....(AIF|8SVX|16SV)|RIFX)": lambda file: _known(_number(file, 4, ">I")),
    rb"RIFF....(AVI |QLCM)": lambda file: _known(_number(file, 4, "<I")),
    rb"riff\x2e\x91": lambda file: _known(_number(file, 16, "<Q")),
    rb"\.snd": lambda file: _number(file, 4, ">I") + _known(_number(file, 8, ">I")),
    rb"fLaC|#!AMR|wvpk|TTA1|MAC .[\x0e-\x10]|tBaK|FLV\x01|\.RMF|ajkg|MPCK|dns\.|Creative Voi": lambda file: 0,
}
