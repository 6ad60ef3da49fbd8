"""Audio: checking a data directory's files, and reading utterances. `sources.py` opens the files."""

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from svkit.audio.mixing import mixed_down, resampled
from svkit.audio.pcm import AudioInfo, Sound
from svkit.audio.sources import Naming, open_audio
from svkit.errors import UserError, counted
from svkit.lists.datadir import CHANNELS, DataDir, Utterance, file_and_offset
from svkit.threads import attended

MAX_SAMPLES = 1 << 27  # in an utterance that is held whole, once resampled: 4.6 hours at 8 kHz
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
SHOWN = 5
REMEMBERED = 1 << 15  # headers
MOST_OPEN = 16  # files that wait for their later segments


@dataclass(frozen=True)
class AudioOptions:
    """How to read. The fields are the extract-features settings of the same names."""

    sample_rate: int = 8000
    channel: str = "none"  # for utterances that name none: a key of CHANNELS, or 'mix'
    raw: str = "none"  # the coding of files without a header: 'alaw' or 'ulaw'
    speed: float = 1.0
    upsample: bool = False  # or else a lower rate is refused
    streamed: bool = False  # the caller takes the blocks as they come, so an utterance may be of any length


@dataclass(frozen=True)
class Survey:
    """What the headers say of each utterance. A command's length and rate are unknown, and given as 0."""

    seconds: np.ndarray
    rates: np.ndarray
    seekable: np.ndarray  # whether a part can be read without decoding the whole


def probe(path: Path | str, raw: str = "none") -> AudioInfo:
    """The rate, channels and length of the file at `path`, from its header; `raw` is as in `AudioOptions`.

    A file that is unreadable or cut short is a UserError.
    """
    with open_audio(str(path), raw) as sound:
        sound.check_whole()
        return sound.info


def check_audio(data: DataDir, options: AudioOptions | None = None, *, allow_pipes: bool = False) -> Survey:
    """Refuse, by name, every utterance whose header shows that it cannot be read. No command is run.

    Args:
        data: The utterances.
        options: How they will be read.
        allow_pipes: Whether a shell command is let through, unchecked.
    """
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
            by_source.setdefault(source_of(utterance), []).append(row)
    for rows in by_source.values():
        try:
            first = utterances[rows[0]]
            if first.samples is not None:
                with open_utterance(first, options.raw) as sound:
                    info, seekable = sound.info, sound.seekable
            else:
                info, seekable = _header(first.source, options.raw, first.recording, _stamp(first.source))
            for row in rows:
                start, stop, _ = _locate(utterances[row], info, options)
                survey.seconds[row], survey.rates[row] = (stop - start) / info.rate, info.rate
                survey.seekable[row] = seekable
        except UserError as error:
            problems.append(f"\n  {error}")
    if problems:
        more = f"\n  and {len(problems) - SHOWN:,} more." if len(problems) > SHOWN else ""
        listing = f"{data.path / 'wav.scp'}: " if (data.path / "wav.scp").is_file() else ""
        raise UserError(
            f"{listing}{counted(len(problems), 'audio file')} cannot be used:{''.join(problems[:SHOWN])}{more}"
        )
    return survey


def read_utterances(utterances: Sequence[Utterance], options: AudioOptions) -> Iterator[np.ndarray]:
    """The samples of each of the `utterances`: one channel, in the range of 16-bit integers, as `options` say."""
    for sound, utterance in _opened(utterances, options.raw):
        blocks = _mono_blocks(sound, utterance, options)
        signal = next(blocks, np.zeros(0, np.float32))
        done = len(signal)
        for block in blocks:  # keeping them all and then joining them would take twice the memory
            if done + len(block) > len(signal):
                start, stop, _ = _locate(utterance, sound.info, options)
                stated = int(((stop - start) / sound.info.rate / options.speed + 1) * options.sample_rate)
                held, signal = (
                    signal[:done],
                    np.empty(stated if done + len(block) <= stated else 2 * (done + len(block)), block.dtype),
                )
                signal[:done] = held
            signal[done : done + len(block)] = block
            done += len(block)
        yield signal[:done]


def read_blocks(utterances: Sequence[Utterance], options: AudioOptions) -> Iterator[Iterator[np.ndarray]]:
    """Each of the `utterances` as a stream of blocks, as `options` say. Finish one before asking for the next."""
    for sound, utterance in _opened(utterances, options.raw):
        yield _mono_blocks(sound, utterance, options)


