"""Audio: checking a data directory's files, and reading utterances. `sources.py` opens the files."""

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from svkit.audio.pcm import AudioInfo, Sound
from svkit.audio.sources import Naming, open_audio
from svkit.errors import UserError, counted
from svkit.lists.datadir import CHANNELS, DataDir, Utterance, file_and_offset

MAX_SAMPLES = 1 << 27  # in one utterance, once resampled: 4.6 hours at 8 kHz
MAX_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its recording, as in Kaldi
SHOWN = 5
REMEMBERED = 1 << 15  # headers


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
    """The rate, channels and length of the file at `path`, from its header; `raw` is as in `AudioOptions`.

    A file that is unreadable or cut short is a UserError.
    """
    with open_audio(str(path), raw) as sound:
        sound.check_end()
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
            by_source.setdefault(_source(utterance), []).append(row)
    for rows in by_source.values():
        try:
            first = utterances[rows[0]]
            if first.samples:
                info, seekable = first.samples.info, True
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
    """Each of the `utterances` as a stream of blocks, as `options` say. Finish one before asking for the next."""
    for _, group in groupby(utterances, key=_source):
        members = list(group)
        with _sound_of(members[0], options) as sound:
            for utterance in members:
                yield _mono_blocks(sound, utterance, options)


def _mono_blocks(sound: Sound, utterance: Utterance, options: AudioOptions) -> Iterator[np.ndarray]:
    with Naming(utterance.source, utterance.recording):
        blocks = sound.blocks(*_locate(utterance, sound.info, options))
        mono, rate = map(_mixed_down, blocks), sound.info.rate * options.speed
        yield from mono if rate == options.sample_rate else _resampled(mono, rate, options.sample_rate)


def _mixed_down(block: np.ndarray) -> np.ndarray:
    return block[:, 0] if block.shape[1] == 1 else block.mean(1, np.float32)


@lru_cache(REMEMBERED)
def _header(source: str, raw: str, recording: str, stamp: Hashable) -> tuple[AudioInfo, bool]:
    """And whether it can seek. An experiment asks again for each front end; the `stamp` shows a changed file."""
    with open_audio(source, raw, recording) as sound:
        sound.check_end()
        return sound.info, sound.seekable


def _stamp(source: str) -> Hashable:
    try:
        status = os.stat(file_and_offset(source)[0])  # noqa: PTH116 (building a Path costs more than the call)
    except OSError:  # opening it will say why
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _source(utterance: Utterance) -> Hashable:
    return utterance.samples or utterance.source


def _sound_of(utterance: Utterance, options: AudioOptions) -> AbstractContextManager[Sound]:
    if utterance.samples:
        return nullcontext(utterance.samples)
    return open_audio(utterance.source, options.raw, utterance.recording)


def _locate(utterance: Utterance, info: AudioInfo, options: AudioOptions) -> tuple[int, int, slice]:
    """The utterance's first sample, the one after its last, and the channels to average."""

    def refuse(problem: str) -> UserError:
        return UserError(f"'{utterance.id}' ({utterance.source}): {problem}.")

    if info.rate < options.sample_rate and not options.upsample:
        raise refuse(f"its rate is {info.rate} Hz, below {options.sample_rate} Hz. Lower the setting sample-rate")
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
    import soxr

    stream = soxr.ResampleStream(rate, wanted, 1)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float32))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
