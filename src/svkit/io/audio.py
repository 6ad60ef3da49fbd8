"""Audio: recognising a file by its content, checking a data directory's files, and reading utterances."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np

from svkit.errors import UserError, counted
from svkit.io import sphere
from svkit.io.datadir import CHANNELS, DataDir, Utterance
from svkit.io.pcm import AudioInfo, BadAudio, NotAudio, Pcm, Sound, file_size
from svkit.io.wav import open_wav

MAX_SAMPLES = 1 << 27  # in one utterance, once resampled: 4.6 hours at 8 kHz
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
RAW_RATE = 8000
SHOWN = 5


class FailedCommand(Exception):
    """What a command of wav.scp said."""


class NoAudioFile(UserError):
    """The file is of another kind, as opposed to audio that is damaged."""


@dataclass(frozen=True)
class AudioOptions:
    """How to read. The fields are the extract-features settings of the same names."""

    sample_rate: int = 8000
    channel: str = "none"  # for utterances that name none: a key of CHANNELS, or 'mix'
    raw: str = "none"  # the coding of files without a header: 'alaw' or 'ulaw'
    speed: float = 1.0
    upsample: bool = False  # or else a lower rate is refused


@dataclass(frozen=True)
class Survey:
    """What the headers say of each utterance. A command's length and rate are unknown, and given as 0."""

    seconds: np.ndarray
    rates: np.ndarray
    seekable: np.ndarray  # whether a part can be read without decoding the whole


def probe(path: Path | str, raw: str = "none") -> AudioInfo:
    """A file's rate, channels and length, from its header. A file that is unreadable or cut short is a UserError."""
    with open_audio(str(path), raw) as sound:
        sound.check_end()
        return sound.info


def check_audio(data: DataDir, options: AudioOptions | None = None, *, allow_pipes: bool = False) -> Survey:
    """Refuse, by name, every utterance whose header shows that it cannot be read. No command is run."""
    options, utterances = options or AudioOptions(), data.utterances
    if not allow_pipes and (piped := next((u for u in utterances if u.is_pipe), None)):
        raise UserError(
            f"{data.path / 'wav.scp'}: '{piped.recording}' is a shell command: {piped.source[:200]} "
            "If you trust the list, give --allow-pipes."
        )
    survey = Survey(*(np.zeros(len(utterances), kind) for kind in (float, int, bool)))
    problems = []
    by_source: dict[Hashable, list[int]] = {}
    for row, utterance in enumerate(utterances):
        if not utterance.is_pipe:
            by_source.setdefault(_source(utterance), []).append(row)
    for rows in by_source.values():
        try:
            with _sound_of(utterances[rows[0]], options) as sound:
                sound.check_end()
                for row in rows:
                    start, stop, _ = _locate(utterances[row], sound.info, options)
                    survey.seconds[row], survey.rates[row] = (stop - start) / sound.info.rate, sound.info.rate
                    survey.seekable[row] = sound.seekable
        except UserError as error:
            problems.append(f"\n  {error}")
    if problems:
        more = f"\n  and {len(problems) - SHOWN:,} more." if len(problems) > SHOWN else ""
        raise UserError(
            f"{data.path / 'wav.scp'}: {counted(len(problems), 'audio file')} cannot be used:"
            f"{''.join(problems[:SHOWN])}{more}"
        )
    return survey


def read_utterances(utterances: Sequence[Utterance], options: AudioOptions) -> Iterator[np.ndarray]:
    """The samples of each of the `utterances`: one channel, in the range of 16-bit integers, as `options` say."""
    for blocks in read_blocks(utterances, options):
        parts = list(blocks)
        yield parts[0] if len(parts) == 1 else np.concatenate(parts or [np.zeros(0, np.float32)])


def read_blocks(utterances: Sequence[Utterance], options: AudioOptions) -> Iterator[Iterator[np.ndarray]]:
    """The same, each as a stream of blocks. Finish with one before asking for the next, which may share its file."""
    for _, group in groupby(utterances, key=_source):
        members = list(group)
        with _sound_of(members[0], options) as sound:
            yield from (_mono_blocks(sound, utterance, options) for utterance in members)


def _mono_blocks(sound: Sound, utterance: Utterance, options: AudioOptions) -> Iterator[np.ndarray]:
    with _naming(utterance.source, utterance.recording):
        blocks = sound.blocks(*_locate(utterance, sound.info, options))
        mono = (block[:, 0] if block.shape[1] == 1 else block.mean(1, np.float32) for block in blocks)
        yield from _resampled(mono, sound.info.rate * options.speed, options.sample_rate)


