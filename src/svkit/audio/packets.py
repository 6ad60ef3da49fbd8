"""What the packets of a file show without being decoded: how long its sound is, and whether a part of it is lost.

FFmpeg passes over what it cannot read, and says nothing. A loss shows as time that is missing where bytes belong to no
packet. Either alone is ordinary: a recorder pauses, and a file has tags and an index.
"""

import math
from collections.abc import Iterator
from typing import Any

import av

from svkit.audio.pcm import BadAudio
from svkit.threads import attended

JITTER = 0.1  # seconds by which the times in a sound file may be off
SLACK = 1.0  # and by which the length that it states may be
LONGEST_PAUSE = 3600.0  # a longer jump of the times is a new clock
HEADERS = 300  # bytes that a container may put between two packets
TRAILER = 0.01  # the share of a file that an index or padding may take at its end
BARE = ("aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "wav")  # they have no times, so FFmpeg counts the packets
STATE_LENGTH = ("asf", "avi", "flac", "flv", "matroska", "nut", "rm", "tta", "wv")
STATE_NO_SIZE = ("flv", "rm")  # so only their length shows a cut
# Bytes between the frames of these codecs become part of a packet: of its start in MPEG, and else of its end.
MPEG, MPEG_SYNC, STEADY_SIZE = ("mp1", "mp2", "mp3"), 0xFF, ("ac3", "eac3", "dts")
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")  # they stand between files that were joined


class Ledger:
    """The times and the bytes of a `container` of some `size`, while the packets of its sound `stream` are read."""

    def __init__(self, container: Any, stream: Any, size: int) -> None:
        self._container, self._stream, self._size = container, stream, size
        self.format = container.format.name.partition(",")[0]
        self.count, self.last = 0, av.Packet()
        self._held = 0  # bytes in the packets of all streams
        self._passed = 0  # bytes that were in none
        self._stray = 0  # the part of those that no time accounts for yet
        self._first = self._end = self._ticks = self._paused = 0  # in the stream's unit of time
        self._others_end = 0.0
        self._gaps: list[tuple[float, int]] = []  # the missing seconds, and the stray bytes there

    def packets(self) -> Iterator[av.Packet]:
        index, unit = self._stream.index, float(self._stream.time_base)
        codec, in_tag = self._stream.codec_context.name.removesuffix("float"), False
        keeps_times = self.format not in (*BARE, "avi")
        for packet in attended(self._container.demux()):
            if not (size := packet.size):
                continue
            if packet.pos is not None and (stray := packet.pos - self._held - self._passed) > 0:
                self._passed, self._stray = self._passed + stray, self._stray + (stray if stray > HEADERS else 0)
            if packet.stream_index != index:
                self._held += size
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._others_end = max(self._others_end, end)
                continue
            if codec in MPEG:
                is_junk = memoryview(packet)[0] != MPEG_SYNC
            else:
                is_junk = codec in STEADY_SIZE and size > 2 * self.last.size > 0
            in_tag = is_junk and (in_tag or bytes(packet).startswith(TAGS))
            self._held += size if in_tag or not is_junk else 0
            self._time(packet, unit)
            self._stray = 0 if keeps_times or not self.count else self._stray
            self.count, self.last = self.count + 1, packet
            yield packet

    def seconds(self) -> float:
        """The length of the sound with its pauses, once all the packets are read; 0 if they state no times."""
        ticks, stream = self._ticks + self._paused, self._stream
        if self._has_mp3_header and abs(ticks - stream.duration) * stream.time_base < 0.25:
            ticks = stream.duration  # without the encoder's padding
        elif ticks < (span := self._end - self._first) < (1.1 * ticks or math.inf):  # Matroska rounds lengths down
            ticks = span
        return float(ticks * stream.time_base)

    def check(self, seconds: float) -> None:
        """Refuse a file that has lost a part. Its sound has these `seconds`."""
        stream, stated = self._stream, (self._container.duration or 0) / av.time_base
        end = float(self._end * stream.time_base)
        if self.format == "avi":  # each of its streams has a length
            stated = float(stream.frames * stream.time_base)
        else:
            if self.format == "matroska":  # the picture may go on after a loss that took the end of the sound
                self._gaps.append((self._others_end - end, self._stray))
            end = max(end, self._others_end)
        missing = stated - end if stated and (self.format in STATE_LENGTH or self._has_mp3_header) else -math.inf
        if self.format in STATE_NO_SIZE and missing > SLACK:
            raise BadAudio(f"it is damaged or cut short, with {end:.1f} of its {stated:.1f} s")
        stray = self._size - self._held - self._passed
        if missing < -SLACK:  # no length is stated, or only that of a first part
            missing, stray = math.inf, max(stray - round(TRAILER * self._size), 0)
        elif self.format == "avi" and missing < SLACK:  # its header is rough, and its index large
            stray = 0
        for gap, lost in [*self._gaps, (missing, self._stray + stray)]:
            if (gone := min(gap, lost * seconds / max(self._held, 1))) > JITTER:
                raise BadAudio(f"it is damaged: about {gone:.1f} s of it cannot be read")

    def _time(self, packet: av.Packet, unit: float) -> None:
        start, length = self._end if packet.pts is None else packet.pts, packet.duration or 0
        gap = (start - self._end) * unit
        if not self.count:
            self._first = start
            if self.format in STATE_LENGTH and not self._others_end:  # their clock starts at 0
                self._gaps.append((gap, self._stray - (self._stream.codec_context.extradata_size or 0)))
        elif gap > JITTER and self._ticks:
            self._gaps.append((gap, self._stray))
            self._paused += start - self._end if gap <= LONGEST_PAUSE else 0
        self._ticks, self._end = self._ticks + length, start + length

    @property
    def _has_mp3_header(self) -> bool:
        return bool(self.format == "mp3" and self._stream.start_time and self._stream.duration)
