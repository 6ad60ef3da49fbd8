"""Enrolments and tests of many lengths, cut from speakers' recordings. A calibration learns from their trials."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Self

import numpy as np
import soxr

from svkit.audio.utterances import AudioOptions, read_blocks
from svkit.frontend.band import TELEPHONE_RATE
from svkit.frontend.sessions import over_a_line
from svkit.frontend.speech import FRAMES_A_SECOND, find_speech
from svkit.lists.datadir import Utterance

SEED = 0
LONGEST_RECORDING = 30.0  # seconds; the rest is not read
MOST_RECORDINGS = 20  # on each side, for one speaker
ENROLMENT_SECONDS = 45.0  # of whole recordings, for one speaker
WORD_SECONDS, PHRASE_SECONDS = (0.3, 1.0), (1.0, 4.0)
TEST_SECONDS = (0.25, 12.0)
TESTS, IMPOSTOR_TESTS = 10, 2  # of a speaker who enrols, and of one who does not
WORD_COUNTS, RECORDING_COUNTS = (3, 20, 8), (2, 3, 5, 4)  # the speakers take turns


@dataclass(frozen=True)
class SpeakerAudio:
    """A speaker's recordings. Those of the two sides should be as far apart as they will be in use."""

    gender: str
    enrolment: Sequence[Utterance]
    tests: Sequence[Utterance]


@dataclass(frozen=True)
class Uncut:
    signal: np.ndarray
    speech: np.ndarray  # the sample at which each frame of speech starts

    @property
    def seconds(self) -> float:
        return len(self.speech) / FRAMES_A_SECOND


@dataclass(frozen=True)
class Cuts:
    """Signals in the 16-bit range, and the number of the speaker of each enrolment and test."""

    enrolments: list[list[np.ndarray]] = field(default_factory=list)
    tests: list[np.ndarray] = field(default_factory=list)
    enrolled: list[int] = field(default_factory=list)
    tested: list[int] = field(default_factory=list)

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        """With `change` applied once to each signal."""
        distinct = {id(signal): signal for signals in [*self.enrolments, self.tests] for signal in signals}
        new = {key: change(signal) for key, signal in distinct.items()}
        enrolments = [[new[id(signal)] for signal in signals] for signals in self.enrolments]
        return replace(self, enrolments=enrolments, tests=[new[id(signal)] for signal in self.tests])


def cut_voice(options: AudioOptions, numbered: tuple[int, SpeakerAudio]) -> Cuts:
    """The enrolments and tests of one speaker. One with nothing to enrol from is only an impostor.

    Args:
        options: how to read the audio.
        numbered: the speaker's number, which also seeds the cuts, and recordings.
    """
    number, voice = numbered
    rng, rate = np.random.default_rng([SEED, number]), options.sample_rate
    own = _read(voice.enrolment, options, ENROLMENT_SECONDS, rng)
    others = _read(voice.tests, options, TESTS * LONGEST_RECORDING, rng, TESTS)
    if not others:
        return Cuts()
    enrolments, count = (_enrolments(own, number, rate, rng), TESTS) if own else ([], IMPOSTOR_TESTS)
    low, high = np.log(TEST_SECONDS)
    lengths = np.exp(low + (high - low) * (np.arange(count) + rng.random(count)) / count)
    tests = [_stretch(others, turn, seconds, rate, rng) for turn, seconds in enumerate(rng.permutation(lengths))]
    return Cuts(enrolments, tests, [number] * len(enrolments), [number] * len(tests))


def with_telephone_copies(cuts: Cuts, rate: int) -> Cuts:
    """Wideband `cuts` at this sample `rate`, and a copy of each at 8 kHz. Two copies in three also cross a line."""
    lines, rng = cycle([True, True, False]), np.random.default_rng(SEED)

    def narrowed(signal: np.ndarray) -> np.ndarray:
        narrow = soxr.resample(signal, rate, TELEPHONE_RATE)
        narrow = over_a_line(narrow, TELEPHONE_RATE, rng) if next(lines) else narrow
        return np.asarray(soxr.resample(narrow, TELEPHONE_RATE, rate), np.float32)

    return cuts + cuts.changed(narrowed)


def _enrolments(recordings: list[Uncut], number: int, rate: int, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """The number of recordings and their length vary apart, since some scorers respond to one and some to the other."""
    count = WORD_COUNTS[number % len(WORD_COUNTS)]
    words = [_stretch(recordings, turn, rng.uniform(*WORD_SECONDS), rate, rng) for turn in range(count)]
    phrase = _stretch(recordings, -1, rng.uniform(*PHRASE_SECONDS), rate, rng)
    whole = [recording.signal for recording in recordings]
    counts = {1, min(RECORDING_COUNTS[number % len(RECORDING_COUNTS)], len(whole)), len(whole)}
    return [words[:1], words, [phrase], *(whole[:count] for count in sorted(counts))]


def _stretch(recordings: list[Uncut], turn: int, seconds: float, rate: int, rng: np.random.Generator) -> np.ndarray:
    """So many seconds of speech, from the recording whose turn it is, and then from the next if that is too short."""
    frames, parts = round(seconds * FRAMES_A_SECOND), []
    for place in range(turn, turn + len(recordings)):
        recording = recordings[place % len(recordings)]
        if frames >= len(recording.speech):
            parts.append(recording.signal)
        elif frames > 0:
            first = rng.integers(len(recording.speech) - frames + 1)
            start, last = recording.speech[[first, first + frames - 1]]
            parts.append(recording.signal[start : last + rate // FRAMES_A_SECOND])
        frames -= len(recording.speech)
    return np.concatenate(parts)


def _read(
    utterances: Sequence[Utterance],
    options: AudioOptions,
    seconds: float,
    rng: np.random.Generator,
    most: int = MOST_RECORDINGS,
) -> list[Uncut]:
    """Recordings with speech, drawn at random, until they have so many seconds of it or are the `most`."""
    recordings: list[Uncut] = []
    rate = options.sample_rate
    for row in rng.permutation(len(utterances))[: 2 * most]:
        for blocks in read_blocks([utterances[row]], options):
            signal = _start_of(blocks, round(LONGEST_RECORDING * rate))
        if len(frames := np.flatnonzero(find_speech(signal, rate))):
            recordings.append(Uncut(signal, frames * rate // FRAMES_A_SECOND))
        if len(recordings) == most or sum(recording.seconds for recording in recordings) >= seconds:
            break
    return recordings


def _start_of(blocks: Iterable[np.ndarray], samples: int) -> np.ndarray:
    parts = [np.zeros(0, np.float32)]
    for block in blocks:
        parts.append(block)
        if sum(map(len, parts)) >= samples:
            break
    return np.concatenate(parts)[:samples]
