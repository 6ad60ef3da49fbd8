"""The formats that FFmpeg decodes, through PyAV: MP3, M4A, WebM, AMR, the sound of a video, and more."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby, islice
from types import SimpleNamespace
from typing import IO, Any, cast

import av
import numpy as np

from svkit.audio.decoded import Decoded
from svkit.audio.packets import JITTER, LONGEST_PAUSE, Ledger
from svkit.audio.pcm import AudioInfo, BadAudio, NotAudio, file_size, from_floats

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
WHOLE_PACKETS = ("aac", "ac3", "amr", "eac3")  # these formats have no size, so only a broken last packet shows a cut
ENDLESS = ("wav", "au", "w64", "mp3", "mpegts")  # these need not say where their last packet ends
# These decoders take a packet of zeros for sound. And they refuse AMR's kinds of frame for 20 ms without speech.
PAUSES = {"amrnb": (8, 15), "amrwb": (9, 14, 15), "opus": ()}
AMR_SECONDS = 0.02


class Ffmpeg(Decoded):
    """The first sound track of a `file`. Its `info` may be some milliseconds off, since nothing is decoded for it.

    Args:
        file: It is read by its content alone.
        cleanup: Removes what is made for it.
        is_known: Whether it starts as a known container does. If not, a file that fails is NotAudio.
    """

    seekable = False

    def __init__(self, file: IO[bytes], cleanup: ExitStack, is_known: bool) -> None:
        self.file, self.cleanup = file, cleanup
        try:
            self.info = self._survey(is_known).checked()
        except BadAudio as error:
            if is_known or isinstance(error, Incomplete):
                raise
            raise NotAudio("it is not audio in any known format") from None

    def decode(self, start: int, stop: int) -> Iterator[np.ndarray]:
        left = stop if stop < self.info.frames else np.inf
        with self._opened() as (container, stream):
            for block in self._converted(_with_pauses(_frames(container.demux(stream), stream))):
                yield from_floats(block[: min(left, len(block))])
                if (left := left - len(block)) <= 0:
                    return

    def _converted(self, pieces: Iterator[av.AudioFrame | float]) -> Iterator[np.ndarray]:
        """In joined files the rate and the channels may change on the way."""
        layout = av.AudioLayout(self._layout)
        for kind, run in groupby(pieces, _kind):
            if kind is None:
                samples = round(sum(run) * self.info.rate)  # type: ignore[arg-type]
                for done in range(0, samples, BLOCK):
                    yield np.zeros((min(BLOCK, samples - done), self.info.channels), np.float32)
                continue
            converter = av.AudioResampler("flt", layout, self.info.rate, BLOCK)
            for frame in cast(Iterator[av.AudioFrame], run):
                frame.pts = None  # they may jump, which the converter refuses
                yield from (self._array(block) for block in converter.resample(frame))
            yield from (self._array(block) for block in converter.resample(None))

    def _array(self, block: Any) -> np.ndarray:
        values = np.frombuffer(block.planes[0], np.float32, block.samples * self.info.channels)
        return values.reshape(-1, self.info.channels)

    def _survey(self, is_known: bool) -> AudioInfo:
        """The decoder knows the rate and the channels better than the header does."""
        size = file_size(self.file)
        with self._opened() as (container, stream):
            ledger = Ledger(container, stream, size)
            packets = ledger.packets()
            # A video that was trimmed starts with any number of packets that give no samples.
            opening = _frames(packets if is_known else islice(packets, GLANCE), stream)
            frames = list(islice((own for own in opening if isinstance(own, av.AudioFrame)), GLANCE))
            is_steady = len(frames) > GLANCE // 2 and len({(f.rate, f.layout.name) for f in frames[1:]}) == 1
            if not (frames and (is_known or is_steady)):
                raise BadAudio("it has no samples, or is damaged or cut short")
            self._layout, rate = frames[-1].layout.name, frames[-1].rate
            if ledger.format == "mov" and stream.duration:  # its index leaves no room for a loss
                seconds = float(stream.duration * stream.time_base)
            else:
                deque(packets, 0)
                # Where packets do not state their length, the first ones show it.
                seconds = ledger.seconds() or ledger.count * frames[-1].samples / rate
                _check_whole(ledger, stream, seconds)
            return AudioInfo(rate, frames[-1].layout.nb_channels, round(seconds * rate))

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        self.file.seek(0)
        nameless = SimpleNamespace(read=self.file.read, seek=self._seek, tell=self.file.tell)
        try:
            with av.open(nameless, "r", container_options=LIMITS, **ANY_TAGS) as container:
                if not container.streams.audio:
                    raise NotAudio("it has no sound track")
                stream = container.streams.audio[0]
                if stream.codec_context is None:
                    raise BadAudio("FFmpeg has no decoder for its sound")
                stream.codec_context.thread_count = 1
                if not stream.codec_context.codec.lossy or stream.codec_context.name == "wavpack":
                    stream.codec_context.options = {"err_detect": "crccheck+explode"}
                yield container, stream
        except (av.FFmpegError, ValueError, IndexError):  # the last, if a new stream seems to begin on the way
            raise BadAudio("it is damaged or cut short, or in a coding that FFmpeg cannot read") from None

    def _seek(self, offset: int, whence: int) -> int:
        """A damaged header may point anywhere, and PyAV would print the exception."""
        with suppress(OSError, ValueError, OverflowError):
            return self.file.seek(offset, whence)
        return -1


class Incomplete(BadAudio):
    """The file is surely audio, though no signature may say so."""


def _check_whole(ledger: Ledger, stream: Any, seconds: float) -> None:
    try:
        ledger.check(seconds)
    except BadAudio as error:
        raise Incomplete(*error.args) from None
    if ledger.last.is_corrupt and ledger.format not in ENDLESS:
        raise Incomplete("it is cut short")
    if ledger.format in WHOLE_PACKETS and _decoded(ledger.last, stream.codec_context) is None:
        raise Incomplete("it is cut short")


def _decoded(packet: Any, decoder: Any) -> list[av.AudioFrame | float] | None:
    """The frames of a `packet`, or its seconds of silence; nothing if it is damaged."""
    if packet.size and (pauses := PAUSES.get(decoder.name)) is not None:
        if not any(content := memoryview(packet)):
            return None
        if content[0] >> 3 in pauses:
            return [AMR_SECONDS]
    try:
        return list(packet.decode())
    except av.FFmpegError:
        return None


def _frames(packets: Iterator[av.Packet], stream: Any) -> Iterator[av.AudioFrame | float | None]:
    """None for a packet that does not decode. Sound files of lossy formats have a few, such as a phone's first."""
    decoder, failed, count = stream.codec_context, 0, 0
    for packet in packets:
        frames, count = _decoded(packet, decoder), count + 1
        failed += frames is None
        yield from [None] if frames is None else frames
    if failed > (2 + count // 200 if decoder.codec.lossy and decoder.name != "wavpack" else 0):
        raise BadAudio(f"it is damaged: {failed:,} of its {count:,} packets cannot be decoded")


def _with_pauses(pieces: Iterator[av.AudioFrame | float | None]) -> Iterator[av.AudioFrame | float]:
    """Seconds of silence stand for a pause in the times and for a packet that failed, so that later times are right."""
    end, least = math.nan, JITTER
    for piece in pieces:
        if piece is None:
            least = 0
            continue
        if isinstance(piece, float):
            end += piece
        else:
            start = end if piece.time is None else piece.time
            if least < start - end <= LONGEST_PAUSE:
                yield start - end
            elif abs(start - end) <= JITTER:
                start = end  # so that small losses add up
            end, least = start + piece.samples / piece.rate, JITTER
        yield piece


def _kind(piece: av.AudioFrame | float) -> tuple[int, int, str] | None:
    return None if isinstance(piece, float) else (piece.rate, piece.layout.nb_channels, piece.format.name)