def _opened(utterances: Sequence[Utterance], raw: str) -> Iterator[tuple[Sound, Utterance]]:
    last_use = {source_of(utterance): row for row, utterance in enumerate(utterances)}
    opened: dict[Hashable, tuple[Sound, ExitStack]] = {}  # to open a file again may mean to decode it again
    try:
        for row, utterance in enumerate(utterances):
            if (source := source_of(utterance)) not in opened:
                if len(opened) >= MOST_OPEN:
                    opened.popitem()[1][1].close()
                closing = ExitStack()
                opened[source] = closing.enter_context(open_utterance(utterance, raw)), closing
            yield opened[source][0], utterance
            if last_use[source] == row:
                opened.pop(source)[1].close()
    finally:
        for _, closing in opened.values():
            closing.close()


def open_utterance(utterance: Utterance, raw: str = "none") -> AbstractContextManager[Sound]:
    """All the audio that an `utterance` is a part of; `raw` is as in `AudioOptions`.

    To read several parts or channels of it, pass `utterance._replace(samples=sound, ...)` to `read_blocks`.
    """
    if isinstance(utterance.samples, Sound):
        return nullcontext(utterance.samples)
    return open_audio(utterance.source, raw, utterance.recording, utterance.samples)


def source_of(utterance: Utterance) -> Hashable:
    """What is equal for the segments of one file."""
    return utterance.source if utterance.samples is None else id(utterance.samples)


def _mono_blocks(sound: Sound, utterance: Utterance, options: AudioOptions) -> Iterator[np.ndarray]:
    with Naming(utterance.source, utterance.recording):
        blocks = attended(sound.blocks(*_locate(utterance, sound.info, options)))
        mono, rate = mixed_down(blocks), sound.info.rate * options.speed
        yield from mono if rate == options.sample_rate else resampled(mono, rate, options.sample_rate)


@lru_cache(REMEMBERED)
def _header(source: str, raw: str, recording: str, stamp: Hashable) -> tuple[AudioInfo, bool]:
    """And whether it can seek. An experiment asks again for each front end; the `stamp` shows a changed file."""
    with open_audio(source, raw, recording) as sound:
        sound.check_whole()
        return sound.info, sound.seekable


def _stamp(source: str) -> Hashable:
    try:
        status = os.stat(file_and_offset(source)[0])  # noqa: PTH116 (building a Path costs more than the call)
    except OSError:  # opening it will say why
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _locate(utterance: Utterance, info: AudioInfo, options: AudioOptions) -> tuple[int, int, slice]:
    """The utterance's first sample, the one after its last, and the channels to average."""

    def refuse(problem: str) -> UserError:
        name = utterance.id if utterance.id == utterance.source else f"'{utterance.id}' ({utterance.source})"
        return UserError(f"{name}: {problem}.")

    if info.rate < options.sample_rate and not options.upsample:
        raise refuse(f"its rate is {info.rate} Hz, below {options.sample_rate} Hz. Lower the setting sample-rate")
    length = info.frames / info.rate
    end = length if utterance.end is None else utterance.end
    if end > length + MAX_OVERSHOOT or 0 < utterance.start >= length:
        raise refuse(f"the segment from {utterance.start:g} to {end:g} s passes the end, at {length:g} s. Mend it")
    if end - utterance.start > (most := MAX_SAMPLES / options.sample_rate * options.speed) and not options.streamed:
        raise refuse(
            f"it is longer than {most // 360 / 10} hours, the limit for one utterance at {options.sample_rate} Hz. "
            "Cut it into shorter files, or into the `segments` of a data directory"
        )

    channel = CHANNELS.get(options.channel) if utterance.channel is None else utterance.channel
    if info.channels == 1 and channel in (None, 0, 1):  # Kaldi's SRE04 lists ask for side B of mono files
        channel = 0
    if channel is None and options.channel != "mix":
        raise refuse(f"it has {info.channels} channels. Choose one in reco2channel, or with --channel a, b or mix")
    if channel is not None and channel >= info.channels:
        raise refuse(f"it has {counted(info.channels, 'channel')}, so none numbered {channel} from 0. Mend `segments`")
    channels = slice(None) if channel is None else slice(channel, channel + 1)
    return round(utterance.start * info.rate), min(round(end * info.rate), info.frames), channels
