"""From recordings to what a system makes of each one, in batches, with one recording's faults kept to itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
from xxhash import xxh3_128_hexdigest

from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions
from svkit.diarization.voices import Voice
from svkit.engine.job import Job
from svkit.engine.parallel import batches
from svkit.errors import NoSpeech, UserError
from svkit.frontend.band import TELEPHONE_RATE, is_narrow
from svkit.lists.datadir import Utterance
from svkit.speakers.calibration import Speech
from svkit.speakers.channels import Channels
from svkit.speakers.recordings import by_source, read_each, source_by_source
from svkit.speakers.screening import screened
from svkit.systems.describers import Arrays
from svkit.systems.system import FittedSystem
from svkit.threads import spread

BATCH_SAMPLES = 1 << 23
BATCH_RECORDINGS = 512
LEAST_FOR_PROGRESS = 50  # recordings


@dataclass(frozen=True, eq=False)
class Heard:
    """One recording, or one of its voices. If it has an `error`, it has nothing else but its name."""

    name: str
    digest: str = ""  # of its samples
    seconds: float = 0.0  # of speech
    narrow: bool = False  # it has only the telephone band, and the system listens to more
    described: Arrays = field(default_factory=dict)
    error: UserError | None = None
    voice: Voice | None = None  # when it speaks, if the voices were told apart
    parts: list["Heard"] = field(default_factory=list)  # the voices that it may be, if there is doubt

    @property
    def size(self) -> int:
        """Of its description, in bytes."""
        return sum(values.nbytes for values in self.described.values())

    def with_speech(self, least: float) -> "Heard":
        """The same, or an error if it has less than the `least` seconds of speech."""
        if self.error or self.seconds >= least:
            return self
        found = f"Only {self.seconds:.2f} s of speech" if self.seconds else "No speech"
        needed = f"Give a recording with at least {least:g} s of someone speaking."
        return Heard(self.name, error=NoSpeech(f"{found} was found in {self.name}. {needed}"))


Read = tuple[Heard, np.ndarray, int]  # with its samples and their rate, until it is described
Separate = Callable[["Reader", Heard, Channels], list[Read]]  # from a recording to its voices


@dataclass(frozen=True)
class Reader:
    """Decodes recordings once for all the front ends of a `system`, and `screens` them if one of those needs it."""

    options: AudioOptions
    system: FittedSystem
    screens: bool
    separate: Separate | None

    def read(self, group: list[Utterance]) -> list[list[Read]]:
        """The voices in each recording of one source."""
        return list(spread(self._voices, zip(group, read_each(group, self.options, Channels.read), strict=True)))

    def ready(self, heard: Heard, signal: np.ndarray, rate: int) -> Read:
        """What is `heard` in a `signal` at this `rate`, as the system can take it."""
        signal, seconds = screened(signal, rate) if self.screens else (signal, 0.0)
        return replace(heard, seconds=seconds), signal, rate

    def _voices(self, found: tuple[Utterance, Channels | UserError]) -> list[Read]:
        name, sound = found[0].id, found[1]
        if isinstance(sound, UserError):
            return _refused(name, sound)
        signal, rate = sound.whole, sound.rate
        narrow = self.options.sample_rate > TELEPHONE_RATE and (rate <= TELEPHONE_RATE or is_narrow(signal, rate))
        for listener in self.system.listeners:
            if (narrow or rate < self.options.sample_rate) and (problem := listener.objection(signal, rate)):
                needs = f"this bundle needs {listener.options.sample_rate} Hz"
                remedy = "Give a wider recording, or use a bundle that was made for this band."
                return _refused(name, UserError(f"{name} {problem}, and {needs}. {remedy}"))
        heard = Heard(name, xxh3_128_hexdigest(np.ascontiguousarray(signal).data), narrow=narrow)
        try:
            return self.separate(self, heard, sound) if self.separate else [self.ready(heard, signal, rate)]
        except UserError as error:
            return _refused(name, type(error)(f"{name}: {error}"))


def hear(
    job: Job,
    system: FittedSystem,
    recordings: Sequence[Utterance],
    options: AudioOptions,
    label: str = "",
    separate: Separate | None = None,
) -> Iterator[list[Heard]]:
    """The voices of each recording in order, described.

    Args:
        job: Shares out the work.
        system: It describes them.
        recordings: What to read.
        options: The channel and the raw coding; the system gives the rate.
        label: Of a progress bar, which many recordings then get.
        separate: Finds the voices. Without it, all of a recording is one.
    """
    screens = not all(listener.finds_speech for listener in system.listeners)
    reader = Reader(replace(options, sample_rate=system.rate), system, screens, separate)
    shown = label if len(recordings) >= LEAST_FOR_PROGRESS else ""
    least, most = BATCH_SAMPLES // BATCH_RECORDINGS, -(-BATCH_SAMPLES // job.threads)  # each thread gets a recording

    def size(voices: list[Read]) -> int:
        return min(max(least, sum(len(signal) for _, signal, _ in voices)), most)

    def heard(ordered: list[Utterance]) -> Iterator[list[Heard]]:
        read = chain.from_iterable(job.map(Reader.read, reader, by_source(ordered), shown, local=True))
        for batch in batches(read, size, BATCH_SAMPLES):
            found = iter(describe(job, reader, list(chain.from_iterable(batch))))
            yield from (list(islice(found, len(voices))) for voices in batch)

    return source_by_source(heard, recordings)


def describe(job: Job, reader: Reader, batch: list[Read]) -> list[Heard]:
    """A `batch` as the system of its `reader` describes it, on the threads of the `job`."""
    system, waiting = reader.system, {row: own for row, own in enumerate(batch) if own[2]}
    try:
        found = system.describe(job, [own[1] for own in waiting.values()], [own[2] for own in waiting.values()])
    except UserError as error:  # find whose fault it is
        if len(batch) > 1:
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return [own for half in halves for own in describe(job, reader, half)]
        return [Heard(own.name, error=type(error)(f"{own.name}: {error}")) for own, *_ in batch]
    heard = [own for own, *_ in batch]
    for row, own in zip(waiting, found, strict=True):
        seconds = heard[row].seconds if reader.screens else system.seconds(own)
        heard[row] = replace(heard[row], described=own, seconds=seconds)
    return heard


def speech_of(groups: Sequence[Sequence[Heard]]) -> Speech:
    """How much speech each of the `groups` has: an enrolment's recordings, or one test."""
    return Speech(
        np.array([sum(own.seconds for own in group) for group in groups]),
        np.array([len(group) for group in groups]),
        np.array([any(own.narrow for own in group) for group in groups]),
    )


