"""Opening what a line of wav.scp names: a file, a place in a Kaldi archive, or a command. The content decides."""

import io
import os
import re
import signal
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO

from svkit.audio import sphere, wav
from svkit.audio.containers import check_container, is_plain_ogg, mp3_size
from svkit.audio.pcm import AudioInfo, BadAudio, NotAudio, Pcm, Sound, file_size
from svkit.errors import UnreadableAudio
from svkit.lists.datadir import file_and_offset

RAW_RATE = 8000
MPEG_FRAME = re.compile(rb"\xff[\xe0-\xff]")
# How MPEG, AAC, AC-3, DTS and broadcast streams start. So may G.711, by chance.
BARE_STREAM = re.compile(rb"\xff[\xe0-\xfd]|\x0b\x77|\x7f\xfe\x80\x01|\x47\x40|\0\0\x01\xba|\x56[\xe0-\xff]")
PIPE_CLOSED = 128 + signal.SIGPIPE


class NoAudioFile(UnreadableAudio):
    """The file is of another kind, as opposed to audio that is damaged."""


class FailedCommand(Exception):
    """What a command of wav.scp said."""


class Naming:
    """A context that turns the faults of a `source` into messages that name it, and its `recording`."""

    def __init__(self, source: str, recording: str = "") -> None:
        self.source, self.recording = source, recording

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            return
        name = f"'{self.recording}' ({self.source})" if self.recording not in ("", self.source) else self.source
        if isinstance(error, FailedCommand):
            raise UnreadableAudio(f"{name}: {error}") from None
        if isinstance(error, NotAudio):
            raise NoAudioFile(f"{name}: {error}.") from None
        if isinstance(error, BadAudio):
            raise UnreadableAudio(f"{name}: {error}. Copy or convert it again from its source.") from None
        if isinstance(error, OSError):
            raise UnreadableAudio(f"{name}: {error.strerror or error}. Check the path and the permissions.") from None


@contextmanager
def open_audio(source: str, raw: str = "none", recording: str = "", content: bytes | None = None) -> Iterator[Sound]:
    """The audio of a source. Whatever goes wrong with it is UnreadableAudio.

    Args:
        source: A path, `ARCHIVE:OFFSET`, or a command that ends in '|'.
        raw: The coding of a file in no known format: 'alaw', 'ulaw' or 'none'.
        recording: Its id, for messages.
        content: The file's bytes, if they are in memory. The source is then only its name.
    """
    with Naming(source, recording), _open(source) if content is None else io.BytesIO(content) as file:
        if sound := wav.usual_wav(file):
            yield sound
        else:
            with ExitStack() as cleanup:
                yield _recognise(file, raw, cleanup)


def _recognise(file: IO[bytes], raw: str, cleanup: ExitStack) -> Sound:
    file.seek(0)
    opening = file.read(16)
    if not opening:
        raise NotAudio("it is empty")
    if opening.startswith(sphere.MAGIC):
        return sphere.open_sphere(file)
    if opening.startswith(wav.SIGNATURES) and opening[8:12] == b"WAVE":
        header = wav.Wav.read(file)
        return header.uncompressed() or _decoder(file, cleanup, True, header.tag in wav.MPEG, header.most_frames)
    is_mpeg = opening.startswith(b"ID3") or bool(MPEG_FRAME.match(opening))
    if check_container(file, opening):
        return _decoder(file, cleanup, True, is_mpeg or (opening.startswith(b"OggS") and not is_plain_ogg(file)))
    if is_mpeg and file_size(file) < mp3_size(file):
        raise BadAudio("it is cut short")
    if raw == "none" or BARE_STREAM.match(opening):
        with suppress(NotAudio):
            return _decoder(file, cleanup, False, is_mpeg)
    if raw == "none":
        raise NotAudio("it is not audio in any known format. Only if it is A-law or mu-law with no header, give --raw")
    return Pcm(file, 0, raw, AudioInfo(RAW_RATE, 1, file_size(file)))


def _decoder(file: IO[bytes], cleanup: ExitStack, is_known: bool, needs_ffmpeg: bool, most: int = 1 << 62) -> Sound:
    """libsndfile is the quicker to load and can seek. But it misjudges the length of MP3, and prints to stderr."""
    if not needs_ffmpeg:
        from svkit.audio.sndfile import Sndfile

        with suppress(NotAudio):
            return Sndfile(file, cleanup, most)
    from svkit.audio.ffmpeg import Ffmpeg

    return Ffmpeg(file, cleanup, is_known)


def _open(source: str) -> AbstractContextManager[IO[bytes]]:
    if source.endswith("|"):
        return _run(source)
    path, offset = file_and_offset(source)
    mode = os.stat(path).st_mode  # noqa: PTH116 (building a Path costs more than the call)
    if not stat.S_ISREG(mode):  # opening a named pipe would hang
        raise NotAudio("it is a folder, where a file is needed" if stat.S_ISDIR(mode) else "it is not a regular file")
    file = io.FileIO(path)  # unbuffered, because libsndfile shares the descriptor
    if offset is None:
        return file
    with file:
        file.seek(offset)
        if not (opening := file.read(8)).startswith(b"RIFF"):
            raise BadAudio(f"the archive has no WAV at byte {offset:,}")
        size = min(int.from_bytes(opening[4:], "little"), file_size(file) - offset)
        file.seek(offset)
        return io.BytesIO(file.read(8 + size))


@contextmanager
def _run(source: str) -> Iterator[IO[bytes]]:
    """A command of the pipe may fail only because a later one, such as `sox trim`, needed no more of it."""
    script = f"{source[:-1]}\n" + r'printf "\n%s" "${PIPESTATUS[*]}" >&2'
    with tempfile.TemporaryFile(buffering=0) as output:
        command = ["bash", "-o", "pipefail", "-c", script]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
        said, statuses = done.stderr.decode(errors="replace"), [done.returncode]
        if not done.returncode and (ending := re.search(r"\n([\d ]+)\Z", said)):
            said, statuses = said[: ending.start()], [int(word) for word in ending[1].split()]
        judged = statuses[-1:] if "broken pipe" in said.lower() else statuses  # ffmpeg says so, and exits by itself
        if failed := [status for status in judged if status not in (0, PIPE_CLOSED)]:
            raise FailedCommand(
                f"the command failed with exit status {failed[-1]}, and said: {said.strip()[-1000:] or 'nothing'}"
            )
        output.seek(0)
        yield output
