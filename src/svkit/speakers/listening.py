"""From recordings to what a graph makes of each one, in batches, with one recording's faults kept to itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_128_hexdigest

from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions
from svkit.engine.arguments import ENROLL, TEST
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.frontend.band import TELEPHONE_RATE, is_narrow
from svkit.io.features import Features
from svkit.lists.datadir import Utterance
from svkit.speakers.calibration import Speech
from svkit.speakers.graph import Graph, Results
from svkit.speakers.recordings import by_source, read_signals
from svkit.speakers.screening import finds_speech, screened
from svkit.speakers.steps import Sides
from svkit.speakers.tables import Table, numbered

BATCH_SAMPLES = 1 << 23
BATCH_RECORDINGS = 512
LEAST_FOR_PROGRESS = 50  # recordings

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Heard:
    """One recording. If it has an `error`, it has nothing else but its name."""

    name: str
    digest: str = ""  # of its samples
    seconds: float = 0.0  # of speech
    narrow: bool = False  # it has only the telephone band, and the system listens to more
    results: Results = field(default_factory=dict)
    error: str | None = None

    @property
    def size(self) -> int:
        """Of its results, in bytes."""
        return sum(values.nbytes for table in self.results.values() for values in table.columns.values())

    def with_speech(self, least: float) -> "Heard":
        """The same, or an error if it has less than the `least` seconds of speech."""
        if self.error or self.seconds >= least:
            return self
        found = f"Only {self.seconds:.2f} s of speech" if self.seconds else "No speech"
        needed = f"Give a recording with at least {least:g} s of someone speaking."
        return Heard(self.name, error=f"{found} was found in {self.name}. {needed}")


Read = tuple[Heard, Samples | None]  # before the graph has seen it


@dataclass(frozen=True)
class Reader:
    """Decodes recordings once for all the `front_ends`, and `screens` them if one of those needs it."""

    options: AudioOptions
    front_ends: list[dict[str, Any]]
    screens: bool

    def read(self, group: list[Utterance]) -> list[Read]:
        """The recordings of one source."""
        found = zip(group, read_signals(group, self.options), strict=True)
        return [
            (Heard(own.id, error=str(audio)), None) if isinstance(audio, UserError) else self._prepare(own.id, *audio)
            for own, audio in found
        ]

    def _prepare(self, name: str, signal: np.ndarray, rate: int) -> Read:
        narrow = self.options.sample_rate > TELEPHONE_RATE and (rate <= TELEPHONE_RATE or is_narrow(signal, rate))
        for settings in self.front_ends:
            if (needed := settings.get("sample-rate", TELEPHONE_RATE)) > rate:
                problem = f"has a rate of {rate} Hz"
            elif (
                narrow
                and settings.get("narrow-band") == "drop"
                and is_narrow(signal, rate, settings["high-hz"] or needed / 2)
            ):
                problem = "was resampled up from a much lower rate"
            else:
                continue
            remedy = "Give a wider recording, or use a bundle that was made for this band."
            return Heard(name, error=f"{name} {problem}, and this bundle needs {needed} Hz. {remedy}"), None
        digest = xxh3_128_hexdigest(np.ascontiguousarray(signal).data)
        signal, seconds = screened(signal, rate) if self.screens else (signal, 0.0)
        return Heard(name, digest, seconds, narrow), _samples(signal, rate)


def hear(
    job: Job, graph: Graph, recordings: Sequence[Utterance], options: AudioOptions, sides: Sides
) -> Iterator[Heard]:
    """Each recording in order, described for some sides of a trial.

    Args:
        job: Shares out the work.
        graph: The system.
        recordings: What to read.
        options: The channel and the raw coding; the graph gives the rate.
        sides: ENROLL, TEST or both.
    """
    front_ends = graph.front_ends
    reader = Reader(replace(options, sample_rate=graph.rate), front_ends, not all(map(finds_speech, front_ends)))
    # Tests get no progress bar: their rows show the progress, and a bar would take over the standard output.
    label = "listening" if ENROLL in sides and len(recordings) >= LEAST_FOR_PROGRESS else ""
    read = chain.from_iterable(job.map(Reader.read, reader, by_source(recordings), label, local=True))
    least, most = BATCH_SAMPLES // BATCH_RECORDINGS, -(-BATCH_SAMPLES // job.threads)  # each thread gets a recording
    for batch in batches(read, lambda own: min(max(least, own[1].info.frames if own[1] else 0), most), BATCH_SAMPLES):
        yield from _described(job, graph, batch, sides, measured=reader.screens)


def speech_of(groups: Sequence[Sequence[Heard]]) -> Speech:
    """How much speech each of the `groups` has: an enrolment's recordings, or one test."""
    return Speech(
        np.array([sum(own.seconds for own in group) for group in groups]),
        np.array([len(group) for group in groups]),
        np.array([any(own.narrow for own in group) for group in groups]),
    )