def score_signals(
    job: Job, system: FittedSystem, enrolments: Sequence[Sequence[np.ndarray]], tests: Sequence[np.ndarray], rate: int
) -> tuple[np.ndarray, Speech, Speech]:
    """Every enrolment against every test, with nothing refused, as a calibration needs them.

    Args:
        job: Shares out the work.
        system: It describes and scores them.
        enrolments: The signals of each. An array that stands in several is described once.
        tests: A signal each. All are mono, in the range of 16-bit integers.
        rate: That of all the signals.

    Returns:
        Scores as enrolments × tests × systems, which are -inf without speech, and the speech on each side.
    """

    distinct = {id(signal): signal for signal in chain(*enrolments, tests)}
    sounds = [Samples(own if len(own) else np.zeros(1), rate, scaled=True) for own in distinct.values()]
    arrays = [Utterance("a signal", "", "", "", samples=own) for own in sounds]
    heard = dict(
        zip(distinct, chain.from_iterable(hear(job, system, arrays, AudioOptions(), "listening")), strict=True)
    )
    errors = [own.error for own in heard.values() if own.error]
    if errors and len(errors) == len(heard):  # a few count as having no speech
        raise errors[0]
    groups = [[heard[id(own)] for own in group if heard[id(own)].seconds] for group in enrolments]
    trials = [heard[id(own)] for own in tests]
    rows, columns = np.flatnonzero(list(map(len, groups))), np.flatnonzero([own.seconds for own in trials])
    scores = np.full((len(groups), len(trials), len(system.names)), -np.inf)
    if len(rows) and len(columns):
        models = system.enroll(job, [described(groups[row]) for row in rows])
        scores[np.ix_(rows, columns)] = system.score(job, models, [trials[column].described for column in columns])
    return scores, speech_of(groups), speech_of([[own] for own in trials])


def described(recordings: Iterable[Heard]) -> list[Arrays]:
    """The descriptions of some `recordings`."""
    return [own.described for own in recordings]


def raise_errors(recordings: Iterable[Heard]) -> None:
    """Stop if any of the `recordings` has an error, and name them all."""
    if errors := [own.error for own in recordings if own.error]:
        raise type(errors[0])("\n".join(map(str, errors)))


def _refused(name: str, error: UserError) -> list[Read]:
    return [(Heard(name, error=error), np.zeros(0), 0)]