@contextmanager
def open_audio(source: str, raw: str = "none", recording: str = "") -> Iterator[Sound]:
    """A file, or what a command that ends in '|' writes. Whatever goes wrong with it is a UserError."""
    with _naming(source, recording), ExitStack() as cleanup:
        file = cleanup.enter_context(_run(source) if source.endswith("|") else _open(source))
        yield _recognise(file, raw, cleanup)


@contextmanager
def _naming(source: str, recording: str) -> Iterator[None]:
    name = f"'{recording}' ({source})" if recording and recording != source else source
    try:
        yield
    except FailedCommand as error:
        raise UserError(f"{name}: {error}") from None
    except BadAudio as error:
        kind = NoAudioFile if isinstance(error, NotAudio) else UserError
        raise kind(f"{name}: {error}. Copy or convert it again, or leave it out.") from None
    except OSError as error:
        raise UserError(f"{name}: {error.strerror or error}. Check the path and the permissions.") from None


def _source(utterance: Utterance) -> Hashable:
    return utterance.samples or utterance.source


def _sound_of(utterance: Utterance, options: AudioOptions) -> AbstractContextManager[Sound]:
    if utterance.samples:
        return nullcontext(utterance.samples)
    return open_audio(utterance.source, options.raw, utterance.recording)


def _open(path: str) -> IO[bytes]:
    if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116 (opening a named pipe would hang)
        raise NotAudio("it is not a regular file")
    return open(path, "rb", buffering=0)  # noqa: PTH123 (unbuffered, because libsndfile shares the descriptor)


def _recognise(file: IO[bytes], raw: str, cleanup: ExitStack) -> Sound:
    opening = file.read(12)
    if not opening:
        raise NotAudio("it is empty")
    if opening.startswith(sphere.MAGIC):
        return sphere.open_sphere(file)
    if opening.startswith(b"RIFF") and opening.endswith(b"WAVE"):
        if sound := open_wav(file):
            return sound
    elif raw != "none" and not opening.startswith((b"fLaC", b"OggS", b"FORM", b".snd", b"ID3")):
        return Pcm(file, 0, raw, AudioInfo(RAW_RATE, 1, file_size(file)))
    from svkit.io.sndfile import Sndfile

    return Sndfile(file, cleanup)


@contextmanager
def _run(source: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile(buffering=0) as output:
        command = ["bash", "-o", "pipefail", "-c", source[:-1]]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-1000:] or "nothing"
            raise FailedCommand(f"the command failed with exit status {done.returncode}, and said: {said}")
        output.seek(0)
        yield output


def _locate(utterance: Utterance, info: AudioInfo, options: AudioOptions) -> tuple[int, int, slice]:
    """The utterance's first sample, the one after its last, and the channels to average."""

    def refuse(problem: str) -> UserError:
        return UserError(f"'{utterance.id}' ({utterance.source}): {problem}.")

    if info.rate < options.sample_rate and not options.upsample:
        raise refuse(f"its rate is {info.rate} Hz, below {options.sample_rate} Hz. Lower sample-rate, or leave it out")
    length = info.frames / info.rate
    end = length if utterance.end is None else utterance.end
    if end > length + MAX_OVERSHOOT or 0 < utterance.start >= length:
        raise refuse(f"the segment from {utterance.start:g} to {end:g} s passes the end, at {length:g} s. Mend it")
    if end - utterance.start > (most := MAX_SAMPLES / options.sample_rate * options.speed):
        raise refuse(f"it is longer than {most // 360 / 10} hours, the limit for one utterance. List it in `segments`")

    channel = CHANNELS.get(options.channel) if utterance.channel is None else utterance.channel
    if info.channels == 1 and channel in (None, 0, 1):  # Kaldi's SRE04 lists ask for side B of mono files
        channel = 0
    if channel is None and options.channel != "mix":
        raise refuse(f"it has {info.channels} channels. Choose one in reco2channel, or with --channel a, b or mix")
    if channel is not None and channel >= info.channels:
        raise refuse(f"it has {counted(info.channels, 'channel')}, so none numbered {channel} from 0. Mend `segments`")
    channels = slice(None) if channel is None else slice(channel, channel + 1)
    return round(utterance.start * info.rate), min(round(end * info.rate), info.frames), channels


def _resampled(blocks: Iterator[np.ndarray], rate: float, wanted: int) -> Iterator[np.ndarray]:
    if rate == wanted:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(rate, wanted, 1)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float32))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
