"""The formats that FFmpeg decodes, through PyAV: MP3, M4A, WebM, AMR, the sound of a video, and more."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby, islice
from types import SimpleNamespace
from typing import IO, Any

import av
import numpy as np

from svkit.audio.decoded import Decoded
from svkit.audio.pcm import AudioInfo, BadAudio, NotAudio, from_floats

# No playlist is among these formats, and with no protocol nothing can open another file or an address.
LIMITS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,codec2,dsf,dss,dts,dv,eac3,flac,flv,gsm,iff,ilbc,loas,"
    "matroska,mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nut,ogg,oma,qcp,rm,shn,tak,truehd,tta,voc,w64,wav,wtv,wv",
    "protocol_whitelist": "none",
}
# Before version 19, PyAV refuses a file whose tags are not UTF-8, unless it is told not to.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
BLOCK = 1 << 15  # samples in each channel
GLANCE = 8  # packets that must decode, where no signature says that a file is audio
BARE_PACKETS = ("aac", "amr")  # these formats have no size, so only a broken last packet shows a cut


class Ffmpeg(Decoded):
    """The first sound track of a `file`. Its `info` may be some milliseconds off, since nothing is decoded for it.

    Args:
        file: It is read by its content alone.
        cleanup: Removes what is made for it.
        is_known: Whether it starts as a known container does. If not, a file that fails is NotAudio.
    """

    seekable = False

    def __init__(self, file: IO[bytes], cleanup: ExitStack, is_known: bool) -> None:
        self._file, self.cleanup = file, cleanup
        try:
            self.info = self._survey(is_known).checked()
        except BadAudio as error:
            if is_known or isinstance(error, CutShort):
                raise
            raise NotAudio("it is not audio in any known format") from None

    def decode(self, start: int, stop: int) -> Iterator[np.ndarray]:
        left = stop if stop < self.info.frames else np.inf
        with self._opened() as (container, stream):
            for block in self._converted(_frames(container.demux(stream), stream)):
                yield from_floats(block[: min(left, len(block))])
                if (left := left - len(block)) <= 0:
                    return

    def _converted(self, frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
        """In joined files the rate and the channels may change on the way."""
        layout = av.AudioLayout(self._layout)
        for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.nb_channels, frame.format.name)):
            converter = av.AudioResampler("flt", layout, self.info.rate, BLOCK)
            for frame in run:
                frame.pts = None  # a gap in the times is not filled with silence
                yield from (self._array(block) for block in converter.resample(frame))
            yield from (self._array(block) for block in converter.resample(None))

    def _array(self, block: Any) -> np.ndarray:
        values = np.frombuffer(block.planes[0], np.float32, block.samples * self.info.channels)
        return values.reshape(-1, self.info.channels)

    def _survey(self, is_known: bool) -> AudioInfo:
        """The decoder knows the rate and the channels better than the header does."""
        with self._opened() as (container, stream):
            packets = (packet for packet in container.demux(stream) if packet.size)
            opening = list(islice(packets, GLANCE))
            frames = list(_frames(iter(opening), stream))
            is_steady = len(frames) > GLANCE // 2 and len({(f.rate, f.layout.name) for f in frames[1:]}) == 1
            if not (frames and (is_known or is_steady)):
                raise BadAudio("it has no samples, or is cut short")
            self._layout, rate = frames[-1].layout.name, frames[-1].rate
            is_indexed = container.format.name.startswith("mov") and stream.duration
            ticks = stream.duration if is_indexed else _ticks(opening, packets, container.format.name, stream)
            # Where packets do not state their length, the first ones show it.
            seconds = ticks * stream.time_base or sum(1 for _ in self._packets()) * frames[-1].samples / rate
            return AudioInfo(rate, frames[-1].layout.nb_channels, round(seconds * rate))

    def _packets(self) -> Iterator[av.Packet]:
        with self._opened() as (container, stream):
            yield from container.demux(stream)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        self._file.seek(0)
        nameless = SimpleNamespace(read=self._file.read, seek=self._seek, tell=self._file.tell)
        try:
            with av.open(nameless, "r", container_options=LIMITS, **ANY_TAGS) as container:
                if not container.streams.audio:
                    raise NotAudio("it has no sound track")
                stream = container.streams.audio[0]
                if stream.codec_context is None:
                    raise BadAudio("FFmpeg has no decoder for its sound")
                stream.codec_context.thread_count = 1
                yield container, stream
        except (av.FFmpegError, ValueError, IndexError):  # the last, if a new stream seems to begin on the way
            raise BadAudio("it is damaged or cut short, or in a coding that FFmpeg cannot read") from None

    def _seek(self, offset: int, whence: int) -> int:
        """A damaged header may point anywhere, and PyAV would print the exception."""
        with suppress(OSError, ValueError, OverflowError):
            return self._file.seek(offset, whence)
        return -1


class CutShort(BadAudio):
    def __init__(self) -> None:
        super().__init__("it is cut short")


def _ticks(opening: list[av.Packet], others: Iterator[av.Packet], container: str, stream: Any) -> int:
    """The length of all packets, in the stream's unit of time. The last one must be whole."""
    ticks, last = sum(packet.duration or 0 for packet in opening), opening[-1]
    for last in others:
        ticks += last.duration or 0
    if last.is_corrupt and container not in ("wav", "au", "w64", "mp3", "mpegts"):  # these do not say where it ends
        raise CutShort
    if container in BARE_PACKETS:
        try:
            last.decode()
        except av.FFmpegError:
            raise CutShort from None
    if container == "mp3" and stream.start_time and abs(ticks - (stream.duration or 0)) * stream.time_base < 0.25:
        return int(stream.duration)  # without the encoder's padding
    span = (last.pts or 0) + (last.duration or 0) - (opening[0].pts or 0)
    return span if ticks < span < 1.1 * ticks else ticks  # Matroska rounds each length down to a millisecond


def _frames(packets: Iterator[av.Packet], stream: Any) -> Iterator[av.AudioFrame]:
    """Sound files of lossy formats have a few packets that do not decode, such as a tag or a phone's first."""
    codec, failed, count = stream.codec_context.codec, 0, 0
    for packet in packets:
        count += 1
        try:
            yield from packet.decode()
        except av.FFmpegError:
            failed += 1
    if failed > (2 + count // 200 if codec.lossy else 0):
        raise BadAudio(f"it is damaged: {failed:,} of its {count:,} packets cannot be decoded")