def score_signals(
    job: Job, graph: Graph, enrolments: Sequence[Sequence[np.ndarray]], tests: Sequence[np.ndarray], rate: int
) -> tuple[np.ndarray, Speech, Speech]:
    """Every enrolment against every test, with nothing refused, as a calibration needs them.

    Args:
        job: Shares out the work.
        graph: The system.
        enrolments: The signals of each. An array that stands in several is described once.
        tests: A signal each. All are mono, in the range of 16-bit integers.
        rate: That of all the signals.

    Returns:
        Scores as enrolments × tests × systems, which are -inf without speech, and the speech on each side.
    """

    def heard(signals: Iterable[np.ndarray], side: str) -> dict[int, Heard]:
        distinct = {id(signal): signal for signal in signals}
        arrays = [Utterance("a signal", "", "", "", samples=_samples(own, rate)) for own in distinct.values()]
        found = dict(zip(distinct, hear(job, graph, arrays, AudioOptions(), (side,)), strict=True))
        if found and all(errors := [own.error for own in found.values()]):  # a few count as having no speech
            raise UserError(errors[0])
        return found

    enrolled, tested = heard(chain.from_iterable(enrolments), ENROLL), heard(tests, TEST)
    groups = [[enrolled[id(own)] for own in group if enrolled[id(own)].seconds] for group in enrolments]
    trials = [tested[id(own)] for own in tests]
    rows, columns = np.flatnonzero(list(map(len, groups))), np.flatnonzero([own.seconds for own in trials])
    scores = np.full((len(groups), len(trials), len(graph.systems)), -np.inf)
    if len(rows) and len(columns):
        scores[np.ix_(rows, columns)] = score_groups(
            job, graph, [groups[r] for r in rows], [trials[c] for c in columns]
        )
    return scores, speech_of(groups), speech_of([[own] for own in trials])


def score_groups(job: Job, graph: Graph, groups: Sequence[Sequence[Heard]], tests: Sequence[Heard]) -> np.ndarray:
    """Enrol each of the `groups` for this once, and score it against the `tests`: groups × tests × systems."""
    speakers = {
        f"!{id_}": [own.results for own in group] for id_, group in zip(numbered(len(groups)), groups, strict=True)
    }
    return graph.score(job, graph.enroll(job, speakers), [own.results for own in tests])


def batches(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """The `items` in order, in lists that end once the sum of their `size` reaches the `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _samples(signal: np.ndarray, rate: int) -> Samples:
    return Samples(signal if len(signal) else np.zeros(1), rate, scaled=True)


def _described(job: Job, graph: Graph, batch: list[Read], sides: Sides, measured: bool) -> list[Heard]:
    signals = [signal for _, signal in batch if signal]
    try:
        described = iter(graph.describe(job, signals, sides) if signals else [])
    except UserError as error:  # find whose fault it is
        if len(batch) > 1:
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return [own for half in halves for own in _described(job, graph, half, sides, measured)]
        return [Heard(own.name, error=f"{own.name}: {error}") for own, _ in batch]
    heard = [replace(own, results=next(described)) if signal else own for own, signal in batch]
    return [own if measured or own.error else replace(own, seconds=_seconds(own.results)) for own in heard]


def _seconds(results: Results) -> float:
    """The speech that the front ends found."""
    return min(map(_seconds_in, results.values()))


def _seconds_in(table: Table) -> float:
    seconds = Features.open(table.archive).labels.seconds if "frames" in table.columns else table.columns["seconds"]
    assert seconds is not None
    return float(seconds[0])
