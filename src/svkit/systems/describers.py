"""From a recording's samples to its frames or its vector."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svkit.audio.samples import Samples
from svkit.audio.utterances import AudioOptions, read_utterances
from svkit.backend.scorers import USUAL_SECONDS
from svkit.frontend.band import is_narrow
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import Embedder
from svkit.systems.lineage import Lineage

if TYPE_CHECKING:
    from svkit.frontend.extractor import Extractor

Arrays = dict[str, np.ndarray]
BySpeaker = Sequence[Sequence[Arrays]]  # the described recordings of each speaker


class Spoken(NamedTuple):
    """What a describer makes of one recording."""

    rows: np.ndarray  # its frames, or its vector as one row; none without speech
    seconds: float  # of speech


SILENT = Spoken(np.zeros((0, 0), np.float32), 0.0)


@dataclass(frozen=True)
class Signals:
    """Some mono recordings in the range of 16-bit integers, and the work on them that describers share."""

    samples: Sequence[np.ndarray]
    rates: Sequence[int]
    _done: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """What `make` returned when this `key` was first asked for."""
        if key not in self._done:
            self._done[key] = make()
        return self._done[key]

    def at(self, options: AudioOptions) -> list[np.ndarray]:
        """The samples at the rate and the speed of these `options`."""

        def read() -> list[np.ndarray]:
            pairs = zip(self.samples, self.rates, strict=True)
            sounds = [Samples(own if len(own) else np.zeros(1), rate, scaled=True) for own, rate in pairs]
            return list(read_utterances([Utterance("", "", "", "the audio", samples=own) for own in sounds], options))

        return list(self.once(options, read))


@dataclass(frozen=True, eq=False)
class Describer:
    """Makes frames or a vector of each recording, whatever the other recordings are."""

    lineage: Lineage

    def describe(self, signals: Signals) -> list[Spoken]:
        """What each kind of describer defines."""
        raise NotImplementedError

    def __call__(self, signals: Signals) -> list[Spoken]:
        return list(signals.once(self.lineage.key, lambda: self.describe(signals)))

    @property
    def listener(self) -> "Listener":
        """The describer at the start of this one's chain."""
        raise NotImplementedError

    @property
    def recorded(self) -> "Describer":
        """The describer whose results an enrolment needs of each recording."""
        return self

    def entry(self, spoken: Spoken) -> Arrays:
        """This describer's part of the description of a recording."""
        return {self.lineage.key: spoken.rows, f"{self.lineage.key}-seconds": np.asarray(spoken.seconds)}

    def of(self, described: Arrays) -> Spoken:
        """The reverse of `entry`, for a recording that is `described`."""
        return Spoken(described[self.lineage.key], float(described[f"{self.lineage.key}-seconds"]))

    def of_groups(self, groups: BySpeaker) -> list[list[Spoken]]:
        """What each of the `groups` is enrolled from. Recordings without speech are left out."""
        return [[own for own in map(self.of, group) if len(own.rows)] for group in groups]


@dataclass(frozen=True, eq=False)
class Listener(Describer):
    """A describer that takes the samples themselves: a front end, or a network."""

    settings: Any  # of its stage

    @property
    def listener(self) -> "Listener":
        return self

    @property
    def options(self) -> AudioOptions:
        options: AudioOptions = self.settings.audio_options()
        return options

    @property
    def finds_speech(self) -> bool:
        """Whether it has the detector that knows speech from other sounds."""
        return bool(self.settings.vad == "speech" or (self.settings.vad == "mlp" and self.settings.vad_screen))

    def objection(self, signal: np.ndarray, rate: int) -> str | None:
        """Why a `signal` at this `rate` has too narrow a band, if it has."""
        return None


@dataclass(frozen=True, eq=False)
class FrameListener(Listener):
    extractor: "Extractor"

    def describe(self, signals: Signals) -> list[Spoken]:
        from svkit.frontend.screen import speech_of

        options, speech = self.options, None
        samples = signals.at(options)
        if self.extractor.screen:  # all the front ends at this rate share one search for the speech
            speech = signals.once(("speech", options), lambda: speech_of(samples, options.sample_rate))
        batch = self.extractor(samples, speech)
        frames = np.split(batch.frames.astype(np.float32, copy=False), batch.offsets[1:-1])
        return [Spoken(own, len(own) * self.settings.shift_ms / 1000) for own in frames]

    def objection(self, signal: np.ndarray, rate: int) -> str | None:
        if rate < self.settings.sample_rate:
            return f"has a rate of {rate} Hz"
        needed = self.extractor.needed_hz
        return "was resampled up from a much lower rate" if needed and is_narrow(signal, rate, needed) else None


@dataclass(frozen=True, eq=False)
class NetworkListener(Listener):
    embedder: Embedder

    def describe(self, signals: Signals) -> list[Spoken]:
        found = map(self.embedder, signals.at(self.options))
        return [Spoken(vector[None], seconds) if seconds else SILENT for vector, seconds in found]


@dataclass(frozen=True, eq=False)
class Derived(Describer):
    """A `function` of what the describer `source` makes. It takes a list of matrices, and returns one result for each.

    If it `pools`, a speaker's recordings are joined before the function sees them.
    """

    source: Describer
    function: Callable[[list[np.ndarray]], Iterable[np.ndarray]]
    pools: bool = False

    def describe(self, signals: Signals) -> list[Spoken]:
        return self._applied(self.source(signals))

    @property
    def listener(self) -> Listener:
        return self.source.listener

    @property
    def recorded(self) -> Describer:
        return self.source.recorded if self.pools or self.source.recorded is not self.source else self

    def of_groups(self, groups: BySpeaker) -> list[list[Spoken]]:
        if self.recorded is self:
            return super().of_groups(groups)
        found = self.source.of_groups(groups)
        if self.pools:
            found = [[joined(group)] if group else [] for group in found]
        results = iter(self._applied([own for group in found for own in group]))
        return [list(islice(results, len(group))) for group in found]

    def _applied(self, recordings: list[Spoken]) -> list[Spoken]:
        speech = [own.rows for own in recordings if len(own.rows)]
        results = iter(self.function(speech) if speech else ())
        return [Spoken(np.atleast_2d(next(results)), own.seconds) if len(own.rows) else own for own in recordings]


def joined(recordings: Sequence[Spoken]) -> Spoken:
    """One or more `recordings` as one."""
    return Spoken(np.concatenate([own.rows for own in recordings]), sum(own.seconds for own in recordings))


def end_to_end(matrices: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all the `matrices`; and where each starts among them, and where the last one ends."""
    return np.concatenate(matrices), np.cumsum([0, *map(len, matrices)])


def spoken_in(archive: Archive) -> list[Spoken]:
    """Each utterance in an `archive` of features or vectors."""
    if archive.kind == "features":
        features = Features.open(archive)
        seconds, matrices = features.labels.seconds, np.split(archive.read("frames"), features.offsets[1:-1])
    else:
        rows = zip(archive.read("vectors")[:, None], archive.read("no_speech"), strict=True)
        seconds, matrices = archive.find("seconds"), [own[:0] if silent else own for own, silent in rows]
    return list(map(Spoken, matrices, repeat(USUAL_SECONDS) if seconds is None else seconds))
